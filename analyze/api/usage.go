package api

import "time"

// A Usage sums up Claude Code's transcripts. The calls themselves are in each Server and Tool.
type Usage struct {
	// Dir is the folder that was read.
	Dir      string    `json:"dir"`
	Since    time.Time `json:"since"`
	Sessions int       `json:"sessions"`
	// Calls counts those to the report's servers.
	Calls int `json:"calls"`
	// SkippedLines were cut off or of an unknown kind.
	SkippedLines    int `json:"skipped_lines"`
	UnreadableFiles int `json:"unreadable_files"`
	// Costliest are the tools whose results put the most in the context, most first.
	Costliest []ToolResults `json:"costliest"`
}

// ToolResults sum one tool's results.
type ToolResults struct {
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Calls       int    `json:"calls"`
	ResultBytes int64  `json:"result_bytes"`
	// ResultTokens is an estimate from ResultBytes.
	ResultTokens int `json:"result_tokens"`
	// LargestTokens is the like for the largest result.
	LargestTokens int `json:"largest_tokens"`
	// Large counts the results of over 2,000 tokens that are not errors, and LargeTokens is their sum.
	Large       int `json:"large"`
	LargeTokens int `json:"large_tokens"`
	// SavedToFiles counts the results that the client saved to a file in place of sending them. They count at their own size.
	SavedToFiles int `json:"saved_to_files"`
}
