// Package surface decides what a client is shown: catalogs, a mode and rules in, a tool list out. It is pure.
// The audit predicts with it what the proxy serves with it.
package surface

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

// A Server is one server behind the proxy.
type Server struct {
	Name string
	// Catalog is nil while the server is unknown. It then has no tools, but a hub still names it.
	Catalog *catalog.Catalog
	// Rules are those under the server's own name.
	Rules []policy.Rule
	// Pin holds the globs of --pin and the settings. In a hub, a glob may also match server/tool.
	Pin []string
	// Filters all apply: those of the command line and those of the client.
	Filters   []Filter
	MaxResult launch.ResultLimits
}

// A Filter holds globs. A tool passes if Include is nil or matches it, and Exclude does not.
type Filter struct{ Include, Exclude []string }

// Options are the proxy's own.
type Options struct {
	// Mode is a value of --mode. With "", it is launch.ToolSearch.
	Mode        launch.Mode
	Hub         bool
	PrefixTools bool
	// ClientDefers is true when the client holds definitions back itself. Shorter ones would then only hinder its search.
	ClientDefers bool
	// HubRules are the rules under a hub's own name.
	HubRules []policy.Rule
	// Withholds, if not nil, reports whether the client would keep a tool of ours from its model.
	Withholds func(name string) bool
}

// A Route leads to one tool of one server.
type Route struct {
	// Name is what the client calls it: in tools/call if it is listed, and else as use_tool's tool_name.
	Name string
	// Server is an index into the servers given to Build.
	Server int
	Tool   *catalog.Tool
	// Why says why a tool is pinned, marked or refused. It is "" for a tool that is listed because of the mode.
	Why string
	// Form is that of a listed tool. Unless it is Whole, description and schema stand in for the tool's own.
	Form                Form
	description, schema string
	// MaxResult is the limit on its results in tokens, or 0. A tool with one is listed without its outputSchema,
	// which no preview could meet.
	MaxResult int
	// denied is true for a listed tool that the client keeps from the model, which must then not be sent to it.
	denied bool
}

// A Surface is what one proxy shows. It is never changed once made.
type Surface struct {
	// Mode is the one that is served. Where that is not the one that was asked for, Fallback says why.
	Mode     launch.Mode
	Fallback string
	// Meta holds the meta-tools, the one that searches first. It is empty when every tool is listed whole and has no limit.
	Meta []catalog.Tool
	// Reader is the name of the one among them that reads results, or "".
	Reader string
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
	s := &Surface{Mode: cmp.Or(options.Mode, launch.ToolSearch), listed: map[string]int{}, hidden: map[string]int{}, refused: map[string]int{}}
	if s.Mode == launch.ToolSearch {
		s.Fallback = reasonToListAll(candidates, servers, options)
	}
	if s.Fallback != "" {
		s.Mode = launch.Outline
	}
	if options.ClientDefers && s.Mode.Shortens() {
		s.Mode = launch.Passthrough
	}
	for _, c := range candidates {
		s.place(c, options.Hub)
	}
	// A hub keeps its meta-tools while its servers are unknown, so that a client that never lists again can use them.
	unknown := slices.ContainsFunc(servers, func(server Server) bool { return server.Catalog == nil })
	hiding := len(s.Hidden) > 0 || (options.Hub && unknown && s.Mode == launch.ToolSearch)
	if hiding {
		s.Meta = metaTools(s.Hidden, servers, options)
	} else if slices.ContainsFunc(s.Listed, func(route Route) bool { return route.Form != Whole }) {
		s.Meta = []catalog.Tool{lookupTool(s.Mode, servers)}
	}
	s.limitResults(servers, options)
	s.Instructions = instructions(servers, options.Hub, hiding)
	return s
}

// place refuses, hides or lists a tool.
func (s *Surface) place(c candidate, hub bool) {
	route := Route{Name: c.hiddenName, Server: c.server, Tool: c.tool, denied: c.denied}
	form := Whole
	switch {
	case c.refused != "":
		route.Why = c.refused
		add(&s.Refused, s.refused, route)
		return
	case s.Mode == launch.Passthrough:
	case s.Mode == launch.ToolSearch && c.pinned != "":
		route.Why = c.pinned
	case s.Mode == launch.ToolSearch:
		form, route.Why = NameOnly, mark(c.tool, hub)
		if route.Why == "" {
			add(&s.Hidden, s.hidden, route)
			return
		}
	case c.pinnedByGlob:
		route.Why = PinnedByGlob
	case s.Mode == launch.Outline:
		form = Outlined
	default:
		form = NameOnly
	}
	route.Name = c.listedName
	route.shorten(form)
	add(&s.Listed, s.listed, route)
}

// Hides reports whether use_tool is among the meta-tools.
func (s *Surface) Hides() bool { return s.IsMeta(launch.UseTool) }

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
