package surface

import (
	"slices"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/search"
)

// Index indexes the tools that can be called. servers are those that were given to Build.
func (s *Surface) Index(servers []Server) *search.Index {
	readable := s.IsMeta(launch.ReadTool)
	tools := make([]search.Tool, 0, len(s.Hidden)+len(s.Listed))
	for at, route := range slices.Concat(s.Hidden, s.Listed) {
		if route.denied {
			continue
		}
		tool := route.searchable()
		tool.Server, tool.ReadOnly = servers[route.Server].Name, readable && route.Tool.ReadOnly
		tool.Listed = s.Hides() && at >= len(s.Hidden)
		tools = append(tools, tool)
	}
	return search.New(tools)
}

// Signature returns the compact form of the route's tool, as a search shows it.
func (r Route) Signature() string { return search.Signature(r.searchable()) }

// FullDefinition returns the tool's whole description and schema, as select:NAME shows them.
func (r Route) FullDefinition() string { return search.Definition(r.searchable()) }

func (r Route) searchable() search.Tool {
	return search.Tool{Name: r.Tool.Name, Call: r.Name, Title: r.Tool.Title, Description: r.Tool.Description, Schema: r.Tool.Schema}
}
