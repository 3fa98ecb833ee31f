package results

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// contextTokens is the most that is shown of an ancestor or a neighbour.
	contextTokens = 40
	// smallRecord is the size up to which a paragraph or a node's parent is shown whole, and excerptTokens
	// how much is shown around each match in a line that is too long.
	smallRecord   = 120
	excerptTokens = 100
)

// A line links to what it stands under, so that a match can keep its ancestors while the search goes on.
type line struct {
	at   int
	text string
	// above is the nearest line that is indented less, or the heading before it.
	above *line
	level int
}

type lineSearch struct {
	*search
	document
	// id tells this text's places from those of others in the answer, and label says which text it is, if not the result.
	id    int
	label func() string
}

// The surroundings of a line are what a match needs to be understood.
type surroundings struct {
	parent, heading *line
	// header is that of the table that the line is in.
	header line
	// paragraph is where the lines after the last blank one begin.
	paragraph int
}

func (s *search) inLines(d document, id int, label func() string) {
	l := lineSearch{s, d, id, label}
	folded := fold(d.text)
	var within surroundings
	previous := ""
	for at, text := range d.rows(d.text) {
		within.follow(d, at, text, previous)
		previous = text
		if hit, r := s.needle.inFolded(text, folded[at:at+len(text)]); hit >= 0 {
			l.addLine(line{at: at, text: text}, folded[at:at+len(text)], r, within)
		}
		if d.kind == plainText && !isBlank(text) {
			within.enter(d.text, at, text)
		}
	}
}

// follow brings the surroundings to a line.
func (c *surroundings) follow(d document, at int, text, previous string) {
	if isBlank(previous) {
		c.paragraph = at
	}
	switch {
	case d.kind == table && at == d.end:
		c.header = line{at: d.start, text: d.text[d.start:d.end]}
	case d.kind == table:
	case isRule(text) && strings.Contains(previous, "|"):
		c.header = line{at: at - len(previous), text: previous}
	case !strings.Contains(text, "|"):
		c.header = line{}
	}
	for c.parent != nil && !isBlank(text) && indentOf(text) <= c.parent.level {
		c.parent = c.parent.above
	}
	for level := headingLevel(text); level > 0 && c.heading != nil && c.heading.level >= level; {
		c.heading = c.heading.above
	}
}

// enter makes a line the heading or the parent of those after it, if it is one.
func (c *surroundings) enter(whole string, at int, text string) {
	if level := headingLevel(text); level > 0 {
		c.heading = &line{at, text, c.heading, level}
	}
	if next := whole[at+len(text):]; indentOf(next[span(next, isLineEnd):]) > indentOf(text) {
		c.parent = &line{at, text, c.parent, indentOf(text)}
	}
}

func (l lineSearch) addLine(found line, folded string, r rank, within surroundings) {
	if r == asValue && headingLevel(found.text) > 0 {
		r = asTitle
	}
	if fits(found.text, l.tokens*3/4) {
		l.add(r, func(out *sheet, roomy bool) { l.write(out, found, within, roomy) })
		return
	}
	// A line that is too long has one match for each excerpt.
	tokens := min(excerptTokens, l.tokens/2)
	for hit, r := range l.needle.all(found.text, folded) {
		l.add(r, func(out *sheet, _ bool) {
			start, _ := around(found.text, hit, tokens)
			l.writeContext(out, found.at+start, within)
			out.line(excerpt(found.text, hit, tokens))
		})
	}
}

func (l lineSearch) write(out *sheet, found line, within surroundings, roomy bool) {
	start, end := l.record(found, within, roomy)
	if out.shown[place{wholeLine, l.id, found.at}] && out.shown[place{wholeLine, l.id, end - len(lastLine(l.text[:end]))}] {
		return
	}
	recordStart, recordEnd := start, end
	if roomy && l.kind == plainText && within.header.text == "" && end-start == len(found.text) {
		for range 2 {
			if before := lastLine(l.text[:start]); fits(l.text[start-len(before):recordStart], contextTokens) {
				start -= len(before)
			}
			if after := firstLine(l.text[end:]); fits(l.text[recordEnd:end+len(after)], 2*contextTokens) {
				end += len(after)
			}
		}
	}
	l.writeContext(out, start, within)
	for at, text := range l.rows(l.text[start:end]) {
		if out.first(place{wholeLine, l.id, start + at}) {
			out.line(text)
		}
	}
}

