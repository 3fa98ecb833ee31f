package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbudget/internal/plain"
)

// A longer run of letters is data, not a word.
const wordBytes = 40

// clip cuts text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// fold reduces a name to its lower-case letters and digits, so that getUser, get_user and get-user are equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, clip(name, 2*nameBytes))
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || (r >= utf8.RuneSelf && unicode.IsMark(r))
}

// isUnspaced reports whether r is of a script in which spaces do not mark off each word.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// runs yields each run of letters and digits, and whether it is of an unspaced script.
func runs(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, unspaced := -1, false
		for at, r := range text {
			inWord := isWordRune(r)
			if start >= 0 && (!inWord || isUnspaced(r) != unspaced) {
				if !yield(text[start:at], unspaced) {
					return
				}
				start = -1
			}
			if start < 0 && inWord {
				start, unspaced = at, isUnspaced(r)
			}
		}
		if start >= 0 {
			yield(text[start:], unspaced)
		}
	}
}

// appendWords appends the lower-case words of text. Identifiers are split, except known words such as GitHub.
func (l *lexicon) appendWords(words []string, text string) []string {
	for run, unspaced := range runs(text) {
		if unspaced {
			words = appendPairs(words, run)
			continue
		}
		lower := strings.ToLower(run)
		if lower != run && !l.isWhole(l.words[lower]) {
			words = append(words, plain.Words(run)...)
		} else {
			words = append(words, lower)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return len(word) > wordBytes })
}

// appendPairs appends each pair of neighbouring characters, which finds words without a dictionary.
func appendPairs(words []string, run string) []string {
	_, first := utf8.DecodeRuneInString(run)
	if first == len(run) {
		return append(words, run)
	}
	for first < len(run) {
		_, second := utf8.DecodeRuneInString(run[first:])
		words = append(words, run[:first+second])
		run, first = run[first:], second
	}
	return words
}

// isPlural guesses from the spelling of a lower-case word.
func isPlural(word string) bool {
	rest, found := strings.CutSuffix(word, "s")
	return found && len(rest) > 1 && !strings.ContainsAny(rest[len(rest)-1:], "sui")
}

func plural(word string) string {
	if rest, found := strings.CutSuffix(word, "y"); found {
		return rest + "ies"
	}
	if strings.HasSuffix(word, "s") {
		return word + "es"
	}
	return word + "s"
}

// firstSentence splits a description after its first sentence or paragraph. Headings before it are part of it.
func firstSentence(text string) (first, rest string) {
	const shortest, longest = 16, 300
	text = strings.TrimSpace(text)
	for at, r := range clip(text, longest) {
		end := at + utf8.RuneLen(r)
		switch r {
		case '。', '！':
			return text[:end], text[end:]
		case '.', '!', '?':
			// Neither "e.g." nor the "1." of a list ends a sentence.
			abbreviated := at >= 2 && (text[at-2] == '.' || (text[at-2] <= ' ' && unicode.IsDigit(rune(text[at-1]))))
			if at >= shortest/2 && !abbreviated && (end == len(text) || text[end] <= ' ') {
				return text[:end], text[end:]
			}
		case '\n':
			next, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[end:], " \t"))
			if at >= shortest && !unicode.IsLower(next) && text[at-1] != ':' {
				return text[:at], text[at:]
			}
		}
	}
	first = clip(text, longest)
	if space := strings.LastIndexByte(first, ' '); len(first) < len(text) && space > 0 {
		first = first[:space]
	}
	return first, text[len(first):]
}
