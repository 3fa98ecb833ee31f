package api

import (
	"fmt"

	"mcpbudget/internal/plain"
)

// A Change is the way in which something differs from a lock.
type Change string

// The changes. A tool is Reworded when its description, schema or hints differ and it has not grown.
// Only a server or a file is Shrunk.
const (
	Added    Change = "added"
	Removed  Change = "removed"
	Grown    Change = "grown"
	Shrunk   Change = "shrunk"
	Reworded Change = "reworded"
)

// A ToolChange is a difference in one tool, or in the server's instructions.
type ToolChange struct {
	// Tool is "" for the instructions.
	Tool   string `json:"tool"`
	Change Change `json:"change"`
	// Before and After are in tokens.
	Before int `json:"before"`
	After  int `json:"after"`
}

// String says what happened, for a sentence about the server.
func (c ToolChange) String() string {
	subject := "instructions"
	if c.Tool != "" {
		subject = fmt.Sprintf("tool %q", plain.Shorten(c.Tool, 128))
	}
	switch c.Change {
	case Added:
		return fmt.Sprintf("%s added (%s)", subject, plain.Count(c.After, "token"))
	case Removed:
		return fmt.Sprintf("%s removed (%s)", subject, plain.Count(c.Before, "token"))
	case Grown:
		return fmt.Sprintf("%s changed and grown from %s to %s tokens", subject, plain.Number(c.Before), plain.Number(c.After))
	}
	return fmt.Sprintf("%s changed in wording (%s to %s tokens)", subject, plain.Number(c.Before), plain.Number(c.After))
}

// A ServerChange is a difference in one server, as one client sees it.
type ServerChange struct {
	Client string `json:"client"`
	Server string `json:"server"`
	Change Change `json:"change"`
	// Before and After are what the server loads.
	Before int `json:"before"`
	After  int `json:"after"`
	// Tools is empty unless both sides were measured.
	Tools []ToolChange `json:"tools"`
}
