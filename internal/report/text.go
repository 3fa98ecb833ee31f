package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// JSON writes a result as indented JSON. Characters that a terminal would act on are written as escapes.
func JSON[Result any](out io.Writer, result Result) error {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r > '~' && plain.Text(string(r)) != string(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(out, escaped.String())
	return err
}

// shortPath writes path from the working folder or from ~, where it lies below one.
func shortPath(path string) string {
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	if inside, ok := paths.Below(dir, path); ok && dir != home {
		path = inside
	} else if inside, ok := paths.Below(home, path); ok {
		path = filepath.Join("~", inside)
	}
	return plain.Line(path)
}

// place writes file:line, or the file alone for line 0.
func place(file string, line int) string {
	if line == 0 {
		return shortPath(file)
	}
	return fmt.Sprintf("%s:%d", shortPath(file), line)
}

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
