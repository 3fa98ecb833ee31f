// Package catalog holds what a server offers, as the bytes that it sent, and decides between the cache and a connection.
package catalog

import (
	"context"
	"time"

	"mcpbudget/internal/launch"
)

// A Catalog is what one server offers. It is never changed once made. JSON is held in strings, "" when absent.
type Catalog struct {
	// ServerInfo and Capabilities are JSON objects.
	ServerInfo, Capabilities string
	Instructions             string
	Tools                    []Tool
	// Prompts, Resources and Templates hold one JSON object for each item.
	Prompts, Resources, Templates []string

	Learned time.Time
	// Start is the time from launch to the last page of tools, and Memory the resident bytes of the process tree then.
	Start  time.Duration
	Memory uint64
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
func ParseTool(raw string) Tool { panic("unimplemented") }

// A Store is the cache of catalogs. Many goroutines and processes may use one folder at once.
type Store struct {
	// Dir is the cache folder. With "", nothing is kept.
	Dir string
}

// Key identifies a launch: servers with equal keys have the same catalog. It reveals no secret.
func Key(spec launch.Spec) string { panic("unimplemented") }

// Cached returns the stored catalog of a server, or nil. It starts nothing.
func (s Store) Cached(spec launch.Spec) *Catalog { panic("unimplemented") }

// Learn connects to a server, declaring no capabilities, stores what it offers and ends its process tree.
// The error says in a line or two, without secrets, what went wrong; see upstream.ErrNeedsAuth.
func (s Store) Learn(ctx context.Context, spec launch.Spec, timeout time.Duration) (*Catalog, error) {
	panic("unimplemented")
}
