// Package plans defines the data that package rewrite takes and returns. Use it under the names that rewrite gives it.
package plans

import "mcpbudget/analyze/api"

// A Plan is what a migration or a revert changes. Its JSON is the output of `--format json`, and holds no secret.
type Plan struct {
	Version int `json:"version"`
	// Command is "migrate" or "revert".
	Command string `json:"command"`
	// Applied is true once Apply has run, even if it could not write every file.
	Applied bool `json:"applied"`
	// Warning is what to know before all else: that teammates will need the binary.
	Warning string `json:"warning,omitempty"`
	// Clients holds each client's servers with what happens to them.
	Clients []*Client `json:"clients"`
	Changes []*Change `json:"changes"`
	// Problems are the parts of the job that cannot be done. The rest can be.
	Problems []Problem `json:"problems"`
	// Notes say what the user should know, and Next what the clients need once the plan is applied.
	Notes []string `json:"notes"`
	Next  []string `json:"next"`
	// Refusal says why the plan can be shown but not applied.
	Refusal string `json:"refusal,omitempty"`
	// Backups is the folder in which Apply kept the files as they were.
	Backups string `json:"backups,omitempty"`
}

// A Client is one client's part of a plan.
type Client struct {
	Client string `json:"client"`
	Title  string `json:"-"`
	// Before and After are the client's totals. A revert measures nothing and has none.
	Before  *api.Figures `json:"before,omitempty"`
	After   *api.Figures `json:"after,omitempty"`
	Servers []*Server    `json:"servers"`
	// Budget is the limit on After.Loaded. Complete is false when the totals lack something that could not be measured or read.
	Budget   int  `json:"budget,omitempty"`
	Complete bool `json:"complete"`
	// Remedy is set when the plan does not meet the budget, and other flags would.
	Remedy *Remedy `json:"remedy,omitempty"`
	Spared Spared  `json:"spared,omitzero"`
	// DefersWhole is true when the client is given whole definitions for as long as it defers them itself.
	DefersWhole bool `json:"-"`
}

// Excess returns the tokens by which the plan leaves the client over its budget.
func (c *Client) Excess() int {
	if c.After == nil {
		return 0
	}
	return max(c.After.Loaded-c.Budget, 0)
}

// A Remedy is a migration that would meet the budget.
type Remedy struct {
	Flags  string `json:"flags"`
	Loaded int    `json:"loaded"`
	// HidesTools is true when it puts tools behind use_tool.
	HidesTools bool `json:"hides_tools"`
}

// Spared sums up the processes that the client no longer starts at launch.
type Spared struct {
	Servers     int    `json:"servers"`
	MemoryBytes uint64 `json:"memory_bytes"`
	// StartMS is the start of the slowest.
	StartMS int64 `json:"start_ms"`
}

// An Action is what happens to a server's entry.
type Action string

// The actions.
const (
	// Keep leaves the entry as it is.
	Keep Action = "keep"
	// Wrap puts the proxy in front of it, in place.
	Wrap Action = "wrap"
	// Update brings an entry that already runs the proxy in line.
	Update Action = "update"
	// Move takes it to a lazy file, for a hub or for agents.
	Move Action = "move"
	// Restore gives it back to the client.
	Restore Action = "restore"
)

// A Server is what a plan does with one entry, as one client sees it.
type Server struct {
	Name   string    `json:"name"`
	Scope  api.Scope `json:"scope"`
	File   string    `json:"file"`
	Line   int       `json:"line"`
	Action Action    `json:"action"`
	// Mode is the server's afterwards: direct, outline, names, passthrough, tool-search, hub or isolated.
	Mode   api.Mode     `json:"mode"`
	Reason string       `json:"reason"`
	Before *api.Figures `json:"before,omitempty"`
	After  *api.Figures `json:"after,omitempty"`
	// Pinned lists the tools that stay whole or, under tool search, keep their own names.
	Pinned []Pin `json:"pinned,omitempty"`
}

// A Pin is such a tool, and why.
type Pin struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
}

// A Change is the replacement of one file.
type Change struct {
	// Path is the path by which the client finds the file. Apply writes through links.
	Path string `json:"path"`
	// Before and After are the file's bytes, secrets included, and nil where the file does not exist. They are read-only.
	Before []byte `json:"-"`
	After  []byte `json:"-"`
	// Diff shows the change with no secret in it. It is for reading, not for patch.
	Diff string `json:"diff"`
	// Written is true once Apply has left the file as planned.
	Written bool `json:"written"`
}

// A Problem is a file that could not be read, planned or written.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}
