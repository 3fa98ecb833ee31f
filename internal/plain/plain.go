// Package plain makes text from configs and servers safe to show.
package plain

import (
	"strings"
	"unicode"
)

// Text replaces what a terminal would act on, or what would reorder the text, with U+FFFD. Newlines and tabs stay.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Text on one line, with each run of white space as one space.
func Line(text string) string {
	return Text(strings.Join(strings.Fields(text), " "))
}

// Shorten cuts text to at most limit characters, the last of them an ellipsis.
func Shorten(text string, limit int) string {
	count, cut := 0, 0
	for at := range text {
		if count == limit-1 {
			cut = at
		}
		count++
		if count > limit {
			return strings.TrimRight(text[:cut], " ") + "…"
		}
	}
	return text
}

// ShortLine is Line cut to at most limit characters.
func ShortLine(text string, limit int) string { return Shorten(Line(text), limit) }

// Word quotes text, where it needs it, as one word of a command that the user is told to run.
func Word(text string) string {
	unsafe := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./@:%+=,", r)
	}
	if text != "" && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	return "'" + strings.ReplaceAll(Text(strings.ReplaceAll(text, "\n", " ")), "'", `'\''`) + "'"
}
