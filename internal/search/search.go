// Package search ranks tools for a query and writes the answer that a model reads. It is pure.
package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Tool is one searchable definition.
type Tool struct {
	// Server is the name of its server, and Name its own name there.
	Server, Name string
	// Call is the name that use_tool takes.
	Call               string
	Title, Description string
	// Schema is the JSON of its input schema.
	Schema string
	// ReadOnly is true when read_tool reaches it.
	ReadOnly bool
	// Listed is true for a pinned tool, which is called by its own name and not through use_tool.
	Listed bool
}

// A Query holds the arguments of search_tools. Zero fields take their defaults.
type Query struct {
	Text       string
	Server     string
	MaxResults int
}

// An Answer is the result of search_tools.
type Answer struct {
	// Text has one line that starts in column 0 for each hit. Its other lines start with a space or #.
	Text string
	// Hits are the tools that Text shows, best first.
	Hits []*Tool
}

const (
	defaultResults = 10
	mostResults    = 300
	// The rest of a longer query or name is ignored.
	queryBytes = 4000
	nameBytes  = 200

	anyServer = -1
)

// Search answers a query: keywords, a server's name, or select:a,b.
func (x *Index) Search(query Query) Answer {
	text := strings.TrimSpace(clip(query.Text, queryBytes))
	limit := min(max(query.MaxResults, 0), mostResults)
	within := anyServer
	if query.Server != "" {
		if within = x.serverNamed(query.Server); within == anyServer {
			return x.miss("No server named "+quote(query.Server)+" has tools here.", anyServer)
		}
	}
	if prefix, names, found := strings.Cut(text, ":"); found && strings.EqualFold(prefix, "select") {
		return x.selection(names, within)
	}
	if named := x.serverNamed(text); named != anyServer && (within == anyServer || within == named) {
		return x.listing(named, cmp.Or(limit, mostResults))
	}
	if text == "" || text == "*" {
		if only := x.onlyServer(within); only != anyServer {
			return x.listing(only, cmp.Or(limit, mostResults))
		}
		return x.miss("The query is empty.", within)
	}
	hits := x.rank(text, within, cmp.Or(limit, defaultResults))
	if len(hits) == 0 {
		return x.miss("No tool matches "+quote(text)+".", within)
	}
	return x.ranking(hits)
}

// Nearest returns up to limit Call names that an unknown name may have meant.
func (x *Index) Nearest(name string, limit int) []string {
	if limit <= 0 {
		return nil
	}
	name = clip(name, nameBytes)
	var names []string
	for _, tool := range slices.Concat(x.toolsNamed(name, anyServer), x.misspelt(name), x.rank(name, anyServer, limit)) {
		if len(names) < limit && !slices.Contains(names, tool.Call) {
			names = append(names, tool.Call)
		}
	}
	return names
}

// misspelt returns the tools whose names are a slip or two from name, closest first.
func (x *Index) misspelt(name string) []*Tool {
	var byDistance [3][]*Tool
	key := fold(name)
	most := min(len(key)/3, len(byDistance)-1)
	for i := range x.entries {
		entry := &x.entries[i]
		for _, other := range []string{entry.key, x.servers[entry.server].key + entry.key} {
			if max(len(key)-len(other), len(other)-len(key)) > most {
				continue
			}
			if distance := levenshtein.ComputeDistance(key, other); distance <= most {
				byDistance[distance] = append(byDistance[distance], &x.tools[i])
			}
		}
	}
	return slices.Concat(byDistance[:]...)
}

// toolsNamed returns the tool that use_tool knows by name, or else those that name spells in another style.
func (x *Index) toolsNamed(name string, within int) []*Tool {
	var alike []*Tool
	key := fold(name)
	for i := range x.entries {
		if within != anyServer && x.entries[i].server != within {
			continue
		}
		if x.tools[i].Call == name {
			return []*Tool{&x.tools[i]}
		}
		if x.spells(key, &x.entries[i]) {
			alike = append(alike, &x.tools[i])
		}
	}
	return alike
}

// spells reports whether a folded name is a tool's: bare, as server/tool or as mcp__server__tool.
func (x *Index) spells(key string, entry *entry) bool {
	prefix, found := strings.CutSuffix(key, entry.key)
	server := x.servers[entry.server].key
	return found && key != "" && (prefix == "" || prefix == server || strings.TrimPrefix(prefix, "mcp") == server)
}

// serverNamed prefers the exact name to one that differs in case or punctuation.
func (x *Index) serverNamed(name string) int {
	if exact := slices.IndexFunc(x.servers, func(s server) bool { return s.name == name }); exact >= 0 {
		return exact
	}
	key := fold(name)
	return slices.IndexFunc(x.servers, func(s server) bool { return key != "" && s.key == key })
}

// onlyServer returns the one server that a search covers, or anyServer if it covers several.
func (x *Index) onlyServer(within int) int {
	if len(x.servers) == 1 {
		return 0
	}
	return within
}
