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
}
