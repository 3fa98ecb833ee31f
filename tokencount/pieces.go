package tokencount

import (
	"iter"
	"unicode"
)

// longestPiece bounds the work on one piece, in bytes: tiktoken-go takes quadratic time in a piece's length.
const longestPiece = 2048

// pieces cuts text where a word or a number ends. Both encodings always end a token there, so the pieces'
// counts add up to the text's, and definitions repeat their pieces so often that few need the tokenizer.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, afterLetter, afterNumber := 0, false, false
		for at, r := range text {
			letter, number := unicode.IsLetter(r), unicode.IsNumber(r)
			// A mark, or the apostrophe of a contraction, can belong to the word before it.
			wordEnds := afterLetter && !letter && r != '\'' && !unicode.IsMark(r)
			// Digits go in threes from the start of their run, at no cost, so that run is never cut.
			tooLong := at-start >= longestPiece && !afterNumber
			if wordEnds || (afterNumber && !number) || tooLong {
				if !yield(text[start:at]) {
					return
				}
				start = at
			}
			afterLetter, afterNumber = letter, number
		}
		yield(text[start:])
	}
}
