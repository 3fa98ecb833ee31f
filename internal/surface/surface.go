// Package surface decides what a client is shown: catalogs, a mode and rules in, a tool list out. It is pure.
// The audit predicts with it what the proxy serves with it.
package surface

import (
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// A Server is one server behind the proxy.
type Server struct {
	Name string
	// Catalog is nil while the server is unknown. It then has no tools, but a hub still names it.
	Catalog *catalog.Catalog
	Rules   []workspace.Rule
	// Pin holds the globs of --pin and the settings.
	Pin []string
	// Filters all apply: those of the command line and those of the client.
	Filters []Filter
}

// A Filter holds globs. A tool passes if Include is nil or matches it, and Exclude does not.
type Filter struct{ Include, Exclude []string }

// Options are the proxy's own.
type Options struct {
	// Mode is launch.ToolSearch or launch.Passthrough.
	Mode        launch.Mode
	Hub         bool
	PrefixTools bool
}

// The names of the meta-tools.
const (
	SearchTools = "search_tools"
	UseTool     = "use_tool"
	ReadTool    = "read_tool"
)

// A Route leads to one tool of one server.
type Route struct {
	// Name is what the client calls it: in tools/call if it is listed, and else as use_tool's tool_name.
	Name string
	// Server is an index into the servers given to Build.
	Server int
	Tool   *catalog.Tool
	// Why says why a tool is pinned or refused.
	Why string
}

// A Surface is what one proxy shows. It is never changed once made.
type Surface struct {
	// Meta holds the meta-tools, and is empty when nothing is hidden.
	Meta []catalog.Tool
	// Listed tools are called directly, Hidden ones through the meta-tools, and Refused ones not at all.
	// A tool that a filter removes is in none of them.
	Listed, Hidden, Refused []Route
	// Instructions go in the handshake.
	Instructions string
}

// Build works out the surface.
func Build(servers []Server, options Options) *Surface { panic("unimplemented") }

// Tools returns the definitions for tools/list: the meta-tools, then the listed tools under their Route names.
func (s *Surface) Tools() []catalog.Tool { panic("unimplemented") }

// IsMeta reports whether a tools/call of name is for a meta-tool.
func (s *Surface) IsMeta(name string) bool { panic("unimplemented") }

// Direct finds the listed tool that a tools/call names.
func (s *Surface) Direct(name string) (Route, bool) { panic("unimplemented") }

// Through finds the hidden tool that use_tool, or with readOnly read_tool, may reach by name.
// The error tells the model what to do; it is ErrUnknown when no tool has that name.
func (s *Surface) Through(name string, readOnly bool) (Route, error) { panic("unimplemented") }
