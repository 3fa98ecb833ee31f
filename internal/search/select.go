package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
)

const (
	// selectionBytes keeps full schemas under the 25,000 tokens at which Claude Code cuts a result.
	selectionBytes = 64 << 10
	mostSelected   = 50
)

// selection answers select:a,b with whole descriptions and schemas.
func (x *Index) selection(list string, within *server) Answer {
	hits, notes := x.selected(list, within)
	if len(hits) == 0 {
		answer := x.miss(cmp.Or(strings.Join(notes, "\n# "), "select: takes tool names, as in select:a,b."), within)
		answer.Unknown = len(notes) > 0
		return answer
	}
	var text strings.Builder
	for i, tool := range hits {
		full := fullDefinition(tool.Tool, x.origin(tool))
		if text.Len()+len(full) > selectionBytes {
			notes = append(notes, "No room for "+plain.Count(len(hits)-i, "more tool")+", from "+quote(tool.Call)+" on: select them separately.")
			hits = hits[:i]
			break
		}
		text.WriteString(full)
	}
	for _, note := range notes {
		text.WriteString("# " + note + "\n")
	}
	return answer(text.String(), hits, len(hits))
}

// selected returns the tools that a list names, and a sentence for each name that it could not use.
func (x *Index) selected(list string, within *server) (hits []*entry, notes []string) {
	names := x.splitNames(list)
	if len(names) > mostSelected {
		names, notes = names[:mostSelected], []string{fmt.Sprintf("Only the first %d names were read.", mostSelected)}
	}
	for _, name := range names {
		tools := x.toolsNamed(name, within)
		if len(tools) == 0 {
			notes = append(notes, x.unknownName(name))
		}
		for _, tool := range tools {
			if !slices.Contains(hits, tool) {
				hits = append(hits, tool)
			}
		}
	}
	return hits, notes
}

// splitNames parts a list at commas and spaces, unless they are in a tool's name.
func (x *Index) splitNames(list string) (names []string) {
	if slices.ContainsFunc(x.entries, func(e entry) bool { return e.Call == list }) {
		return []string{list}
	}
	for name := range strings.SplitSeq(list, ",") {
		words := strings.Fields(name)
		if len(words) > 1 && len(x.toolsNamed(name, nil)) > 0 {
			words = []string{strings.TrimSpace(name)}
		}
		names = append(names, words...)
	}
	return names
}

func (x *Index) unknownName(name string) string {
	note := "No tool is named " + quote(name) + "."
	nearest := x.Nearest(name, 3)
	if len(nearest) == 0 {
		return note
	}
	for i, name := range nearest {
		nearest[i] = callName(name)
	}
	return note + " Nearest: " + strings.Join(nearest, ", ")
}

// Definition returns a tool's whole description and schema, as select:NAME shows them.
func Definition(tool Tool) string { return fullDefinition(&tool, "") }

func fullDefinition(tool *Tool, server string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(clip(cmp.Or(tool.Description, tool.Title), 2*selectionBytes)), "\n")
	var text strings.Builder
	text.WriteString(headline(tool, server, plain.Line(first)))
	for line := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("\n\r\u2028\u2029", r) }) {
		text.WriteString(" " + plain.Text(line) + "\n")
	}
	text.WriteString(" inputSchema: " + compactJSON(cmp.Or(clip(tool.Schema, 16*selectionBytes), "{}")) + "\n")
	if text.Len() > selectionBytes {
		return signature(tool, server) + "# That is a summary: the full definition is too large to show.\n"
	}
	return text.String()
}
