// Package frontmatter reads and edits the YAML at the top of a Markdown file.
//
// Clients load frontmatter that strict YAML rejects, so the top-level fields are found by line and each is parsed
// on its own, when it is asked for. An edit returns the source with one range replaced.
package frontmatter

import (
	"slices"
	"strings"
)

const (
	fence = "---"
	bom   = "\ufeff"
)

// A Doc is a Markdown file. Every position is a byte offset into Source.
type Doc struct {
	Source string
	// Start and End enclose the lines between the fences, and Body is where the text begins.
	// All three are zero when the file has no frontmatter.
	Start, End, Body int
	Fields           []Field
	// Flaw is the first thing that makes an edit unsafe, or nil. The fields are still read as well as they can be.
	Flaw *Flaw
}

// A Field is a top-level key with the lines of its value. Comments and blank lines after those are not part of it.
type Field struct {
	Key        string
	Line       int
	Start, End int
	// colon is the offset just after the colon that ends the key.
	colon int
}

// A Flaw is a reason not to edit a file.
type Flaw struct {
	Line         int
	Problem, Fix string
}

func (f *Flaw) Error() string { return f.Problem }

// Parse finds the frontmatter and its fields.
func Parse(source string) *Doc {
	d := enclose(source)
	d.scanFields()
	return d
}

// Head returns source up to the end of its frontmatter, or "" if it has none.
// closed is false when more of the file could change that.
func Head(source string) (head string, closed bool) {
	d := enclose(source)
	end := max(d.End, d.Body)
	return source[:end], end < len(source)
}

// enclose finds the fences.
func enclose(source string) *Doc {
	d := &Doc{Source: source}
	first := len(source) - len(strings.TrimPrefix(source, bom))
	opening := len(source) - len(strings.TrimLeft(source[first:], " \t\r\n"))
	if !isFence(source[opening:d.lineEnd(opening)]) {
		return d
	}
	if opening != first {
		d.flag(1, "there is blank space before the opening ---", "make --- the first line of the file")
	}
	d.Start = d.lineEnd(opening)
	d.End, d.Body = d.Start, d.Start
	for d.End < len(source) && !isFence(source[d.End:d.lineEnd(d.End)]) {
		d.End = d.lineEnd(d.End)
	}
	if d.End == len(source) {
		d.flag(1, "the frontmatter is never closed", "end it with a line of ---")
	} else {
		d.Body = d.lineEnd(d.End)
	}
	return d
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\r\n") == fence }

func (d *Doc) scanFields() {
	// open is true while a line that is indented belongs to the last field.
	open := false
	for at, number := d.Start, d.Line(d.Start); at < d.End; at, number = d.lineEnd(at), number+1 {
		end := d.lineEnd(at)
		line := strings.TrimRight(d.Source[at:end], " \t\r\n")
		if strings.Contains(line, fence) {
			d.flag(number, "Claude Code ends the frontmatter at the --- in this line", "remove the --- from it")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if key, colon, ok := cutKey(line); ok {
			d.Fields = append(d.Fields, Field{Key: key, Line: number, Start: at, End: end, colon: at + colon})
			open = true
		} else if open && continues(line) {
			d.Fields[len(d.Fields)-1].End = end
		} else if !strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") {
			d.flag(number, "this line is neither a key nor an indented part of a value",
				"start each key in the first column, and indent a value of several lines under \"KEY: |\"")
			open = false
		}
	}
}

// continues reports whether line is part of the value above it. YAML lets list items and brackets go unindented.
func continues(line string) bool {
	return strings.ContainsAny(line[:1], " \t]}") || line == "-" || strings.HasPrefix(line, "- ")
}

// cutKey returns the key that line starts with, and the offset after its colon.
func cutKey(line string) (key string, colon int, ok bool) {
	if strings.ContainsAny(line[:1], " \t-[]{}<>|*&!%@`,?") {
		return "", 0, false
	}
	for at := range len(line) {
		if line[at] == ':' && (at+1 == len(line) || line[at+1] == ' ' || line[at+1] == '\t') {
			return strings.Trim(line[:at], "\"' \t"), at + 1, true
		}
	}
	return "", 0, false
}

func (d *Doc) flag(line int, problem, fix string) {
	if d.Flaw == nil {
		d.Flaw = &Flaw{line, problem, fix}
	}
}

// Present reports whether the file has frontmatter.
func (d *Doc) Present() bool { return d.Start > 0 }

// Field finds a key. Of a repeated key the last counts, as it does for the clients.
func (d *Doc) Field(key string) (Field, bool) {
	for _, field := range slices.Backward(d.Fields) {
		if field.Key == key {
			return field, true
		}
	}
	return Field{}, false
}

// Text returns the lines of a field, or "" if the key is absent.
func (d *Doc) Text(key string) string {
	field, _ := d.Field(key)
	return d.Source[field.Start:field.End]
}

// Line returns the line, counted from 1, that holds the byte at offset.
func (d *Doc) Line(offset int) int { return 1 + strings.Count(d.Source[:offset], "\n") }

func (d *Doc) lineStart(offset int) int { return strings.LastIndexByte(d.Source[:offset], '\n') + 1 }

// lineEnd returns the offset after the line that holds offset, its line ending included.
func (d *Doc) lineEnd(offset int) int {
	if length := strings.IndexByte(d.Source[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(d.Source)
}
