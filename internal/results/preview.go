package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
)

// describe says in a few words what a document is.
func (d document) describe() string {
	switch {
	case d.kind == manyValues:
		count := 0
		for range containers(d.text[d.start:d.end]) {
			count++
		}
		return plain.Count(count, "JSON value") + " (an array to path)"
	case d.kind == oneValue && isArray(d.text[d.start:]):
		return "a JSON array of " + plain.Count(countChildren(d.value()), "item")
	case d.kind == oneValue:
		return "a JSON object"
	case d.kind == table:
		count := 0
		for _, row := range d.rows(d.text[d.end:]) {
			if !isBlank(row) && !isRule(row) && (d.delimiter == 0 || strings.IndexByte(row, d.delimiter) >= 0) {
				count++
			}
		}
		return "a table of " + plain.Count(count, "row")
	}
	return plain.Count(strings.Count(strings.TrimSuffix(d.text, "\n"), "\n")+1, "line") + " of text"
}

// preview shows a document in about so many tokens. An ellipsis stands wherever something is left out.
func (d document) preview(tokens int) string {
	switch {
	case d.isJSON():
		before, after := clip(d.text[:d.start], tokens/5), clip(strings.TrimRight(d.text[d.end:], " \r\n"), tokens/5)
		return before + abridge(d.value(), tokens-estimate(before+after), nil) + after
	case d.kind == table:
		return d.opening(max(tokens*2/3, min(estimate(d.text[:d.end])+contextTokens, tokens))) + "…"
	}
	opening := d.opening(tokens * 2 / 5)
	if outline := d.outline(len(opening), tokens-estimate(opening)); outline != "" {
		return opening + "… Outline of the rest:\n" + outline
	}
	// The end of a log or of a command's output often matters most.
	ending := d.ending(tokens / 4)
	return d.opening(tokens-estimate(ending)) + "…\n" + ending
}

// opening returns the first whole rows, and the start of the next if they are too little to go by.
func (d document) opening(tokens int) string {
	reach, end := fit(d.text, tokens), 0
	for at, row := range d.rows(d.text) {
		if at+len(row) > reach {
			break
		}
		end = at + len(row)
	}
	if end < reach/3 {
		end = breakWithin(d.text, reach)
	}
	return d.text[:end]
}

func (d document) ending(tokens int) string {
	start := len(d.text)
	for {
		before := start - len(lastLine(d.text[:start]))
		tokens -= estimate(d.text[before:start])
		if before == start || tokens < 0 {
			return d.text[start:]
		}
		start = before
	}
}

// The levels of an outline after those of headings.
const (
	controlLevel = 3
	nodeLevel    = 10
	outlineDepth = nodeLevel + 40
)

// outlineLevel ranks headings first, a page's controls among them, and then the nodes that have lines under them.
// It is 0 for a line that has no place in an outline.
func outlineLevel(text, next string) int {
	switch level := headingLevel(text); {
	case level > 0:
		return min(level, nodeLevel-1)
	case slices.Contains([]string{"button", "textbox", "searchbox", "combobox", "checkbox", "dialog", "alert", "tab"}, role(text)):
		return controlLevel
	case indentOf(next) > indentOf(text) && strings.ContainsFunc(text, isWordRune):
		return min(nodeLevel+indentOf(text), outlineDepth-1)
	}
	return 0
}

// outline returns the most telling lines from an offset on, in their order, or "" if the text has no structure.
func (d document) outline(from, tokens int) string {
	var levels [outlineDepth][]line
	total, named := 0, map[string]bool{}
	for at, text := range d.rows(d.text[from:]) {
		level := outlineLevel(text, d.text[from+at+len(text):])
		if level == 0 {
			continue
		}
		total++
		// A button that every row has is shown once.
		name, _, _ := strings.Cut(text, " [ref=")
		if len(levels[level]) < tokens && !named[name] {
			levels[level], named[name] = append(levels[level], line{at: at, text: text}), true
		}
	}
	if total < 3 {
		return ""
	}
	var chosen []line
	room := tokens - 2*noteTokens
	for _, l := range slices.Concat(levels[:]...) {
		l.text = clip(strings.TrimRight(l.text, "\r\n"), contextTokens)
		room -= estimate(l.text + "\n")
		if room < 0 {
			break
		}
		chosen = append(chosen, l)
	}
	slices.SortFunc(chosen, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	for _, l := range chosen {
		out.WriteString(l.text + "\n")
	}
	if total > len(chosen) {
		fmt.Fprintf(&out, "… and %s more headings and branches", plain.Number(total-len(chosen)))
	}
	return out.String()
}
