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

// showsContext is false when a prompt holds only servers and has no budget, so that the servers' table says it all.
func showsContext(context *analyze.Context, budget *int) bool {
	return context != nil && (budget != nil || slices.ContainsFunc(context.Items, func(item analyze.ContextItem) bool {
		return item.Kind != string(prompt.Server)
	}))
}

// contextCells has a row for each of the heaviest files, and one for the rest of each kind. With all, each item has its own.
func contextCells(context *analyze.Context, window int, all bool) (headings []string, rows [][]string) {
	var groups [][]analyze.ContextItem
	groupOf, files := map[string]int{}, 0
	for _, item := range context.Items {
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
		}
		rows = append(rows, []string{name, group[0].Kind, plain.Number(sum(group)), share(sum(group), window), note})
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

func contextTotal(context *analyze.Context, window int, budget *int) string {
	about := atLeast(context.Complete)
	if context.Complete && context.Estimate {
		about = "an estimated "
	}
	total := fmt.Sprintf("Every prompt: %s%s, %s of the window", about, plain.Count(context.Tokens, "token"), share(context.Tokens, window))
	if budget != nil {
		total += "; " + strings.Replace(standing(context.Tokens, *budget, context.Complete), "budget", "context budget", 1)
	}
	return total + "."
}

func (s Screen) context(context *analyze.Context, window int, budget *int, all bool) error {
	if !showsContext(context, budget) {
		return nil
	}
	if len(context.Items) > 0 {
		if err := s.grid(contextCells(context, window, all)); err != nil {
			return err
		}
	}
	s.paragraph("", contextTotal(context, window, budget))
	fmt.Fprintln(s)
	return nil
}

func markdownContext(out io.Writer, context *analyze.Context, window int, budget *int, all bool) {
	if !showsContext(context, budget) {
		return
	}
	fmt.Fprintf(out, "%s\n\n", contextTotal(context, window, budget))
	headings, rows := contextCells(context, window, all)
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
