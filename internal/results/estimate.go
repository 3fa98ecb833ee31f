package results

import (
	"strings"
	"unicode/utf8"
)

// The proxy loads no vocabulary, so sizes are estimated. Text is split into pieces much as o200k_base splits it,
// and these prices, in hundredths of a token, were fitted to that encoding on JSON, code, logs and prose in 16 languages.
const (
	oneToken = 100

	wordPrice = 94
	// lateLetterPrice is for each letter after the sixth, and rarePairPrice for each pair that commonFollowers lacks.
	lateLetterPrice = 11
	rarePairPrice   = 78

	marksPrice = 95
	// leadingMarkPrice is for one mark before a word, with which it often merges.
	leadingMarkPrice  = 40
	repeatedMarkPrice = 9
	lateMarkPrice     = 58

	spacePrice = 125
)

// maxBytesPerToken holds for any text of some length, because no run of white space is priced as one piece beyond it.
const maxBytesPerToken = 64

// commonFollowers holds, for each letter from a to z, those that often follow it in English and in code.
// A word breaks into more tokens at the other pairs, which is what makes hashes and base64 expensive.
var commonFollowers = [26]string{
	"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "adegilmorsuy", "abcdefgijlmnpqrstvwxy", "aefilortuy", "aehilnorsu",
	"aeiorstu", "abcdefgklmnoprstvxz", "aes", "aeis", "adeilostuy", "abegijlmopsu", "acdefgiklnopstuvy", "abcdefgiklmnoprstuvw",
	"aehilmnoprstuy", "u", "acdefgiklmnorstuvy", "acehilopstuvy", "acefhilmoprstuwy", "abcdefgilmnprst", "aegi", "aehinorsw",
	"aeipt", "mnopst", "e",
}

// estimate returns about how many tokens text has. Of a long text it reads samples.
func estimate(text string) int {
	const samples, sampleSize = 256, 4 << 10
	if len(text) <= samples*sampleSize {
		_, price := measure(text, len(text)*3)
		return (price + oneToken - 1) / oneToken
	}
	var tokens int64
	for n := range samples {
		tokens += int64(estimate(text[len(text)/samples*n:][:sampleSize]))
	}
	return int(tokens * int64(len(text)) / (samples * sampleSize))
}

// fit returns the length of the longest start of text that has at most so many tokens. It ends between characters.
func fit(text string, tokens int) int {
	length, _ := measure(text, tokens)
	return length
}

func fits(text string, tokens int) bool {
	return len(text) <= max(tokens, 0)*maxBytesPerToken && fit(text, tokens) == len(text)
}

// clip shortens text to about so many tokens, with an ellipsis if it has to.
func clip(text string, tokens int) string {
	if length := fit(text, tokens); length < len(text) {
		return text[:length] + "…"
	}
	return text
}

func measure(text string, tokens int) (length, price int) {
	for length < len(text) {
		size, more := firstPiece(text[length:min(length+maxBytesPerToken, len(text))])
		if price+more > tokens*oneToken {
			break
		}
		length, price = length+size, price+more
	}
	return length, price
}

func firstPiece(text string) (length, price int) {
	switch c := text[0]; {
	case c >= utf8.RuneSelf:
		r, size := utf8.DecodeRuneInString(text)
		return size, runePrice(r)
	case isLetter(c):
		return firstWord(text)
	case isDigit(c):
		return span(text[:min(len(text), 3)], isDigit), oneToken
	case isSpace(c):
		return firstSpace(text)
	}
	return firstMarks(text)
}

// firstWord ends a word before a capital that follows a small letter.
func firstWord(text string) (length, price int) {
	length, price = 1, wordPrice
	for ; length < len(text) && isLetter(text[length]); length++ {
		previous, c := text[length-1], text[length]
		if isUpper(c) && !isUpper(previous) {
			break
		}
		if strings.IndexByte(commonFollowers[toLower(previous)-'a'], toLower(c)) < 0 {
			price += rarePairPrice
		}
		if length >= 6 {
			price += lateLetterPrice
		}
	}
	return length, price
}

// firstSpace keeps line ends apart from the indentation after them. One space joins whatever follows, except a number.
func firstSpace(text string) (length, price int) {
	length = span(text, func(c byte) bool { return c == ' ' || c == '\t' })
	length += span(text[length:], isLineEnd)
	beforeNumber := length < len(text) && isDigit(text[length]) && text[length-1] == ' '
	switch {
	case text[:length] == " " && !beforeNumber:
		return 1, 0
	case length > 1 && beforeNumber:
		return length, 2 * spacePrice
	}
	return length, spacePrice
}

func firstMarks(text string) (length, price int) {
	length, price = span(text, isMark), marksPrice
	if length == 1 && len(text) > 1 && isLetter(text[1]) {
		return 1, leadingMarkPrice
	}
	for at, changes := 1, 0; at < length; at++ {
		if text[at] == text[at-1] {
			price += repeatedMarkPrice
			continue
		}
		changes++
		if changes > 2 {
			price += lateMarkPrice
		}
	}
	return length + span(text[length:], isLineEnd), price
}

func runePrice(r rune) int {
	switch {
	case r < 0x370, r >= 0x1e00 && r < 0x1f00: // An accented letter also splits its word, and that is paid for already.
		return 15
	case r < 0x800: // Greek, Cyrillic, Hebrew, Arabic
		return 37
	case r >= 0x900 && r < 0xe80: // the scripts of India, Thai
		return 42
	case r >= 0x4e00 && r < 0xa000: // Han
		return 86
	case r >= 0x2010 && r < 0x2030, r >= 0x2500 && r < 0x2580, r >= 0x3000 && r < 0x3100, r >= 0xff00 && r < 0xff20: // kana, marks, boxes
		return 66
	case r >= 0xac00 && r < 0xd7b0: // Hangul
		return 71
	case r < 0x10000:
		return 150
	}
	return 255
}

// span returns the length of the start of text whose bytes all pass.
func span(text string, pass func(byte) bool) int {
	length := 0
	for length < len(text) && pass(text[length]) {
		length++
	}
	return length
}

func toLower(c byte) byte   { return c | ('a' - 'A') }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool  { return 'a' <= toLower(c) && toLower(c) <= 'z' }
func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }
func isSpace(c byte) bool   { return c == ' ' || c == '\t' || isLineEnd(c) }
func isMark(c byte) bool    { return c < utf8.RuneSelf && !isLetter(c) && !isDigit(c) && !isSpace(c) }
