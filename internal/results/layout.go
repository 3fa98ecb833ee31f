package results

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

const (
	// maxDepth is the nesting beyond which JSON is read as text.
	maxDepth = 100
	// maxPreamble is how many lines may come before a table's header or an embedded JSON value.
	maxPreamble = 8
	// sampledRows is how many rows have to agree for text to be a table.
	sampledRows = 50
)

// A kind says what the records of a text are.
type kind uint8

const (
	// plainText has lines, which may be indented or set in paragraphs.
	plainText kind = iota
	// table has a header, and rows that may hold quoted line breaks.
	table
	oneValue
	// manyValues is JSON values in a row, as in NDJSON or a result with one value in each block.
	manyValues
)

// A layout is what was found out about a text. Any text can be read as plainText, so a wrong guess loses nothing.
type layout struct {
	kind kind
	// start and end enclose the JSON, or a table's header.
	start, end int
	// delimiter is 0 for a table whose columns are aligned with spaces.
	delimiter byte
}

type document struct {
	text string
	layout
}

func (l layout) isJSON() bool { return l.kind == oneValue || l.kind == manyValues }

func parse(text string) document {
	if found, ok := findJSON(text); ok {
		return document{text, found}
	}
	if found, ok := findTable(text); ok {
		return document{text, found}
	}
	return document{text: text}
}

// findJSON also finds JSON that a server has put in a code fence or after a sentence, if it is most of the text.
func findJSON(text string) (layout, bool) {
	const attempts = 12
	from := 0
	for range attempts {
		skipped := strings.IndexAny(text[from:], "[{")
		from += skipped
		if skipped < 0 || from > len(text)/4 || strings.Count(text[:from], "\n") > maxPreamble {
			break
		}
		found, count := layout{kind: oneValue, start: from, end: from}, 0
		for start, raw := range containers(text[from:]) {
			if jsondoc.TooDeepAt(raw, maxDepth) >= 0 || !gjson.Valid(raw) {
				break
			}
			found.end, count = from+start+len(raw), count+1
		}
		if count > 1 {
			found.kind = manyValues
		}
		if found.end-found.start > len(text)/2 {
			return found, true
		}
		// A value inside JSON that was cut off must not pass for the whole, or counts would be wrong.
		if inside := strings.TrimLeft(text[from+1:], " \t\r\n"); count == 0 && (isContainer(inside) || strings.HasPrefix(inside, `"`)) {
			break
		}
		from = max(from+1, found.end)
	}
	return layout{}, false
}

// containers yields the objects and arrays with which text begins, and their offsets. They are not validated.
func containers(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := span(text, isSpace); isContainer(text[at:]); at += span(text[at:], isSpace) {
			// Parse would take the rest of the text for the value.
			raw := gjson.Get(text[at:], "..0").Raw
			if raw == "" || !yield(at, raw) {
				return
			}
			at += len(raw)
		}
	}
}

func isContainer(raw string) bool { return isObject(raw) || isArray(raw) }
func isObject(raw string) bool    { return strings.HasPrefix(raw, "{") }
func isArray(raw string) bool     { return strings.HasPrefix(raw, "[") }

// value returns the document's JSON, with values in a row as one array.
func (d document) value() string {
	if d.kind == oneValue {
		return d.text[d.start:d.end]
	}
	var array strings.Builder
	separator := "["
	for _, raw := range containers(d.text[d.start:d.end]) {
		array.WriteString(separator)
		array.WriteString(raw)
		separator = ",\n"
	}
	array.WriteString("]")
	return array.String()
}

func findTable(text string) (layout, bool) {
	sample, start := text[:min(len(text), 64<<10)], 0
	for range maxPreamble {
		header := firstLine(sample[start:])
		found := layout{kind: table, start: start, end: start + len(header)}
		for _, found.delimiter = range []byte{'\t', '|', ',', ';', 0} {
			if found.heads(header, sample[found.end:]) {
				return found, true
			}
		}
		start = found.end
	}
	return layout{}, false
}

