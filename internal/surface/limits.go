package surface

import (
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/results"
	"mcpbudget/internal/wire"
)

// charactersPerToken is the rate at which Claude Code turns its own limits into characters.
const charactersPerToken = 4

// ReaderName returns the name under which our tool for reading results is listed beside these catalogs, which may be nil.
func ReaderName(catalogs ...*catalog.Catalog) string {
	if offers(catalogs, launch.ReadResult) {
		return launch.ReadResultAside
	}
	return launch.ReadResult
}

func offers(catalogs []*catalog.Catalog, name string) bool {
	return slices.ContainsFunc(catalogs, func(offered *catalog.Catalog) bool {
		return offered != nil && slices.ContainsFunc(offered.Tools, func(tool catalog.Tool) bool { return tool.Name == name })
	})
}

func catalogsOf(servers []Server) []*catalog.Catalog {
	catalogs := make([]*catalog.Catalog, len(servers))
	for at, server := range servers {
		catalogs[at] = server.Catalog
	}
	return catalogs
}

// limitResults gives the routes their limits and lists the reader. It sets no limit unless the model can call the reader.
// Whether the reader is listed depends on tools' names alone, so that the lock can tell.
func (s *Surface) limitResults(servers []Server, options Options) {
	if !slices.ContainsFunc(servers, func(server Server) bool { return server.MaxResult.Any() }) {
		return
	}
	needed := options.Hub && slices.ContainsFunc(servers, func(server Server) bool { return server.Catalog == nil && server.MaxResult.Any() })
	name := ReaderName(catalogsOf(servers)...)
	if _, taken := s.listed[name]; taken || (options.Withholds != nil && options.Withholds(name)) {
		return
	}
	for _, routes := range [][]Route{s.Listed, s.Hidden} {
		for at, route := range routes {
			limit := servers[route.Server].MaxResult.For(route.Tool.Name)
			needed = needed || limit > 0
			if !needsWholeResult(route.Tool, limit) {
				routes[at].MaxResult = limit
			}
		}
	}
	if needed {
		s.Reader = name
		s.Meta = append(s.Meta, define(catalog.Tool{Name: name, Description: results.Description, Schema: results.Schema, ReadOnly: true}))
	}
}

// needsWholeResult reports whether a tool asks for more than limit, or draws its result in an interface.
func needsWholeResult(tool *catalog.Tool, limit int) bool {
	asked := gjson.Parse(wire.Get(tool.Meta, "anthropic/maxResultSizeChars")).Float()
	return asked > float64(limit*charactersPerToken) || hasInterface(tool)
}
