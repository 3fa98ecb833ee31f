package report

import (
	"fmt"
	"io"
	"strings"

	"mcpbudget/internal/plain"
)

// markdownText keeps text on one line and inert: no markup, link, mention or table cell can start in it.
func markdownText(text string) string {
	var out strings.Builder
	last := ' '
	for _, r := range plain.Line(text) {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case r == '@', r == '/' && last == ':', r == '.' && strings.HasSuffix(out.String(), "www"):
			// GitHub makes mentions and links out of escaped text too, but not across an element.
			out.WriteString(string(r) + "<!-- -->")
		case strings.ContainsRune("\\`*_[]|~#!$", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}

// markdownFix is markdownText with our own commands set as code.
func markdownFix(fix string) string {
	before, rest, opened := strings.Cut(fix, "`mcpbudget ")
	command, after, closed := strings.Cut(rest, "`")
	if !opened || !closed || strings.ContainsAny(command, "|<[") {
		return markdownText(fix)
	}
	code := "`mcpbudget " + plain.Line(command) + "`"
	if strings.HasSuffix(before, " ") {
		code = " " + code
	}
	if strings.HasPrefix(after, " ") {
		code += " "
	}
	return markdownText(before) + code + markdownFix(after)
}

// markdownTable writes a table whose cells are already Markdown. A heading that ends in ":" is aligned right.
func markdownTable(out io.Writer, headings []string, rows [][]string) {
	titles, rules := make([]string, len(headings)), make([]string, len(headings))
	for i, heading := range headings {
		titles[i] = strings.TrimSuffix(heading, ":")
		rules[i] = "---" + heading[len(titles[i]):]
	}
	for _, row := range append([][]string{titles, rules}, rows...) {
		fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(out)
}
