package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
	"mcpbudget/rewrite"
)

// planTable writes a plan for a terminal. The diff comes first, so that the screen ends on the outcome.
func planTable(s Screen, p *rewrite.Plan) error {
	if p.Warning != "" {
		s.warning(p.Warning, "table")
	}
	for _, change := range p.Changes {
		s.diff(change)
		fmt.Fprintln(s)
	}
	said := saidOnce{}
	for _, client := range p.Clients {
		fmt.Fprintln(s, s.paint(bold, client.Title))
		if err := s.grid(planCells(client, plain.Line)); err != nil {
			return err
		}
		fmt.Fprintln(s)
		s.notes(planNotes(client, said))
	}
	s.notes(p.Notes)
	for _, problem := range p.Problems {
		s.paragraph("Error: ", place(problem.File, problem.Line)+": "+problem.Message)
	}
	for _, line := range planVerdict(p) {
		s.paragraph("", line)
		fmt.Fprintln(s)
	}
	s.paragraph("", planOutcome(p))
	if len(p.Next) > 0 {
		fmt.Fprintln(s, s.paint(bold, nextHeading(p)))
	}
	for _, step := range p.Next {
		s.paragraph("- ", step)
	}
	return nil
}

// planMarkdown writes a plan for a pull request.
func planMarkdown(out io.Writer, p *rewrite.Plan) {
	list := func(items []string) {
		for _, item := range items {
			fmt.Fprintf(out, "- %s\n", markdownText(item))
		}
		if len(items) > 0 {
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintf(out, "## mcpbudget %s\n\n", p.Command)
	if p.Warning != "" {
		fmt.Fprintf(out, "%s\n\n", markdownFix(p.Warning))
	}
	fmt.Fprintf(out, "%s\n\n", markdownText(planOutcome(p)))
	for _, problem := range p.Problems {
		fmt.Fprintf(out, "**Error:** %s\n\n", markdownText(place(problem.File, problem.Line)+": "+problem.Message))
	}
	list(planVerdict(p))
	said := saidOnce{}
	for _, client := range p.Clients {
		fmt.Fprintf(out, "### %s\n\n", client.Title)
		headings, rows := planCells(client, markdownText)
		markdownTable(out, headings, rows)
		list(planNotes(client, said))
	}
	list(p.Notes)
	for _, change := range p.Changes {
		// No line of a diff starts with a backtick, but one may hold a run of them after its sign.
		fence := "```"
		for strings.Contains(change.Diff, fence) {
			fence += "`"
		}
		fmt.Fprintf(out, "%sdiff\n%s\n%s\n\n", fence, strings.Join(diffLines(change), "\n"), fence)
	}
	if len(p.Next) > 0 {
		fmt.Fprintf(out, "%s\n\n", nextHeading(p))
		list(p.Next)
	}
}

func diffLines(change *rewrite.Change) []string {
	lines := strings.Split(strings.TrimSuffix(change.Diff, "\n"), "\n")
	for at := range 2 {
		lines[at] = strings.Replace(lines[at], plain.Line(change.Path), shortPath(change.Path), 1)
	}
	return lines
}

func (s Screen) diff(change *rewrite.Change) {
	looks := map[byte]style{'-': red, '+': green, '@': faint}
	for at, line := range diffLines(change) {
		if at < 2 {
			fmt.Fprintln(s, s.paint(bold, line))
			continue
		}
		for _, part := range foldDiffLine(line, s.Width) {
			fmt.Fprintln(s, s.paint(looks[line[0]], part))
		}
	}
}

// foldDiffLine breaks a line that is too wide after its commas, repeating its sign.
func foldDiffLine(line string, width int) []string {
	lines := []string{""}
	for part := range strings.SplitAfterSeq(line, ", ") {
		last := &lines[len(lines)-1]
		if *last == "" || line[0] == '@' || runewidth.StringWidth(strings.TrimRight(*last+part, " ")) <= width {
			*last += part
		} else {
			*last = strings.TrimRight(*last, " ")
			lines = append(lines, line[:1]+"      "+part)
		}
	}
	return lines
}

func planCells(client *rewrite.Client, escape func(string) string) (headings []string, rows [][]string) {
	headings = []string{"Server", "Scope", "Action", "Mode"}
	if client.Before != nil {
		headings = append(headings, "Loaded:", "After:")
		if client.Before.Deferred != nil {
			headings = append(headings, "Defer:", "After:")
		}
	}
	for _, server := range client.Servers {
		row := []string{escape(server.Name), string(server.Scope), string(server.Action), string(server.Mode), "-", "-", "-", "-"}
		for at, figures := range []*analyze.Figures{server.Before, server.After} {
			if figures != nil {
				row[4+at], row[6+at] = plain.Number(figures.Loaded), deferred(*figures)
			}
		}
		rows = append(rows, row[:len(headings)])
	}
	return headings, rows
}

// planNotes gives each reason once, with the servers that it holds for, and then the pins.
func planNotes(client *rewrite.Client, said saidOnce) []string {
	namesakes := map[string]int{}
	for _, server := range client.Servers {
		namesakes[server.Name]++
	}
	var grouped byReason
	for _, server := range client.Servers {
		name := server.Name
		if namesakes[name] > 1 {
			name += " (" + place(server.File, server.Line) + ")"
		}
		if said.first(server.File, server.Name+": "+server.Reason) {
			grouped.add(server.Reason, name)
		}
	}
	var notes []string
	for _, reason := range grouped.reasons {
		notes = append(notes, strings.Join(grouped.names[reason], ", ")+": "+reason)
	}
	for _, server := range client.Servers {
		var tools []analyze.Tool
		for _, pin := range server.Pinned {
			tools = append(tools, analyze.Tool{Name: pin.Tool, Pinned: pin.Reason})
		}
		pins := toolNotes(plain.Line(server.Name)+" pins", tools, func(tool analyze.Tool) string { return tool.Pinned })
		notes = append(notes, said.unsaid(server.File, pins...)...)
	}
	return notes
}

func planOutcome(p *rewrite.Plan) string {
	written := len(slices.DeleteFunc(slices.Clone(p.Changes), func(change *rewrite.Change) bool { return !change.Written }))
	files := plain.Count(len(p.Changes), "file")
	switch {
	case len(p.Changes) == 0:
		return "Nothing to change."
	case p.Refusal != "":
		return "This plan cannot be applied: " + p.Refusal + "."
	case !p.Applied:
		return "Dry run: nothing was written. Add --apply to change " + files + "."
	case written < len(p.Changes):
		files = plain.Number(written) + " of " + files
	}
	if p.Backups == "" {
		return "Changed " + files + "."
	}
	return "Changed " + files + ". Backups are in " + shortPath(p.Backups) + "."
}

func nextHeading(p *rewrite.Plan) string {
	if p.Applied {
		return "Next:"
	}
	return "When you apply it:"
}