// heads reports whether header names the columns of nearly all the first rows of body.
func (l layout) heads(header, body string) bool {
	names := l.cells(header)
	isData := func(name string) bool { return len(name) > 64 || strings.ContainsAny(name, "{}=") || isTime(name) }
	if len(names) < 2 || !strings.ContainsFunc(header, isWordRune) || slices.ContainsFunc(names, isData) {
		return false
	}
	if l.delimiter == 0 && header != strings.ToUpper(header) {
		return false
	}
	// Indentation and the ends of statements are no columns.
	if l.delimiter != '|' && (isSpace(header[0]) || strings.TrimSpace(names[len(names)-1]) == "") {
		return false
	}
	seen, agreed := 0, 0
	for _, row := range l.rows(body) {
		if strings.TrimSpace(row) == "" || isRule(row) {
			continue
		}
		seen++
		if len(l.cells(row)) == len(names) {
			agreed++
		}
		if seen == sampledRows {
			break
		}
	}
	return agreed >= 3 && agreed*10 >= seen*9
}

// isTime tells the first line of a log from a header.
func isTime(cell string) bool {
	before, after, found := strings.Cut(cell, ":")
	return found && before != "" && after != "" && isDigit(before[len(before)-1]) && isDigit(after[0])
}

// isRule reports whether a line is the one under a table's header.
func isRule(line string) bool {
	return strings.Contains(line, "--") && strings.Trim(line, "-+|:= \t\r\n") == ""
}

func (l layout) cells(row string) (cells []string) {
	row = strings.TrimRight(row, "\r\n")
	if l.delimiter == 0 {
		return slices.DeleteFunc(strings.Split(row, "  "), func(cell string) bool { return strings.TrimSpace(cell) == "" })
	}
	start, quoted := 0, false
	for at := range len(row) {
		switch {
		case row[at] == '"' && l.quotes():
			quoted = !quoted
		case row[at] == l.delimiter && !quoted && (at == 0 || row[at-1] != '\\'):
			cells, start = append(cells, row[start:at]), at+1
		}
	}
	return append(cells, row[start:])
}

func (l layout) quotes() bool { return l.kind == table && l.delimiter != '|' && l.delimiter != 0 }

// rows yields lines with their ends and offsets. In a table with quoted cells, a line break in one ends no row.
func (l layout) rows(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			row := firstLine(text[at:])
			if l.quotes() && strings.Contains(row, `"`) {
				row = l.firstRow(text[at:])
			}
			if !yield(at, row) {
				return
			}
			at += len(row)
		}
	}
}

// firstRow takes a quote to open a cell only at the cell's start, so that a stray one swallows no rows.
func (l layout) firstRow(text string) string {
	quoted := false
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '\n' && !quoted:
			return text[:at+1]
		case text[at] != '"':
		case !quoted:
			quoted = at == 0 || text[at-1] == l.delimiter
		case strings.HasPrefix(text[at+1:], `"`):
			at++
		default:
			quoted = false
		}
	}
	if quoted {
		return firstLine(text)
	}
	return text
}

// firstLine includes the line's end.
func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// lastLine is firstLine from the other end.
func lastLine(text string) string {
	return text[strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1:]
}

func indentOf(line string) int { return span(line, func(c byte) bool { return c == ' ' || c == '\t' }) }
func isBlank(line string) bool { return span(line, isSpace) == len(line) }

// closes reports whether a line begins with the bracket that ends a block.
func closes(line string) bool {
	line = line[indentOf(line):]
	return line != "" && strings.IndexByte(")]}", line[0]) >= 0
}

// headingLevel returns the level of a heading in Markdown, a diff or a page snapshot, and 0 for any other line.
func headingLevel(line string) int {
	if level := span(line, func(c byte) bool { return c == '#' }); level > 0 && strings.HasPrefix(line[level:], " ") {
		return level
	}
	if strings.HasPrefix(line, "diff --git ") {
		return 1
	}
	if role(line) != "heading" {
		return 0
	}
	if _, rest, found := strings.Cut(line, "level="); found {
		if digits := strings.TrimPrefix(rest, `"`); digits != "" && isDigit(digits[0]) {
			return max(int(digits[0]-'0'), 1)
		}
	}
	return 2
}

// role returns the first word of a node in a page snapshot, which is written `- link "Home"` or `uid=1_5 link "Home"`.
func role(line string) string {
	mark, rest, _ := strings.Cut(line[indentOf(line):min(len(line), indentOf(line)+40)], " ")
	if mark != "-" && !strings.HasPrefix(mark, "uid=") {
		return ""
	}
	rest = strings.TrimPrefix(rest, "'")
	return rest[:span(rest, isLetter)]
}
