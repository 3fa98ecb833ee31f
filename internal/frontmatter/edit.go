package frontmatter

import (
	"slices"
	"strconv"
	"strings"
)

// The edits are for a Doc that is Present and has no Flaw, and for values that were read from that Doc.

func (d *Doc) splice(start, end int, text string) *Doc {
	return Parse(d.Source[:start] + text + d.Source[end:])
}

// lines ends each line as the opening fence ends.
func (d *Doc) lines(indent string, lines ...string) string {
	ending := "\n"
	if strings.HasSuffix(d.Source[:d.Start], "\r\n") {
		ending = "\r\n"
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(indent + line + ending)
	}
	return text.String()
}

// Insert puts whole lines at offset, which is the start of a line between Start and End.
func (d *Doc) Insert(offset int, lines ...string) *Doc {
	return d.splice(offset, offset, d.lines("", lines...))
}

// Replace puts the lines of text, if any, in the place of a field or a comment.
func (d *Doc) Replace(field Field, text string) *Doc {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return d.splice(field.Start, field.End, d.lines("", lines...))
}

// Comment finds the unindented comment that starts with prefix, and returns the rest of its line.
func (d *Doc) Comment(prefix string) (comment Field, rest string, ok bool) {
	if !d.Present() {
		return Field{}, "", false
	}
	at := strings.Index(d.Source[d.Start-1:d.End], "\n"+prefix)
	if at < 0 {
		return Field{}, "", false
	}
	start := d.Start + at
	comment = Field{Line: d.Line(start), Start: start, End: d.lineEnd(start)}
	return comment, strings.TrimRight(d.Source[start+len(prefix):comment.End], "\r\n"), true
}

// An Item is something to add to a collection, in both of YAML's styles.
type Item struct {
	// Flow is one line for use in brackets, and Block the lines for use outside them.
	Flow  string
	Block []string
}

// Inline returns the Item that is written in the same way in both styles.
func Inline(text string) Item { return Item{text, []string{text}} }

// Append adds an item to the end of a List, or a "key: value" to the end of a Map, in the style of its neighbours.
// A top-level field that is Empty becomes a block list.
func (d *Doc) Append(collection Value, item Item) *Doc {
	if collection.Flow {
		if len(collection.Items) == 0 {
			return d.splice(collection.start+1, collection.start+1, item.Flow)
		}
		end := collection.Items[len(collection.Items)-1].end
		return d.splice(end, end, ", "+item.Flow)
	}
	indent, lines := d.Source[d.lineStart(collection.start):collection.start], slices.Clone(item.Block)
	if collection.Kind == Empty {
		indent = "  "
	}
	if collection.Kind != Map {
		for i := range lines {
			lines[i] = "  " + lines[i]
		}
		lines[0] = "- " + item.Block[0]
	}
	at := d.lineEnd(collection.end)
	edited := d.splice(at, at, d.lines(indent, lines...))
	if collection.Kind == Empty {
		return edited.splice(collection.start, collection.end, "")
	}
	return edited
}

// Remove takes an item out of a List. It undoes Append.
func (d *Doc) Remove(list Value, index int) *Doc {
	item := list.Items[index]
	switch {
	case !list.Flow:
		dash := strings.LastIndexByte(d.Source[:item.start], '-')
		return d.splice(d.lineStart(dash), d.lineEnd(item.end), "")
	case index > 0:
		return d.splice(list.Items[index-1].end, item.end, "")
	case len(list.Items) > 1:
		return d.splice(item.start, list.Items[1].start, "")
	}
	if rest := strings.TrimLeft(d.Source[item.end:], " \t"); rest[0] == ',' {
		item.end = len(d.Source) - len(rest) + 1
	}
	return d.splice(item.start, item.end, "")
}

// Set replaces a value that is Empty, a Scalar or in brackets with text, which is one line.
func (d *Doc) Set(value Value, text string) *Doc {
	if d.Source[value.start-1] == ':' {
		text = " " + text
	}
	return d.splice(value.start, value.end, text)
}

// Quote returns text as a YAML scalar that reads back as the same string, in brackets or out of them.
func Quote(text string) string {
	reserved := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if text != "" && isLetter(text[0]) && !strings.ContainsFunc(text, isSpecial) &&
		!strings.Contains(text, fence) && !slices.Contains(reserved, strings.ToLower(text)) {
		return text
	}
	return Quoted(text)
}

// Quoted returns text in double quotes. Three hyphens would end the frontmatter, so the third is escaped.
func Quoted(text string) string {
	quoted := strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
	return strings.ReplaceAll(quoted, fence, `--\u002d`)
}

// FlowList writes texts as a list in brackets, each as quote gives it.
func FlowList(texts []string, quote func(string) string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
