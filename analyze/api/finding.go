package api

import (
	"slices"
	"strings"
)

// A Severity says how much a finding matters.
type Severity string

// The severities. An Error means that something does not work.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Finding is something to change.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Fix      string   `json:"fix"`
	// Tokens is what the fix saves, where that applies.
	Tokens int    `json:"tokens,omitempty"`
	Client string `json:"client,omitempty"`
	Server string `json:"server,omitempty"`
	// AlsoIn holds the ids of the other clients that it is true of, with spaces between them.
	AlsoIn string `json:"-"`
}

// Concerns reports whether the finding is about the client with this id, or about none in particular.
func (f Finding) Concerns(client string) bool {
	return f.Client == "" || f.Client == client || slices.Contains(strings.Fields(f.AlsoIn), client)
}

// IsUnsupportedConfig reports whether the finding names a file of servers for a client that mcpbudget does not read.
func (f Finding) IsUnsupportedConfig() bool { return f.Rule == "unsupported-config" }

// A Rule is a kind of finding. docs/rules.md explains each.
type Rule struct {
	// ID is the Rule of its findings, and the key that turns it off in the settings. It never changes.
	ID      string
	Summary string
	// OfGate is true for the verdicts of Check, which cannot be turned off.
	OfGate bool
}
