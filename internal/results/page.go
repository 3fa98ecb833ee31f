package results

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A boundary is a place between two records. Those between larger records are less deep.
type boundary struct{ at, depth int }

// boundaries yields those of text, which begins at the document's start or at a boundary.
func (l layout) boundaries(text string) iter.Seq[boundary] {
	if l.isJSON() {
		return jsonBoundaries(text)
	}
	return func(yield func(boundary) bool) {
		afterBlank := false
		for at, row := range l.rows(text) {
			depth := 3*indentOf(row) + 1
			switch {
			case l.kind == table:
				depth = 0
			case isBlank(row):
				afterBlank = true
				continue
			case closes(row):
				depth++
			case afterBlank:
				depth--
			}
			afterBlank = false
			if at > 0 && !yield(boundary{at, depth}) {
				return
			}
		}
	}
}

// jsonBoundaries are after line ends and commas. A line's end also ends a string, so the prose around JSON does no harm.
func jsonBoundaries(text string) iter.Seq[boundary] {
	return func(yield func(boundary) bool) {
		depth, quoted := 0, false
		for at := 0; at < len(text)-1; at++ {
			c := text[at]
			switch {
			case c == '\n':
				quoted = false
			case c == '"':
				quoted = !quoted
			case quoted && c == '\\':
				at++
			case quoted:
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			}
			ends := c == '\n' || (c == ',' && !quoted && !isLineEnd(text[at+1]))
			if ends && !yield(boundary{at + 1, depth}) {
				return
			}
		}
	}
}

// windowSize is how many bytes from a page's start pageEnd may look at.
func windowSize(tokens int) int { return (2*tokens + 4) * maxBytesPerToken }

// pageEnd returns where the page that starts at start ends. text is as for boundaries.
// A page ends between the largest records that it can, and inside a record only if that is too large for any page.
func (l layout) pageEnd(text string, start, tokens int) int {
	end := start + fit(text[start:], tokens)
	if end == len(text) {
		return end
	}
	horizon := end + fit(text[end:], tokens)
	var inside, beyond []boundary
	for b := range l.boundaries(text) {
		if b.at > horizon {
			break
		}
		if b.at > end {
			beyond = append(beyond, b)
		} else if b.at > start {
			inside = append(inside, b)
		}
	}
	from := start
	for level := 0; len(inside) > 0; level++ {
		best := 0
		for at, b := range inside {
			if b.depth <= inside[best].depth {
				best = at
			}
		}
		cut := inside[best]
		reach := cut.at + fit(text[cut.at:], tokens)
		if level == maxDepth || reach == len(text) || endsBy(beyond, cut.depth, reach) {
			return cut.at
		}
		from, inside = cut.at, inside[best+1:]
	}
	if from == end && end > start {
		return end
	}
	return from + breakWithin(text[from:], end-from)
}

// endsBy reports whether a record of this depth ends at or before reach.
func endsBy(boundaries []boundary, depth, reach int) bool {
	for _, b := range boundaries {
		if b.depth <= depth {
			return b.at <= reach
		}
	}
	return false
}

// breakWithin returns where to cut a line that is too long, at or shortly before end. It is never 0.
func breakWithin(line string, end int) int {
	for _, separator := range []string{"\n", `\n`, "。", ". ", "><", ";", " ", ","} {
		if at := strings.LastIndex(line[:end], separator); at > end/2 {
			return at + len(strings.TrimSuffix(separator, "<"))
		}
	}
	_, size := utf8.DecodeRuneInString(line)
	return max(end, size)
}

// runeStart moves an offset that is inside a character back to its start.
func runeStart(text string, at int) int {
	for start := at; start >= 0 && start > at-utf8.UTFMax && start < len(text); start-- {
		if utf8.RuneStart(text[start]) {
			if _, size := utf8.DecodeRuneInString(text[start:]); start+size > at {
				return start
			}
			break
		}
	}
	return at
}
