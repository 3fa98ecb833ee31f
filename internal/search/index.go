package search

import (
	"slices"
	"strings"
)

// An Index is never changed once made, and may be used concurrently.
type Index struct {
	*lexicon
	entries []entry
	servers []*server
	// serverWords says, from 0 to 1, how surely each word of a server's name means a server.
	// "memory" is less sure than "github", because other servers' tools use it too.
	serverWords map[term]float32
	// The postings of term t are postings[starts[t]:starts[t+1]], in the order of entries.
	postings []posting
	starts   []int32
	// rarity is the inverse document frequency of each term.
	rarity    []float32
	spellings []spelling
}

// An entry is a tool with what ranking knows of it besides its postings.
type entry struct {
	*Tool
	server *server
	// key is the folded name, and summary the sentence that says what the tool does.
	key, summary string
	// name holds the words of the name, without the server's.
	name, summaryTerms []term
	action             action
	// many is true for a tool that works on several things, and deprecated for one that says it is.
	many, deprecated bool
}

type server struct {
	// number is its place in Index.servers.
	number    int
	name, key string
	terms     []term
	tools     []*entry
}

// A posting says how strongly, from 0 to 1, a term describes a tool.
type posting struct {
	tool     int32
	strength float32
}

// New indexes tools. It keeps the slice, which must not change afterwards.
func New(tools []Tool) *Index {
	x := &Index{lexicon: newLexicon(), entries: make([]entry, len(tools))}
	x.groupByServer(tools)
	b := builder{Index: x, ends: make([]int, 0, len(tools))}
	for _, server := range x.servers {
		server.summarize()
	}
	for i := range x.entries {
		b.addTool(&x.entries[i])
	}
	b.invert()
	x.weighServerWords()
	x.listSpellings()
	return x
}

func (x *Index) groupByServer(tools []Tool) {
	byName := map[string]*server{}
	for i := range tools {
		name := tools[i].Server
		if byName[name] == nil {
			byName[name] = x.addServer(name)
		}
		x.entries[i] = entry{Tool: &tools[i], server: byName[name], key: fold(tools[i].Name)}
		byName[name].tools = append(byName[name].tools, &x.entries[i])
	}
	x.wholeBelow = x.count
}

func (x *Index) addServer(name string) *server {
	s := &server{number: len(x.servers), name: name, key: fold(name)}
	for _, word := range x.appendWords(nil, clip(name, nameBytes)) {
		if t := x.add(word); !x.sense(t).stop && word != "server" {
			s.terms = append(s.terms, t)
		}
	}
	x.servers = append(x.servers, s)
	return s
}

// summarize takes each tool's first sentence as its summary, passing over a warning that several tools open with.
func (s *server) summarize() {
	const mostSkipped, boilerplate = 4, 3
	rests := make([]string, len(s.tools))
	uses := map[string]int{}
	for i, e := range s.tools {
		e.summary, rests[i] = firstSentence(e.Description)
		uses[e.summary]++
	}
	for range mostSkipped {
		for i, e := range s.tools {
			if next, rest := firstSentence(rests[i]); uses[e.summary] >= boilerplate && next != "" {
				e.summary, rests[i] = next, rest
				uses[next]++
			}
		}
	}
}

func (x *Index) weighServerWords() {
	x.serverWords = map[term]float32{}
	for _, s := range x.servers {
		for _, t := range s.terms {
			x.serverWords[t] = 0
		}
	}
	for t := range x.serverWords {
		var own, all float32
		for _, p := range x.postingsOf(t) {
			all += p.strength
			if slices.Contains(x.entries[p.tool].server.terms, t) {
				own += p.strength
			}
		}
		x.serverWords[t] = own / all
	}
}

func (x *Index) postingsOf(t term) []posting {
	return x.postings[x.starts[t]:x.starts[t+1]]
}

// isIn reports whether a tool is among those searched: a server's, or with nil all.
func (e *entry) isIn(within *server) bool { return within == nil || e.server == within }

// isSpelt reports whether a folded name is the tool's: bare, as server/tool or as mcp__server__tool.
func (e *entry) isSpelt(key string) bool {
	prefix, found := strings.CutSuffix(key, e.key)
	return found && e.key != "" && (prefix == "" || prefix == e.server.key || strings.TrimPrefix(prefix, "mcp") == e.server.key)
}
