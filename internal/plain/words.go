package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Number writes n with thousands separators.
func Number(n int) string {
	if n < 0 {
		return "-" + Number(-n)
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count writes n with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Nearest returns the choice that word is most likely a slip for, or "" if none is close.
func Nearest(word string, choices []string) string {
	word = strings.ToLower(Shorten(word, 200))
	nearest, least := "", utf8.RuneCountInString(word)/2+2
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(Shorten(choice, 200))); distance < min(least, len(choice)) {
			nearest, least = choice, distance
		}
	}
	return nearest
}

// Words splits an identifier such as getHTTPStatus_code into its words, in lower case.
// The plural in listURLs stays on its word.
func Words(identifier string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(identifier, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }) {
		start, last := 0, ' '
		for at, r := range field {
			if at > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(last) || startsLowerWord(field[at+utf8.RuneLen(r):])) {
				words, start = append(words, strings.ToLower(field[start:at])), at
			}
			last = r
		}
		words = append(words, strings.ToLower(field[start:]))
	}
	return words
}

// startsLowerWord reports whether text starts with lower-case letters other than a lone s.
func startsLowerWord(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	second, _ := utf8.DecodeRuneInString(text[size:])
	return unicode.IsLower(first) && (first != 's' || unicode.IsLower(second))
}
