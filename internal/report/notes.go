package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// byReason groups names by a reason. The reasons keep the order in which they first came.
type byReason struct {
	reasons []string
	names   map[string][]string
}

func (g *byReason) add(reason, name string) {
	if g.names == nil {
		g.names = map[string][]string{}
	}
	if g.names[reason] == nil {
		g.reasons = append(g.reasons, reason)
	}
	g.names[reason] = append(g.names[reason], plain.Line(name))
}

// saidOnce keeps a note about an entry from being repeated for each client that reads its file.
type saidOnce map[[2]string]bool

func (s saidOnce) first(file, note string) bool {
	repeated := s[[2]string{file, note}]
	s[[2]string{file, note}] = true
	return !repeated
}

func (s saidOnce) unsaid(file string, notes ...string) []string {
	return slices.DeleteFunc(notes, func(note string) bool { return !s.first(file, note) })
}

// toolNotes writes one note for each distinct reason.
func toolNotes(lead string, tools []analyze.Tool, reasonOf func(analyze.Tool) string) []string {
	const mostNamed = 6
	var grouped byReason
	for _, tool := range tools {
		if reason := reasonOf(tool); reason != "" {
			grouped.add(reason, tool.Name)
		}
	}
	var notes []string
	for _, reason := range grouped.reasons {
		names := grouped.names[reason]
		which := strings.Join(names, ", ")
		if len(names) > mostNamed {
			which = plain.Count(len(names), "tool")
		}
		notes = append(notes, fmt.Sprintf("%s %s: %s", lead, which, reason))
	}
	return notes
}

func (s Screen) notes(notes []string) {
	for _, note := range notes {
		s.paragraph("- ", note)
	}
	if len(notes) > 0 {
		fmt.Fprintln(s)
	}
}
