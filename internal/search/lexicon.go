package search

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

//go:embed vocabulary.txt
var vocabulary string

// A term stands for all the words with one stem, or for a phrase of the vocabulary.
type term int32

const unknown term = 0

// An action is a set of things that a verb may ask for.
type action uint8

const (
	reads action = 1 << iota
	lists
	creates
	updates
	deletes
	executes

	looks = reads | lists
)

// A sense is what the vocabulary says of a term.
type sense struct {
	// links are indexes into lexicon.links.
	links []int32
	// phrases are those that start with the term, and parts are a phrase's words.
	phrases, parts []term
	action         action
	// A stop word counts only in a tool's name. A common word is frequent in English, however rare among tools.
	stop, common bool
	// noun marks a verb that is as often a noun, such as "label". Its action counts only where a verb is due.
	noun bool
	// A particle may stand apart from its verb, as in "shut it down". A value follows an opener, such as "named".
	particle, opener bool
}

// A link leads to terms that a tool may use for the user's word.
type link struct {
	to     []term
	weight float32
}

// A lexicon numbers the words of the vocabulary and then those of the tools.
type lexicon struct {
	words, stems map[string]term
	// senses is indexed by term, and covers only the vocabulary.
	senses []sense
	links  []link
	count  term
	// wholeBelow ends the terms that are never split at a capital: the vocabulary's and the servers' names.
	wholeBelow term
}

// newLexicon reads vocabulary.txt, whose head describes the format.
func newLexicon() *lexicon {
	l := &lexicon{words: make(map[string]term, 6000), stems: make(map[string]term, 6000), senses: make([]sense, 1, 6000), count: 1}
	for line := range strings.Lines(vocabulary) {
		if kind, entries, found := strings.Cut(strings.TrimSpace(line), ": "); found && kind[0] != '#' {
			l.define(kind, entries)
		}
	}
	l.wholeBelow = l.count
	return l
}

func (l *lexicon) define(kind, entries string) {
	switch kind {
	case "apart":
		for word := range strings.SplitSeq(entries, ", ") {
			l.words[word] = l.intern("=" + word)
			l.words[plural(word)] = l.words[word]
		}
	case "forms":
		for forms := range strings.SplitSeq(entries, ", ") {
			words := strings.Fields(forms)
			for _, word := range words[1:] {
				l.words[word] = l.add(words[0])
			}
		}
	case "same":
		l.link(entries, sameWeight)
	case "like":
		l.link(entries, likeWeight)
	case "near":
		l.link(entries, nearWeight)
	default:
		for _, t := range l.entries(entries) {
			l.senses[t].mark(kind)
		}
	}
}

func (s *sense) mark(kind string) {
	switch kind {
	case "stop":
		s.stop = true
	case "common":
		s.common = true
	case "noun":
		s.noun = true
	case "particle":
		s.particle = true
	case "opener":
		s.opener = true
	case "reads":
		s.action |= reads
	case "lists":
		s.action |= lists
	case "creates":
		s.action |= creates
	case "updates":
		s.action |= updates
	case "deletes":
		s.action |= deletes
	case "executes":
		s.action |= executes
	}
}

// link joins all entries to each other or, given "a, b > c, d", the left ones to the right ones.
func (l *lexicon) link(entries string, weight float32) {
	left, right, oneWay := strings.Cut(entries, " > ")
	from := l.entries(left)
	to := from
	if oneWay {
		to = l.entries(right)
	}
	for _, t := range from {
		l.senses[t].links = append(l.senses[t].links, int32(len(l.links)))
	}
	l.links = append(l.links, link{to, weight})
}

func (l *lexicon) entries(list string) []term {
	terms := make([]term, 0, strings.Count(list, ",")+1)
	for entry := range strings.SplitSeq(list, ", ") {
		if strings.Contains(entry, " ") {
			terms = append(terms, l.addPhrase(entry))
		} else {
			terms = append(terms, l.add(entry))
		}
	}
	l.senses = append(l.senses, make([]sense, int(l.count)-len(l.senses))...)
	return terms
}

func (l *lexicon) addPhrase(text string) term {
	parts := l.entries(strings.ReplaceAll(text, " ", ", "))
	head := &l.senses[parts[0]]
	for _, phrase := range head.phrases {
		if slices.Equal(l.senses[phrase].parts, parts) {
			return phrase
		}
	}
	head.phrases = append(head.phrases, l.count)
	l.senses = append(l.senses, sense{parts: parts})
	l.count++
	return l.count - 1
}

// add returns the term of a lower-case word, making one if need be.
func (l *lexicon) add(word string) term {
	t := l.words[word]
	if t == unknown {
		t = l.intern(stem(word))
		l.words[word] = t
	}
	return t
}

func (l *lexicon) intern(stem string) term {
	if l.stems[stem] == unknown {
		l.stems[stem] = l.count
		l.count++
	}
	return l.stems[stem]
}

// find returns the term of a lower-case word, or unknown.
func (l *lexicon) find(word string) term {
	if t := l.words[word]; t != unknown {
		return t
	}
	return l.stems[stem(word)]
}

func (l *lexicon) isWhole(t term) bool {
	return t != unknown && t < l.wholeBelow
}

func (l *lexicon) sense(t term) *sense {
	if int(t) >= len(l.senses) {
		t = unknown
	}
	return &l.senses[t]
}

// startsWith reports whether terms open with the words of a phrase.
func (l *lexicon) startsWith(terms []term, phrase term) bool {
	parts := l.senses[phrase].parts
	return len(terms) >= len(parts) && slices.Equal(terms[:len(parts)], parts)
}

func stem(word string) string {
	// Snowball leaves the plural on a word without vowels, such as PDFs.
	if isPlural(word) && !strings.ContainsAny(word, "aeiouy") {
		return word[:len(word)-1]
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
