package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/prompt"
)

// mostContextFiles is how many guides, rules and memories have a row of their own.
const mostContextFiles = 8

// A contextView is one client's prompt, with what it is held to.
type contextView struct {
	*analyze.Context
	window int
	budget *int
	// alone is true when the client has no table of servers.
	alone bool
}

func auditedContext(r *analyze.Report, client *analyze.Client) contextView {
	return contextView{client.Context, r.Window, r.ContextBudget, !hasServers(client)}
}

func checkedContext(r *analyze.CheckResult, client *analyze.CheckClient) contextView {
	return contextView{client.Context, r.Window, r.ContextBudget, len(client.Servers) == 0}
}

// shown is false when a prompt holds only servers and has no budget, so that the servers' table says it all.
func (v contextView) shown() bool {
	return v.Context != nil && (v.alone || v.budget != nil || slices.ContainsFunc(v.Items, func(item analyze.ContextItem) bool {
		return item.Kind != string(prompt.Server)
	}))
}

// cells has a row for each of the heaviest files, and one for the rest of each kind. With all, each item has its own.
func (v contextView) cells(all bool) (headings []string, rows [][]string) {
	var groups [][]analyze.ContextItem
	groupOf, files := map[string]int{}, 0
	for _, item := range v.Items {
		kind := prompt.Kind(item.Kind)
		isFile := kind != prompt.Server && !kind.Listed()
		if isFile {
			files++
		}
		at, grouped := groupOf[item.Kind]
		switch {
		case all || (isFile && files <= mostContextFiles):
			groups = append(groups, []analyze.ContextItem{item})
		case grouped:
			groups[at] = append(groups[at], item)
		default:
			groupOf[item.Kind], groups = len(groups), append(groups, []analyze.ContextItem{item})
		}
	}
	sum := func(group []analyze.ContextItem) (tokens int) {
		for _, item := range group {
			tokens += item.Tokens
		}
		return tokens
	}
	slices.SortStableFunc(groups, func(a, b []analyze.ContextItem) int { return sum(b) - sum(a) })
	for _, group := range groups {
		name, note := plain.Line(group[0].Name), plain.ShortLine(group[0].Note, 32)
		if len(group) > 1 {
			name, note = plain.Count(len(group), group[0].Kind), sharedNote(group)
			if slices.ContainsFunc(groups, func(other []analyze.ContextItem) bool { return len(other) == 1 && other[0].Kind == group[0].Kind }) {
				name = plain.Count(len(group), "other "+group[0].Kind)
			}
		}
		rows = append(rows, []string{name, group[0].Kind, plain.Number(sum(group)), share(sum(group), v.window), note})
	}
	return []string{"In every prompt", "Kind", "Tokens:", "Share:", ""}, rows
}

// sharedNote returns the note that all items have, or else how many have lost their description.
func sharedNote(group []analyze.ContextItem) string {
	notes := map[string]int{}
	for _, item := range group {
		notes[item.Note]++
	}
	switch {
	case len(notes) == 1:
		return plain.ShortLine(group[0].Note, 32)
	case notes[prompt.DescriptionDropped] > 0:
		return plain.Number(notes[prompt.DescriptionDropped]) + " without a description"
	}
	return ""
}

func (v contextView) total() string {
	about := atLeast(v.Complete)
	if v.Complete && v.Estimate {
		about = "an estimated "
	}
	total := fmt.Sprintf("Every prompt: %s%s, %s of the window", about, plain.Count(v.Tokens, "token"), share(v.Tokens, v.window))
	if v.budget != nil {
		total += "; " + strings.Replace(standing(v.Tokens, *v.budget, v.Complete), "budget", "context budget", 1)
	}
	if v.Replaced > 0 {
		total += fmt.Sprintf(". That is after taking off %s for the client's own skills or agents that yours replace", plain.Number(v.Replaced))
	}
	return total + "."
}

func (s Screen) context(v contextView, all bool) error {
	if !v.shown() {
		return nil
	}
	if len(v.Items) > 0 {
		if err := s.grid(v.cells(all)); err != nil {
			return err
		}
	}
	s.paragraph("", v.total())
	fmt.Fprintln(s)
	return nil
}

func markdownContext(out io.Writer, v contextView, all bool) {
	if !v.shown() {
		return
	}
	fmt.Fprintf(out, "%s\n\n", v.total())
	headings, rows := v.cells(all)
	for _, row := range rows {
		row[0], row[4] = markdownText(row[0]), markdownText(row[4])
	}
	if len(rows) > 0 {
		markdownTable(out, headings, rows)
	}
}

// hasServers is false for a client that is listed only for its guides, skills or agents.
func hasServers(client *analyze.Client) bool { return len(client.Servers) > 0 || !client.Complete }

func fileChangeLine(change analyze.FileChange) string {
	return fmt.Sprintf("%s %s in %s: %s", plain.Line(change.File), change.Change, analyze.ClientTitle(change.Client), movement(change.Before, change.After))
}

func markdownFileChanges(out io.Writer, changes []analyze.FileChange) {
	var rows [][]string
	for _, change := range changes {
		rows = append(rows, []string{
			markdownText(change.File), markdownText(analyze.ClientTitle(change.Client)), string(change.Change),
			plain.Number(change.Before), plain.Number(change.After), signed(change.After - change.Before),
		})
	}
	if len(rows) > 0 {
		shortTable(out, []string{"File", "Client", "Change", "Before:", "After:", "Tokens:"}, rows)
	}
}
