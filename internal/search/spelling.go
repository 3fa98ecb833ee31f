package search

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A spelling is a word that some tool uses.
type spelling struct {
	word string
	term term
	// letters has a bit for each letter in the word, which rules out most words without comparing them.
	letters uint32
}

func lettersOf(word string) (letters uint32) {
	for _, r := range word {
		letters |= 1 << (r % 32)
	}
	return letters
}

func (x *Index) listSpellings() {
	for word, t := range x.words {
		if len(x.postingsOf(t)) > 0 {
			x.spellings = append(x.spellings, spelling{word, t, lettersOf(word)})
		}
	}
	slices.SortFunc(x.spellings, func(a, b spelling) int { return cmp.Compare(a.word, b.word) })
}

// correct returns the term that an unknown word is a slip for: one edit away or, from eight letters, two.
// Two swapped letters are the likeliest slip. Of equally close words it takes the commonest.
func (x *Index) correct(word string) term {
	length := utf8.RuneCountInString(word)
	if length < 3 || strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || isUnspaced(r) }) {
		return unknown
	}
	best, least := unknown, min(length/4, 2)
	letters := lettersOf(word)
	for _, other := range x.spellings {
		if bits.OnesCount32(letters^other.letters) > 2*least || max(len(word)-len(other.word), len(other.word)-len(word)) > least {
			continue
		}
		distance := 0
		if letters != other.letters || !isSwap(word, other.word) {
			distance = levenshtein.ComputeDistance(word, other.word)
		}
		// People rarely get a first letter wrong, and many real words differ only there.
		if distance > 0 && word[0] != other.word[0] && word != other.word[1:] {
			distance++
		}
		if distance < least || (distance == least && (best == unknown || x.rarity[other.term] < x.rarity[best])) {
			best, least = other.term, distance
		}
	}
	return best
}

// isSwap reports whether two words differ in the order of two neighbouring letters.
func isSwap(a, b string) bool {
	for at := 0; len(a) == len(b) && at+1 < len(a); at++ {
		if a[at] != b[at] {
			return a[at] == b[at+1] && a[at+1] == b[at] && a[at+2:] == b[at+2:]
		}
	}
	return false
}

// completions returns the terms of a few words that start with word or, for one unspaced character, hold it.
func (x *Index) completions(word string) []term {
	const shortest, most = 4, 16
	var terms []term
	if r, size := utf8.DecodeRuneInString(word); size == len(word) && isUnspaced(r) {
		for _, other := range x.spellings {
			if len(terms) < most && strings.Contains(other.word, word) {
				terms = append(terms, other.term)
			}
		}
	} else if len(word) >= shortest {
		at, _ := slices.BinarySearchFunc(x.spellings, word, func(s spelling, word string) int { return cmp.Compare(s.word, word) })
		for ; at < len(x.spellings) && len(terms) < most && strings.HasPrefix(x.spellings[at].word, word); at++ {
			terms = append(terms, x.spellings[at].term)
		}
	}
	return terms
}

// split returns the terms of two or three words that were run together, as in editfile, or nil.
func split(word string, words map[string]term, accept func(term) bool) []term {
	const shortest = 3
	var three []term
	for first := len(word) - shortest; first >= shortest; first-- {
		head, rest := words[word[:first]], word[first:]
		if !accept(head) {
			continue
		}
		if accept(words[rest]) {
			return []term{head, words[rest]}
		}
		for second := len(rest) - shortest; second >= shortest && three == nil; second-- {
			if middle, tail := words[rest[:second]], words[rest[second:]]; accept(middle) && accept(tail) {
				three = []term{head, middle, tail}
			}
		}
	}
	return three
}

// isUsed reports whether some tool uses a term, and it is no stop word.
func (x *Index) isUsed(t term) bool {
	return len(x.postingsOf(t)) > 0 && !x.sense(t).stop
}
