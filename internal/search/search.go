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
	// Listed is true for a tool that is called by its own name, where others are called through use_tool.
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
	// Defined counts the hits, from the first, whose parameters it shows.
	Defined int
	// Unknown is true when the query selects tools by name and none has such a name.
	Unknown bool
}

const (
	defaultResults = 10
	mostResults    = 300
	// The rest of a longer query or name is ignored.
	queryBytes = 4000
	nameBytes  = 200
)

// Search answers a query: keywords, a server's name, or select:a,b.
func (x *Index) Search(query Query) Answer {
	text := strings.TrimSpace(clip(query.Text, queryBytes))
	limit := min(max(query.MaxResults, 0), mostResults)
	within := x.serverNamed(query.Server)
	if query.Server != "" && within == nil {
		return x.miss("No server named "+quote(query.Server)+" has tools here.", nil)
	}
	if prefix, names, found := strings.Cut(text, ":"); found && strings.EqualFold(prefix, "select") {
		return x.selection(names, within)
	}
	named := cmp.Or(x.serverNamed(text), x.serverNamed(strings.TrimSuffix(text, " tools")))
	if named != nil && (within == nil || within == named) {
		return named.listing(text, cmp.Or(limit, mostResults))
	}
	if text == "" || text == "*" {
		if only := x.onlyServer(within); only != nil {
			return only.listing(text, cmp.Or(limit, mostResults))
		}
		return x.miss("The query is empty.", nil)
	}
	hits := x.rank(text, within, cmp.Or(limit, defaultResults))
	if len(hits) == 0 {
		return x.miss("No tool matches "+quote(text)+".", within)
	}
	return x.ranking(hits)
}

// Nearest returns up to limit Call names that an unknown name may have meant.
func (x *Index) Nearest(name string, limit int) []string {
	limit = min(max(limit, 0), mostResults)
	name = clip(name, nameBytes)
	var names []string
	for _, e := range slices.Concat(x.toolsNamed(name, nil), x.misspelt(name), x.rank(name, nil, limit)) {
		if len(names) < limit && !slices.Contains(names, e.Call) {
			names = append(names, e.Call)
		}
	}
	return names
}

// misspelt returns the tools whose names are a slip or two from name, closest first.
func (x *Index) misspelt(name string) []*entry {
	var byDistance [3][]*entry
	key := fold(name)
	most := min(len(key)/3, len(byDistance)-1)
	for i := range x.entries {
		e := &x.entries[i]
		for _, prefix := range []string{"", e.server.key} {
			if longer := len(prefix) + len(e.key) - len(key); key == "" || max(longer, -longer) > most {
				continue
			}
			if distance := levenshtein.ComputeDistance(key, prefix+e.key); distance <= most {
				byDistance[distance] = append(byDistance[distance], e)
			}
		}
	}
	return slices.Concat(byDistance[:]...)
}

// toolsNamed returns the tool that use_tool knows by name, or else those that name spells in another style.
func (x *Index) toolsNamed(name string, within *server) []*entry {
	var alike []*entry
	key := fold(name)
	for i := range x.entries {
		switch e := &x.entries[i]; {
		case !e.isIn(within):
		case e.Call == name:
			return []*entry{e}
		case e.isSpelt(key):
			alike = append(alike, e)
		}
	}
	return alike
}

// serverNamed prefers the exact name to one that differs in case or punctuation. It returns nil if there is neither.
func (x *Index) serverNamed(name string) *server {
	var alike *server
	key := fold(name)
	for _, s := range x.servers {
		if s.name == name && name != "" {
			return s
		}
		if s.key == key && key != "" {
			alike = cmp.Or(alike, s)
		}
	}
	return alike
}

// onlyServer returns the one server that a search covers, or nil if it covers several.
func (x *Index) onlyServer(within *server) *server {
	if len(x.servers) == 1 {
		return x.servers[0]
	}
	return within
}
