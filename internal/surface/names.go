package surface

import (
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
)

// A candidate is a tool that passed the filters, with the names that it would have and what stands against hiding it.
type candidate struct {
	server                 int
	tool                   *catalog.Tool
	listedName, hiddenName string
	pinned, refused        string
	denied, pinnedByGlob   bool
}

func gather(servers []Server, options Options) []candidate {
	var candidates []candidate
	for at, server := range servers {
		if server.Catalog == nil {
			continue
		}
		candidates = slices.Grow(candidates, len(server.Catalog.Tools))
		for i := range server.Catalog.Tools {
			if tool := &server.Catalog.Tools[i]; server.passes(tool, options.Hub) {
				candidates = append(candidates, candidate{server: at, tool: tool, listedName: tool.Name, hiddenName: tool.Name})
			}
		}
	}
	if options.Hub {
		nameForHub(candidates, servers, options.PrefixTools)
	}
	for i := range candidates {
		judge(&candidates[i], &servers[candidates[i].server], options)
	}
	return candidates
}

func (s *Server) passes(tool *catalog.Tool, hub bool) bool {
	return !slices.ContainsFunc(s.Filters, func(filter Filter) bool {
		return (filter.Include != nil && !s.matches(filter.Include, tool, hub)) || s.matches(filter.Exclude, tool, hub)
	})
}

func (s *Server) matches(globs []string, tool *catalog.Tool, hub bool) bool {
	return len(globs) > 0 && (launch.Match(globs, tool.Name) || (hub && launch.Match(globs, s.Name+"/"+tool.Name)))
}

// nameForHub gives every tool names that no other has, and puts its server first where two servers share a name.
func nameForHub(candidates []candidate, servers []Server, prefixAll bool) {
	const several = -1
	owners := make(map[string]int, len(candidates))
	for _, c := range candidates {
		if owner, seen := owners[c.tool.Name]; seen && owner != c.server {
			owners[c.tool.Name] = several
		} else if !seen {
			owners[c.tool.Name] = c.server
		}
	}
	made := map[string]bool{}
	unused := func(name string) string {
		for stem, n := name, 2; ; n++ {
			if _, bare := owners[name]; !bare && !made[name] {
				made[name] = true
				return name
			}
			name = stem + "_" + strconv.Itoa(n)
		}
	}
	for i := range candidates {
		c := &candidates[i]
		server, clashes := servers[c.server].Name, owners[c.tool.Name] == several
		if clashes {
			c.hiddenName = unused(server + "/" + c.tool.Name)
		}
		if clashes || prefixAll || launch.IsMetaTool(c.tool.Name) {
			c.listedName = unused(Prefix(server) + c.tool.Name)
		}
	}
}

// Prefix is what a hub puts before a tool's name. It keeps to the characters that every model's API takes in a tool's name.
func Prefix(server string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || ('0' <= r && r <= '9') || ('A' <= r && r <= 'Z') || ('a' <= r && r <= 'z') {
			return r
		}
		return '_'
	}, server) + "__"
}
