package prompt

import (
	"iter"
	"strings"

	"mcpbudget/internal/frontmatter"
)

// A proseLine is a line of Markdown that is not in fenced code.
type proseLine struct {
	// text has no line end, and starts at the byte offset start.
	text          string
	number, start int
	indentedCode  bool
}

func proseLines(text string) iter.Seq[proseLine] {
	return func(yield func(proseLine) bool) {
		var line proseLine
		fence, inList, afterBlank, next := "", false, true, 0
		for raw := range strings.Lines(text) {
			line.text, line.number, line.start = strings.TrimSuffix(raw, "\n"), line.number+1, next
			next += len(raw)
			trimmed := strings.TrimSpace(raw)
			run := leadingRun(trimmed)
			if fence != "" {
				if run == trimmed && strings.HasPrefix(run, fence) {
					fence = ""
				}
				continue
			}
			if strings.HasPrefix(run, "~~~") || (strings.HasPrefix(run, "```") && !strings.Contains(trimmed[len(run):], "`")) {
				fence = run
				continue
			}
			if trimmed != "" {
				indented := strings.HasPrefix(raw, "    ") || raw[0] == '\t'
				line.indentedCode = indented && !inList && (afterBlank || line.indentedCode)
				inList = (!line.indentedCode && startsItem(trimmed)) || (inList && (raw[0] == ' ' || raw[0] == '\t' || !afterBlank))
			}
			afterBlank = trimmed == ""
			if !yield(line) {
				return
			}
		}
	}
}

// leadingRun returns the first byte of text with its repeats.
func leadingRun(text string) string {
	end := 0
	for end < len(text) && text[end] == text[0] {
		end++
	}
	return text[:end]
}

func startsItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	digits := strings.TrimRight(marker, ".)")
	return marker == "-" || marker == "*" || marker == "+" || (digits != marker && strings.Trim(digits, "0123456789") == "")
}

// WithoutFrontmatter blanks the frontmatter. The other lines keep their numbers.
func WithoutFrontmatter(text string) string {
	front := frontmatter.Parse(text)
	if front.Body == front.Start {
		return text
	}
	return lineEnds(text[:front.Body]) + text[front.Body:]
}

// WithoutComments blanks each HTML comment that starts a line outside code. The other lines keep their numbers.
func WithoutComments(text string) string {
	var kept strings.Builder
	done := 0
	for line := range proseLines(text) {
		if line.start < done || line.indentedCode || !strings.HasPrefix(strings.TrimLeft(line.text, " "), "<!--") {
			continue
		}
		comment, _, closed := strings.Cut(text[line.start:], "-->")
		if !closed {
			break
		}
		kept.WriteString(text[done:line.start] + lineEnds(comment))
		done = line.start + len(comment) + len("-->")
	}
	return kept.String() + text[done:]
}

func lineEnds(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// A Section is a heading with the text under it.
type Section struct {
	Title string
	Line  int
	Text  string
}

// enoughSections is how many sections make a division of a guide worth naming.
const enoughSections = 4

// Sections divides Markdown at its headings, going to deeper ones until there are a few sections.
// Text before the first heading is in none.
func Sections(text string) []Section {
	var sections []Section
	for level := 1; level <= 4 && len(sections) < enoughSections; level++ {
		sections = sectionsDownTo(text, level)
	}
	return sections
}

func sectionsDownTo(text string, level int) []Section {
	var sections []Section
	start := 0
	for line := range proseLines(text) {
		marks, title, _ := strings.Cut(line.text, " ")
		if marks == "" || len(marks) > level || strings.Trim(marks, "#") != "" {
			continue
		}
		if len(sections) > 0 {
			sections[len(sections)-1].Text = text[start:line.start]
		}
		start = line.start
		sections = append(sections, Section{strings.TrimSpace(title), line.number, text[start:]})
	}
	return sections
}
