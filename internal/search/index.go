package search

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The rest of a longer description or of a larger schema is not searched.
const (
	indexedBytes = 16 << 10
	indexedNodes = 500
	indexedDepth = 5
)

// An Index is never changed once made, and may be used concurrently.
type Index struct {
	*lexicon
	tools []Tool
	// entries is parallel to tools.
	entries []entry
	servers []server
	// The postings of term t are postings[starts[t]:starts[t+1]], in the order of tools.
	postings []posting
	starts   []int32
	// rarity is the inverse document frequency of each term.
	rarity    []float32
	spellings []spelling
}

// An entry is what ranking knows of a tool besides its postings.
type entry struct {
	server int
	// key is the folded name.
	key string
	// name holds the words of the name, without the server's, and summary those of the first sentence.
	name, summary []term
	action        action
	// many is true for a tool that works on several things, and deprecated for one that says it is.
	many, deprecated bool
}

type server struct {
	name, key string
	terms     []term
	tools     []*Tool
}

// A posting says how strongly, from 0 to 1, a term describes a tool.
type posting struct {
	tool     int32
	strength float32
}

// New indexes tools. It keeps the slice, which must not change afterwards.
func New(tools []Tool) *Index {
	x := &Index{lexicon: newLexicon(), tools: tools, entries: make([]entry, len(tools))}
	x.groupByServer()
	b := builder{Index: x, ends: make([]int, 0, len(tools))}
	for i := range tools {
		b.addTool(&tools[i], &x.entries[i])
	}
	b.invert()
	x.listSpellings()
	return x
}

func (x *Index) groupByServer() {
	numbers := map[string]int{}
	for i := range x.tools {
		tool := &x.tools[i]
		number, seen := numbers[tool.Server]
		if !seen {
			number = len(x.servers)
			numbers[tool.Server] = number
			x.servers = append(x.servers, server{name: tool.Server, key: fold(tool.Server)})
			for _, word := range x.appendWords(nil, clip(tool.Server, nameBytes)) {
				if t := x.add(word); !x.sense(t).stop && word != "mcp" && word != "server" {
					x.servers[number].terms = append(x.servers[number].terms, t)
				}
			}
		}
		x.entries[i].server = number
		x.servers[number].tools = append(x.servers[number].tools, tool)
	}
	x.wholeBelow = x.count
}

func (x *Index) postingsOf(t term) []posting {
	return x.postings[x.starts[t]:x.starts[t+1]]
}

// A builder holds what is needed only while indexing.
type builder struct {
	*Index
	// uses holds the terms of each tool in turn, and ends where each tool's stop.
	uses []use
	ends []int

	// These serve one tool at a time. frequency and inField are indexed by term.
	frequency, inField []float32
	seen, fieldTerms   []term
	buffer             []string
	terms              []term
	schema             schemaText
}

type use struct {
	term     term
	strength float32
}

func (b *builder) addTool(tool *Tool, entry *entry) {
	first, rest := firstSentence(clip(tool.Description, indexedBytes))
	entry.key = fold(tool.Name)
	entry.deprecated = strings.Contains(tool.Description, "DEPRECATED") || strings.Contains(strings.ToLower(clip(first, 14)), "deprecated")

	b.addName(tool, entry)
	b.addField(b.servers[entry.server].terms, serverWeight, 0)
	b.addField(b.read(clip(tool.Title, nameBytes)), titleWeight, 0)
	entry.summary = slices.Clone(b.read(first))
	b.addField(entry.summary, summaryWeight, summaryLength)
	b.addField(b.read(rest), restWeight, restLength)
	entry.action = b.actionOf(tool, entry)

	b.schema = schemaText{b.schema.names[:0], b.schema.values[:0], b.schema.notes[:0], 0}
	b.schema.collect(gjson.Parse(tool.Schema), 0)
	b.addField(b.read(b.schema.names...), parameterWeight, parameterLength)
	b.addField(b.read(b.schema.values...), enumWeight, parameterLength)
	b.addField(b.read(b.schema.notes...), noteWeight, restLength)

	for _, t := range b.seen {
		b.uses = append(b.uses, use{t, b.frequency[t] / (b.frequency[t] + saturation)})
		b.frequency[t] = 0
	}
	b.seen = b.seen[:0]
	b.ends = append(b.ends, len(b.uses))
}