// record returns the lines that belong with one: its node, its row or item, or its paragraph; with roomy, also a small parent.
func (l lineSearch) record(found line, within surroundings, roomy bool) (start, end int) {
	start, end = found.at, found.at+len(found.text)
	if l.kind == table || within.header.text != "" {
		return start, end
	}
	most := l.tokens / 2
	if nodeEnd, ok := l.nodeEnd(found, most); ok {
		end = nodeEnd
	}
	inItem := isItem(found.text)
	for parent := within.parent; parent != nil; parent = parent.above {
		tokens := 0
		if roomy {
			tokens = min(smallRecord, most)
		}
		if role(parent.text) == "row" || (!inItem && isItem(parent.text)) {
			tokens, inItem = most, true
		}
		parentEnd, ok := l.nodeEnd(*parent, tokens)
		if ok {
			start, end = parent.at, parentEnd
		} else if !fits(l.text[parent.at:end], most) {
			break
		}
	}
	rest := l.text[end:min(len(l.text), end+smallRecord*maxBytesPerToken)]
	paragraphEnd := end
	for _, text := range l.rows(rest) {
		if isBlank(text) {
			break
		}
		paragraphEnd += len(text)
	}
	if within.paragraph <= start && within.parent == nil && fits(l.text[within.paragraph:paragraphEnd], min(2*smallRecord, most)) {
		return within.paragraph, paragraphEnd
	}
	return start, end
}

// isItem reports whether a line begins an item of a list in YAML, or in JSON that was cut off.
func isItem(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "- ") || text == "{"
}

// nodeEnd returns where the lines that are indented under one end, if they all fit.
func (l lineSearch) nodeEnd(head line, tokens int) (end int, ok bool) {
	from := head.at + len(head.text)
	end, reach := from, head.at+fit(l.text[head.at:], tokens)
	for at, text := range l.rows(l.text[from:]) {
		if isBlank(text) && from+at <= reach {
			continue
		}
		inside := indentOf(text) > indentOf(head.text)
		if inside || (closes(text) && end > from && indentOf(text) == indentOf(head.text)) {
			end = from + at + len(text)
		}
		if !inside || end > reach {
			break
		}
	}
	return end, end <= reach
}

// writeContext writes what comes before the lines from start: the header, the heading, the ancestors and the offset.
func (l lineSearch) writeContext(out *sheet, start int, within surroundings) {
	if label := l.label(); label != "" && out.first(place{textLabel, l.id, 0}) {
		out.line(label)
	}
	var above []*line
	room := l.tokens / 4
	for parent := within.parent; parent != nil && room > 0; parent = parent.above {
		if parent.at < start && strings.ContainsFunc(parent.text, isWordRune) {
			above, room = append(above, parent), room-estimate(clip(parent.text, contextTokens))
		}
	}
	if within.heading != nil && within.heading.at < start {
		above = append(above, within.heading)
	}
	slices.SortFunc(above, func(a, b *line) int { return a.at - b.at })
	for _, upper := range slices.Compact(above) {
		if !out.shown[place{wholeLine, l.id, upper.at}] && out.first(place{ancestor, l.id, upper.at}) {
			out.line(clip(upper.text, contextTokens))
		}
	}
	switch {
	case within.header.text != "":
		if out.first(place{wholeLine, l.id, within.header.at}) {
			out.line(clip(within.header.text, l.tokens/3))
		}
	case l.id == 0 && !out.shown[place{wholeLine, l.id, start - len(lastLine(l.text[:start]))}]:
		out.line(fmt.Sprintf("[offset %d]", start))
	case l.id != 0:
		out.line("…")
	}
}
