// Package migrate plans and makes the edits that put MCP servers behind the proxy, and undoes them.
//
// Migrate and Revert only read. The Plan that they return is behind both the diff and the write.
package migrate

import (
	"slices"

	"mcpbudget/internal/audit"
)

// A Plan is what a migration or a revert changes. Its JSON is the output of `--format json`, and holds no secret.
type Plan struct {
	Version int `json:"version"`
	// Command is "migrate" or "revert".
	Command string `json:"command"`
	// Applied is true once Apply has run, even if it could not write every file.
	Applied bool `json:"applied"`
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

	// folders hold the files that were read, and may hold what a killed run left behind.
	folders []string
	// beforeWrite lets a test fail any write.
	beforeWrite func(path string) error
}

// A Client is one client's part of a plan.
type Client struct {
	Client string `json:"client"`
	Title  string `json:"-"`
	// Before and After are the client's totals. A revert measures nothing and has none.
	Before  *audit.Figures `json:"before,omitempty"`
	After   *audit.Figures `json:"after,omitempty"`
	Servers []*Server      `json:"servers"`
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

func (s *Spared) add(server *audit.Server) {
	s.Servers++
	s.MemoryBytes += server.MemoryBytes
	s.StartMS = max(s.StartMS, server.StartMS)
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
	Name   string `json:"name"`
	Scope  string `json:"scope"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Action Action `json:"action"`
	// Mode is the server's afterwards: direct, outline, names, passthrough, tool-search, hub or isolated.
	Mode   string         `json:"mode"`
	Reason string         `json:"reason"`
	Before *audit.Figures `json:"before,omitempty"`
	After  *audit.Figures `json:"after,omitempty"`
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

	file *file
}

// A Problem is a file that could not be read, planned or written.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func newPlan(command string) *Plan {
	return &Plan{
		Version: 1, Command: command,
		Clients: []*Client{}, Changes: []*Change{}, Problems: []Problem{}, Notes: []string{}, Next: []string{},
	}
}

func (p *Plan) note(text string) { p.Notes = appendNew(p.Notes, text) }

func (p *Plan) problem(path string, line int, message string) {
	p.Problems = appendNew(p.Problems, Problem{path, line, message})
}

// appendNew appends the values that list does not hold yet.
func appendNew[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