func (b *builder) addName(tool *Tool, entry *entry) {
	var terms []term
	for _, word := range b.appendWords(nil, clip(tool.Name, nameBytes)) {
		terms = append(terms, b.add(word))
		if !b.isWhole(word) {
			terms = append(terms, b.halves(word, b.isWhole)...)
		}
		entry.many = entry.many || isPlural(word) || b.sense(b.add(word)).action&looks == lists
	}
	own := b.servers[entry.server].terms
	entry.name = slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return slices.Contains(own, t) })
	if len(entry.name) == 0 {
		entry.name = terms
	}
	b.addField(entry.name, nameWeight, 0)
	for _, t := range entry.name {
		if b.sense(t).stop {
			b.raise(t, nameWeight)
		}
	}
}

// actionOf takes a tool's verb from its name or, failing that, from the start of its description.
func (b *builder) actionOf(tool *Tool, entry *entry) action {
	var found action
	for _, t := range slices.Concat(entry.name, entry.summary[:min(2, len(entry.summary))]) {
		if sense := b.sense(t); found == 0 && !sense.stop {
			found = sense.action
		}
	}
	if tool.ReadOnly && found&looks == 0 {
		found |= looks
	}
	return found
}

// read returns the terms of texts, in a buffer that the next call reuses.
func (b *builder) read(texts ...string) []term {
	b.terms = b.terms[:0]
	for _, text := range texts {
		b.buffer = b.appendWords(b.buffer[:0], text)
		for _, word := range b.buffer {
			b.terms = append(b.terms, b.add(word))
		}
	}
	return b.terms
}

// addField counts the words and phrases of a field, as BM25F does. Each counts for less in a field longer than usual.
func (b *builder) addField(terms []term, weight, usualLength float32) {
	if more := int(b.count) - len(b.frequency); more > 0 {
		b.frequency = append(b.frequency, make([]float32, more)...)
		b.inField = append(b.inField, make([]float32, more)...)
	}
	if usualLength > 0 {
		weight /= 1 + float32(len(terms))/usualLength
	}
	for at, t := range terms {
		sense := b.sense(t)
		if !sense.stop {
			b.countInField(t)
		}
		for _, phrase := range sense.phrases {
			if b.startsWith(terms[at:], phrase) {
				b.countInField(phrase)
			}
		}
	}
	for _, t := range b.fieldTerms {
		b.raise(t, weight*float32(math.Sqrt(float64(b.inField[t]))))
		b.inField[t] = 0
	}
	b.fieldTerms = b.fieldTerms[:0]
}

func (b *builder) countInField(t term) {
	if b.inField[t]++; b.inField[t] == 1 {
		b.fieldTerms = append(b.fieldTerms, t)
	}
}

func (b *builder) raise(t term, by float32) {
	if b.frequency[t] == 0 {
		b.seen = append(b.seen, t)
	}
	b.frequency[t] += by
}

// invert sorts the uses by term.
func (b *builder) invert() {
	b.starts = make([]int32, b.count+1)
	b.rarity = make([]float32, b.count)
	for _, use := range b.uses {
		b.starts[use.term+1]++
		// A passing mention makes a term less common than a place in a name does.
		b.rarity[use.term] += use.strength
	}
	for t := range b.count {
		b.starts[t+1] += b.starts[t]
		b.rarity[t] = float32(math.Log(1 + float64(len(b.tools)+rarityPadding)/float64(b.rarity[t]+raritySmoothing)))
	}
	b.postings = make([]posting, len(b.uses))
	next := slices.Clone(b.starts)
	start := 0
	for tool, end := range b.ends {
		for _, use := range b.uses[start:end] {
			b.postings[next[use.term]] = posting{int32(tool), use.strength}
			next[use.term]++
		}
		start = end
	}
}

// schemaText is the searchable text of a schema: its parameters' names, enum values and descriptions.
// Shared definitions are left out, because servers repeat them all in every tool.
type schemaText struct {
	names, values, notes []string
	nodes                int
}

func (s *schemaText) collect(node gjson.Result, depth int) {
	if s.nodes++; depth > indexedDepth || !node.IsObject() {
		return
	}
	node.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "description":
			s.notes = append(s.notes, clip(value.Str, indexedBytes/16))
		case "enum", "const":
			value.ForEach(func(_, item gjson.Result) bool {
				s.values = append(s.values, clip(item.Str, nameBytes))
				return len(s.values) < indexedNodes
			})
		case "items":
			s.collect(value, depth+1)
		case "properties", "anyOf", "oneOf", "allOf":
			value.ForEach(func(name, child gjson.Result) bool {
				s.names = append(s.names, clip(name.Str, nameBytes))
				s.collect(child, depth+1)
				return s.nodes < indexedNodes
			})
		}
		return s.nodes < indexedNodes
	})
}
