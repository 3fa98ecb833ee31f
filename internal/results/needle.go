package results

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcpbudget/internal/jsondoc"
)

// A rank says how well a match fits. Lower is better.
type rank int

const (
	// asTitle is a whole value on a heading's line, and asValue a whole string, cell or line.
	asTitle rank = iota
	asValue
	asWord
	asPart
	inOtherCase
	ranks
)

// A needle is the text that find looks for, in any case.
type needle struct {
	// spellings are the ways in which JSON may write it, and folded holds the same in small letters.
	spellings, folded []string
}

func newNeedle(text string) *needle {
	quoted := jsondoc.String(text)
	escaped := quoted[1 : len(quoted)-1]
	spellings := []string{
		escaped, strings.ReplaceAll(escaped, "/", `\/`),
		escapeRunes(escaped, func(r rune) bool { return strings.ContainsRune("<>&", r) }),
	}
	for _, spelling := range spellings {
		spellings = append(spellings, escapeRunes(spelling, func(r rune) bool { return r >= utf8.RuneSelf }))
	}
	// A preview shows members without the space that the result may have.
	tight := strings.ReplaceAll(text, `": `, `":`)
	spellings = append(spellings, text, tight, strings.ReplaceAll(tight, `":`, `": `))
	slices.Sort(spellings)
	n := &needle{spellings: slices.Compact(spellings)}
	for _, spelling := range n.spellings {
		n.folded = append(n.folded, fold(spelling))
	}
	return n
}

func escapeRunes(text string, escapes func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		if !escapes(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// fold returns text in small letters, with every character at the offset that it had. That goes for JSON's \u escapes too.
func fold(text string) string {
	out := []byte(text)
	for at := 0; at < len(out); at++ {
		if c := out[at]; isUpper(c) {
			out[at] = toLower(c)
		} else if c == '\\' && len(text)-at >= len(`\u0000`) && text[at+1] == 'u' {
			if code, err := strconv.ParseUint(text[at+2:at+6], 16, 16); err == nil && unicode.IsUpper(rune(code)) {
				copy(out[at+2:at+6], fmt.Sprintf("%04x", unicode.ToLower(rune(code))))
			}
		} else if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(out[at:])
			if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == size {
				utf8.EncodeRune(out[at:], small)
			}
			at += size - 1
		}
	}
	return jsondoc.Shared(out)
}

// in returns the offset of the best match in text, or -1 if there is none, or no needle.
func (n *needle) in(text string) int {
	if n == nil {
		return -1
	}
	at, _ := n.inFolded(text, fold(text))
	return at
}

// inFolded is in for a caller that has folded the text already. It also returns the rank, which is ranks for no match.
func (n *needle) inFolded(text, folded string) (at int, best rank) {
	at, best = -1, ranks
	for hit, r := range n.all(text, folded) {
		if r < best {
			at, best = hit, r
		}
		if best == asValue {
			break
		}
	}
	return at, best
}

// all yields the offset and rank of each match.
func (n *needle) all(text, folded string) iter.Seq2[int, rank] {
	return func(yield func(int, rank) bool) {
		for i, spelling := range n.folded {
			for at := 0; ; at += len(spelling) {
				skipped := strings.Index(folded[at:], spelling)
				if skipped < 0 {
					break
				}
				at += skipped
				if !yield(at, rankOf(text, at, n.spellings[i])) {
					return
				}
			}
		}
	}
}

func rankOf(text string, at int, spelling string) rank {
	const near = 100
	end := at + len(spelling)
	before, after := text[max(at-near, 0):at], text[end:min(end+near, len(text))]
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case text[at:end] != spelling:
		return inOtherCase
	case isWordRune(last) || isWordRune(next):
		return asPart
	}
	before, after = strings.TrimRight(before, " "), strings.TrimLeft(after, " ")
	opens := before == "" || strings.IndexByte("\"|,;:#\t\n", before[len(before)-1]) >= 0
	if opens && (after == "" || strings.IndexByte("\"|,;}\t\r\n", after[0]) >= 0) {
		return asValue
	}
	return asWord
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// excerpt returns about so many tokens of text around an offset, with an ellipsis where it is cut.
func excerpt(text string, at, tokens int) string {
	start, end := around(text, at, tokens)
	shown := text[start:end]
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}

func around(text string, at, tokens int) (start, end int) {
	start = runeStart(text, max(at-tokens*3/2, 0))
	for !fits(text[start:at], tokens/2) && start < at {
		start = runeStart(text, min((start+at)/2+utf8.UTFMax, at))
	}
	if space := strings.IndexByte(text[start:at], ' '); start > 0 && space >= 0 && space < 16 {
		start += space + 1
	}
	return start, start + fit(text[start:], tokens)
}
