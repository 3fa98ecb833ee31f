// Package surface decides what a client is shown: catalogs, a mode and rules in, a tool list out. It is pure.
// The audit predicts with it what the proxy serves with it.
package surface

import (
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// A Server is one server behind the proxy.
type Server struct {
	Name string
	// Catalog is nil while the server is unknown. It then has no tools, but a hub still names it.
	Catalog *catalog.Catalog
	// Rules are those under the server's own name.
	Rules []workspace.Rule
	// Pin holds the globs of --pin and the settings. In a hub, a glob may also match server/tool.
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
	// HubRules are the rules under a hub's own name.
	HubRules []workspace.Rule
}

// A Route leads to one tool of one server.
type Route struct {
	// Name is what the client calls it: in tools/call if it is listed, and else as use_tool's tool_name.
	Name string
	// Server is an index into the servers given to Build.
	Server int
	Tool   *catalog.Tool
	// Why says why a tool is pinned or refused. It is "" for a tool that is listed because of the mode.
	Why string
	// denied is true for a listed tool that the client keeps from the model, which must then not be sent to it.
	denied bool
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

	// These index the routes by Name.
	listed, hidden, refused map[string]int
}

// Build works out the surface.
func Build(servers []Server, options Options) *Surface {
	candidates := gather(servers, options)
	reasonForAll := ""
	if options.Mode != launch.Passthrough {
		reasonForAll = pinsEverything(candidates, servers, options)
	}
	listAll := options.Mode == launch.Passthrough || reasonForAll != ""

	s := &Surface{listed: map[string]int{}, hidden: make(map[string]int, len(candidates)), refused: map[string]int{}}
	for _, c := range candidates {
		route := Route{Name: c.hiddenName, Server: c.server, Tool: c.tool, Why: c.pinned, denied: c.denied}
		switch {
		case c.refused != "":
			route.Why = c.refused
			add(&s.Refused, s.refused, route)
		case c.pinned != "" || listAll:
			route.Name = c.listedName
			if route.Why == "" {
				route.Why = reasonForAll
			}
			add(&s.Listed, s.listed, route)
		default:
			add(&s.Hidden, s.hidden, route)
		}
	}
	// A hub keeps its meta-tools while its servers are unknown, so that a client that never lists again can use them.
	unknown := slices.ContainsFunc(servers, func(server Server) bool { return server.Catalog == nil })
	if len(s.Hidden) > 0 || options.Hub && unknown && !listAll {
		s.Meta = metaTools(s.Hidden, servers, options)
	}
	s.Instructions = instructions(servers, options.Hub, len(s.Meta) > 0)
	return s
}

func add(routes *[]Route, index map[string]int, route Route) {
	if _, taken := index[route.Name]; !taken {
		index[route.Name] = len(*routes)
		*routes = append(*routes, route)
	}
}

// instructions leaves out those of a searchable hub, which come with each server's first hit.
func instructions(servers []Server, hub, searchable bool) string {
	var sections []string
	for _, server := range servers {
		switch {
		case server.Catalog == nil || server.Catalog.Instructions == "":
		case !hub:
			return server.Catalog.Instructions
		case !searchable:
			sections = append(sections, "### "+server.Name+"\n"+server.Catalog.Instructions)
		}
	}
	return strings.Join(sections, "\n\n")
}
