package results

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
)

// A match is one record that holds the needle.
type match struct {
	// order is its place among the matches of all ranks.
	order int
	write writer
}

// A writer writes out a record. With roomy, it may add the lines around it.
type writer func(out *sheet, roomy bool)

// A search counts all the matches in a document, and keeps the first of each rank.
type search struct {
	needle *needle
	// tokens is the most that one match may take, and keep the most matches that one answer can reach.
	tokens, keep int
	kept         [ranks][]match
	counts       [ranks]int
	total        int
}

func (s *search) add(r rank, write writer) {
	s.counts[r]++
	s.total++
	if len(s.kept[r]) < s.keep {
		s.kept[r] = append(s.kept[r], match{s.total, write})
	}
}

// A sheet is an answer being written. It shows no line twice.
type sheet struct {
	text  []byte
	shown map[place]bool
}

func newSheet() *sheet { return &sheet{shown: map[place]bool{}} }

// A place is something that a sheet may show.
type place struct {
	part part
	// text is 0 for the result, or the offset of a string in it that is searched as text. at is an offset in that text.
	text, at int
}

type part uint8

const (
	wholeLine part = iota
	// An ancestor may be clipped, so it does not stand in for its line.
	ancestor
	textLabel
)

func (s *sheet) line(text string) {
	s.text = append(append(s.text, strings.TrimSuffix(text, "\n")...), '\n')
}

// first reports whether this is the first time that it was asked about a place.
func (s *sheet) first(p place) bool {
	seen := s.shown[p]
	s.shown[p] = true
	return !seen
}

// fewMatches is how many may have their neighbours shown.
const fewMatches = 5

// find answers with the records that hold text, best first, leaving out the first skip of them.
func (d document) find(text string, skip, tokens int) (string, error) {
	s := &search{needle: newNeedle(text), tokens: tokens, keep: skip + tokens}
	if d.isJSON() {
		s.inJSON(d)
	} else {
		s.inLines(d, 0, func() string { return "" })
	}
	if s.total == 0 {
		return fmt.Sprintf("0 matches of %s. The text is taken literally, in any case; try a shorter one.", quote(text)), nil
	}
	if skip >= s.total {
		return "", fmt.Errorf("with find, offset counts matches, and there are %d: give 0 to %d", s.total, s.total-1)
	}
	matches := slices.Concat(s.kept[:]...)[skip:]
	matches, roomy := matches[:min(len(matches), tokens)], s.total <= fewMatches
	body, shown := fill(matches, roomy, tokens)
	if roomy && shown < len(matches) {
		roomy = false
		body, shown = fill(matches, roomy, tokens)
	}
	// A first answer that cannot have them all stops after the closest kind, unless that leaves it nearly empty.
	closest := s.counts[slices.IndexFunc(s.counts[:], func(count int) bool { return count > 0 })]
	if skip == 0 && shown < s.total && closest < shown {
		_, shown = fill(matches, roomy, tokens/3)
		body, shown = fill(matches[:max(shown, closest)], roomy, tokens)
	}
	// In the document's order, each line stands under its own ancestors.
	inOrder := slices.SortedFunc(slices.Values(matches[:shown]), func(a, b match) int { return a.order - b.order })
	if ordered, count := fill(inOrder, roomy, tokens+noteTokens); count == shown {
		body = ordered
	}
	return matchesHeader(s.total, skip, shown) + body, nil
}

// fill writes as many matches as fit, and at least the start of the first.
func fill(matches []match, roomy bool, tokens int) (body string, shown int) {
	out, used := newSheet(), 0
	for at, m := range matches {
		start := len(out.text)
		m.write(out, roomy)
		used += estimate(string(out.text[start:]))
		if used > tokens && at == 0 {
			return clip(string(out.text), tokens), 1
		} else if used > tokens {
			return string(out.text[:start]), at
		}
	}
	return string(out.text), len(matches)
}

func matchesHeader(total, skip, shown int) string {
	count := plain.Number(total) + " matches"
	switch {
	case total == 1:
		return "1 match.\n"
	case shown == total:
		return count + ".\n"
	case skip+shown == total:
		return fmt.Sprintf("%s; these are the last %d.\n", count, shown)
	}
	return fmt.Sprintf("%s; %d shown, the closest before the others. For more, repeat with offset=%d\n", count, shown, skip+shown)
}

// quote makes the model's own words safe to repeat in one short line.
func quote(text string) string { return fmt.Sprintf("%q", clip(text, 30)) }
