// Package catalog holds what a server offers, as the bytes that it sent, and decides between the cache and a connection.
package catalog

import (
	"slices"
	"time"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// A Catalog is what one server offers. It is never changed once made. JSON is held in strings, "" when absent.
type Catalog struct {
	// ServerInfo and Capabilities are JSON objects.
	ServerInfo, Capabilities string
	Instructions             string
	Tools                    []Tool
	// Prompts, Resources and Templates hold one JSON object for each item.
	Prompts, Resources, Templates []string
	Era                           Era

	Learned time.Time
	// Start is the time from launch to the last page of tools, and Memory the resident bytes of the process tree then.
	Start  time.Duration
	Memory uint64

	// project and files say where a stored catalog was listed and from what; see Entry.Doubt.
	project string
	files   []fileStamp
}

// An Era says in which era of the protocol a catalog was listed.
type Era uint8

// The eras. Legacy leaves open whether the server also speaks the modern one; LegacyOnly means that it was asked.
const (
	Legacy Era = iota
	LegacyOnly
	Modern
)

// Declares reports whether the server has a capability, such as "prompts".
func (c *Catalog) Declares(capability string) bool {
	return wire.IsObject(wire.Get(c.Capabilities, capability))
}

// Version returns the JSON of the version that the server gives itself, or "".
func (c *Catalog) Version() string { return wire.Get(c.ServerInfo, "version") }

// Greeted returns the catalog with what the server said in a session's handshake.
func (c *Catalog) Greeted(session *upstream.Session) *Catalog {
	greeted := *c
	greeted.ServerInfo, greeted.Capabilities, greeted.Instructions = session.ServerInfo, session.Capabilities, session.Instructions
	switch {
	case session.Modern:
		greeted.Era = Modern
	case session.Client().Modern:
		greeted.Era = LegacyOnly
	default:
		greeted.Era = Legacy
	}
	return &greeted
}

// Pushes reports whether the server is one of Claude Code's channels, which send messages that nobody asked for.
func (c *Catalog) Pushes() bool {
	return wire.Get(c.Capabilities, "experimental", "claude/channel") != ""
}

// Equal reports whether two catalogs offer the same.
func (c *Catalog) Equal(other *Catalog) bool {
	return c.ServerInfo == other.ServerInfo && c.Capabilities == other.Capabilities &&
		c.Instructions == other.Instructions && c.Era == other.Era && slices.Equal(c.Tools, other.Tools) &&
		slices.Equal(c.Prompts, other.Prompts) && slices.Equal(c.Resources, other.Resources) &&
		slices.Equal(c.Templates, other.Templates)
}

// A Tool is one definition: Raw as it was sent, and the parts of it that we use.
type Tool struct {
	Raw                      string
	Name, Title, Description string
	// Schema and Meta are the JSON of inputSchema and _meta.
	Schema, Meta string
	// ReadOnly and Destructive are true only when the server's annotations say so.
	ReadOnly, Destructive bool
}

// ParseTool reads a valid JSON object.
func ParseTool(raw string) Tool {
	tool := Tool{Raw: raw}
	var annotations string
	for key, value := range wire.Members(raw) {
		switch key {
		case "name":
			tool.Name = wire.Unquote(value)
		case "title":
			tool.Title = wire.Unquote(value)
		case "description":
			tool.Description = wire.Unquote(value)
		case "inputSchema":
			tool.Schema = value
		case "_meta":
			tool.Meta = value
		case "annotations":
			annotations = value
		}
	}
	if tool.Title == "" {
		tool.Title = wire.Unquote(wire.Get(annotations, "title"))
	}
	tool.ReadOnly = wire.Get(annotations, "readOnlyHint") == "true"
	tool.Destructive = wire.Get(annotations, "destructiveHint") == "true"
	return tool
}
