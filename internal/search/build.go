package search

import (
	"cmp"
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

func (b *builder) addTool(e *entry) {
	description := clip(e.Description, indexedBytes)
	e.deprecated = strings.Contains(description, "DEPRECATED") || strings.HasPrefix(fold(clip(description, 20)), "deprecated")

	b.addName(e)
	b.addField(e.server.terms, serverWeight, 0)
	b.addField(b.read(clip(e.Title, nameBytes)), titleWeight, 0)
	e.summaryTerms = slices.Clone(b.read(e.summary))
	b.addField(e.summaryTerms, summaryWeight, summaryLength)
	before, after, _ := strings.Cut(description, e.summary)
	b.addField(b.read(before, after), restWeight, restLength)
	e.action = b.actionOf(e)

	b.schema = schemaText{names: b.schema.names[:0], values: b.schema.values[:0], notes: b.schema.notes[:0]}
	b.schema.collect(gjson.Parse(e.Schema), 0)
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

func (b *builder) addName(e *entry) {
	var terms []term
	for _, word := range b.appendWords(nil, clip(e.Name, nameBytes)) {
		t := b.add(word)
		terms = append(terms, t)
		if !b.isWhole(t) {
			terms = append(terms, split(word, b.words, b.isWhole)...)
		}
		e.many = e.many || (isPlural(word) && !slices.Contains(e.server.terms, t)) || b.sense(t).action == lists
	}
	e.name = slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return slices.Contains(e.server.terms, t) })
	if len(e.name) == 0 {
		e.name = terms
	}
	b.addField(e.name, nameWeight, 0)
	for _, t := range e.name {
		if b.sense(t).stop {
			b.raise(t, nameWeight)
		}
	}
}

// actionOf takes a tool's verb from its name or, failing that, from the start of its summary.
func (b *builder) actionOf(e *entry) action {
	var verb, noun action
	for _, t := range slices.Concat(e.name, e.summaryTerms[:min(2, len(e.summaryTerms))]) {
		if sense := b.sense(t); sense.noun {
			noun = cmp.Or(noun, sense.action)
		} else if !sense.stop {
			verb = cmp.Or(verb, sense.action)
		}
	}
	found := cmp.Or(verb, noun)
	if e.ReadOnly && found&looks == 0 {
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
	b.inField[t]++
	if b.inField[t] == 1 {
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
		b.rarity[t] = float32(math.Log(1 + float64((float32(len(b.entries))+rarityPadding)/(b.rarity[t]+1))))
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
	s.nodes++
	if depth > indexedDepth || !node.IsObject() {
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
