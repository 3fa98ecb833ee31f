package frontmatter

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// maxValue is the size, in bytes, above which a field is left as Raw text.
const maxValue = 256 << 10

// A Kind is the shape of a value.
type Kind int

// The kinds. Empty is a key with no value. Raw is text that is not YAML on its own, or that uses
// anchors, tags or keys without a colon.
const (
	Absent Kind = iota
	Empty
	Scalar
	List
	Map
	Raw
)

// A Value is a field's value, or a part of it.
type Value struct {
	Kind Kind
	// Key is set for a field and for a member of a Map.
	Key string
	// Text is set for a Scalar and for Raw text.
	Text  string
	Items []Value
	Line  int
	// Flow is true for a collection in brackets.
	Flow bool

	// keyStart is where Key is written, and start and end enclose the value.
	keyStart, start, end int
}

// Get returns the last member of a Map with this key.
func (v Value) Get(key string) Value {
	for _, member := range slices.Backward(v.Items) {
		if v.Kind == Map && member.Key == key {
			return member
		}
	}
	return Value{}
}

// Strings returns every piece of text in v, in order, without the keys.
func (v Value) Strings() []string {
	if v.Kind == Scalar || v.Kind == Raw {
		return []string{v.Text}
	}
	var texts []string
	for _, item := range v.Items {
		texts = append(texts, item.Strings()...)
	}
	return texts
}

// Get parses the field with this key.
func (d *Doc) Get(key string) Value {
	field, ok := d.Field(key)
	if !ok {
		return Value{}
	}
	return d.Value(field)
}

// Value parses a field.
func (d *Doc) Value(field Field) Value {
	written := strings.TrimLeft(d.Source[field.colon:field.End], " \t")
	value := Value{
		Kind: Raw, Key: field.Key, Text: strings.TrimSpace(written), Line: field.Line,
		keyStart: field.Start, start: field.End - len(written),
	}
	if text := strings.TrimRight(written, " \t\r\n"); isPlain(text) {
		value.Kind, value.end = Scalar, value.start+len(text)
		return value
	}
	if list, ok := listOfNames(value, written); ok {
		return list
	}
	// The library counts these as line ends too, which would put every position out.
	if len(written) > maxValue || strings.ContainsAny(strings.ReplaceAll(written, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return value
	}
	reader := newFieldReader(d, field)
	var root yaml.Node
	if yaml.Unmarshal([]byte(reader.text), &root) != nil || len(root.Content) != 1 {
		return value
	}
	if parsed := reader.convert(root.Content[0]); !reader.inexact && parsed.Kind == Map && len(parsed.Items) == 1 {
		return parsed.Items[0]
	}
	return value
}

// isPlain reports whether text is surely one unquoted line that stands for itself, as most values are.
func isPlain(text string) bool {
	return text != "" && isLetter(text[0]) && !strings.ContainsAny(text, "#\r\n") && !strings.EqualFold(text, "null")
}

// listOfNames reads the common list, whose items are bare names, without the YAML library: a proxy reads one
// for each agent whenever it starts. written is the text of raw, which starts at raw.start.
func listOfNames(raw Value, written string) (list Value, ok bool) {
	list = Value{Kind: List, Key: raw.Key, Line: raw.Line, keyStart: raw.keyStart, start: raw.start}
	text := strings.TrimRight(written, " \r\n")
	list.end, list.Flow = raw.start+len(text), strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
	at, separator := 1, ", "
	if list.Flow {
		text = text[:len(text)-1]
	} else {
		at = len(text) - len(strings.TrimLeft(text, " \r\n")) + len("- ")
		separator = text[:min(at, len(text))]
		if strings.Count(separator, "\n") != 1 || strings.TrimLeft(separator, "\r\n ") != "- " ||
			!strings.HasPrefix(strings.TrimPrefix(separator, "\r"), "\n") {
			return list, false
		}
		list.start, list.Line = raw.start+at-len("- "), raw.Line+1
	}
	line := list.Line
	for name := range strings.SplitSeq(text[at:], separator) {
		if !isPlain(name) || strings.ContainsFunc(name, func(r rune) bool { return r != '*' && isSpecial(r) }) {
			return list, false
		}
		list.Items = append(list.Items, Value{Kind: Scalar, Text: name, Line: line, start: raw.start + at, end: raw.start + at + len(name)})
		at, line = at+len(name)+len(separator), line+strings.Count(separator, "\n")
	}
	return list, true
}

// isSpecial is false for the characters that mean nothing to YAML inside a word.
func isSpecial(r rune) bool {
	return r > 'z' || (!isLetter(byte(r)) && !strings.ContainsRune("0123456789_-./", r))
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// A fieldReader gives offsets to the nodes of one field, for which the YAML library has only lines and columns.
type fieldReader struct {
	field Field
	// text is the field with its indenting tabs, which Claude Code accepts, as spaces.
	text string
	// line, column and offset are one position in text. Nodes come in order, so it only moves forward.
	line, column, offset int
	inexact              bool
}

func newFieldReader(d *Doc, field Field) *fieldReader {
	var text strings.Builder
	for line := range strings.Lines(d.Source[field.Start:field.End]) {
		rest := strings.TrimLeft(line, " \t")
		text.WriteString(strings.Repeat(" ", len(line)-len(rest)))
		text.WriteString(rest)
	}
	return &fieldReader{field: field, text: text.String(), line: 1, column: 1}
}

// locate returns the offset of node in the source.
func (r *fieldReader) locate(node *yaml.Node) int {
	for r.offset < len(r.text) && (r.line < node.Line || (r.line == node.Line && r.column < node.Column)) {
		c, size := utf8.DecodeRuneInString(r.text[r.offset:])
		r.offset += size
		r.column++
		if c == '\n' {
			r.line, r.column = r.line+1, 1
		}
	}
	return r.field.Start + r.offset
}

func (r *fieldReader) convert(node *yaml.Node) Value {
	value := Value{Line: r.field.Line + node.Line - 1, Flow: node.Style&yaml.FlowStyle != 0, start: r.locate(node)}
	r.inexact = r.inexact || node.Kind == yaml.AliasNode || node.Anchor != "" || node.Style&yaml.TaggedStyle != 0
	switch node.Kind {
	case yaml.SequenceNode:
		value.Kind = List
		for _, item := range node.Content {
			value.Items = append(value.Items, r.convert(item))
		}
	case yaml.MappingNode:
		value.Kind = Map
		for pair := range slices.Chunk(node.Content, 2) {
			key, member := r.convert(pair[0]), r.convert(pair[1])
			member.Key, member.keyStart = key.Text, key.start
			r.inexact = r.inexact || !strings.HasPrefix(strings.TrimLeft(r.text[key.end-r.field.Start:], " \t"), ":")
			value.Items = append(value.Items, member)
		}
	default:
		value.Kind = Empty
		if node.Tag != "!!null" {
			value.Kind, value.Text = Scalar, node.Value
		}
		value.end = value.start + scalarLength(r.text[r.offset:], node)
		return value
	}
	value.end = r.collectionEnd(value)
	return value
}

// scalarLength returns the length of the scalar that text starts with.
func scalarLength(text string, node *yaml.Node) int {
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		// Folding changes only the white space of a scalar, so it ends with the last of its words.
		length := 0
		for word := range strings.FieldsSeq(node.Value) {
			if at := strings.Index(text[length:], word); at >= 0 {
				length += at + len(word)
			}
		}
		return length
	}
	for at := 1; at < len(text); at++ {
		switch {
		case text[0] == '"' && text[at] == '\\', text[0] == '\'' && strings.HasPrefix(text[at:], "''"):
			at++
		case text[at] == text[0]:
			return at + 1
		}
	}
	return len(text)
}

// collectionEnd returns the offset after the last item of v, or after its closing bracket.
func (r *fieldReader) collectionEnd(v Value) int {
	base := r.field.Start
	end := v.start
	if len(v.Items) > 0 {
		end = v.Items[len(v.Items)-1].end
	}
	// A pair such as the one in [a: b] is a flow mapping with no brackets of its own.
	if !v.Flow || (v.Kind == Map && len(v.Items) > 0 && v.Items[0].keyStart == v.start) {
		return end
	}
	inComment := false
	for at := end - base; at < len(r.text); at++ {
		c := r.text[at]
		inComment = c == '#' || (inComment && c != '\n')
		if !inComment && (c == ']' || c == '}') {
			return base + at + 1
		}
	}
	r.inexact = true
	return end
}

// Rejected returns the first field for which Claude Code would discard the whole frontmatter.
// It forgives a value that is not YAML only when that is one line with no opening quote.
func (d *Doc) Rejected() (Field, bool) {
	for _, field := range d.Fields {
		value := d.Value(field)
		if value.Kind == Raw && (strings.Contains(value.Text, "\n") || strings.IndexAny(value.Text, `"'`) == 0) {
			return field, true
		}
	}
	return Field{}, false
}

// Strict reports whether the frontmatter is valid YAML. When it is not, Claude Code reads a list in brackets
// that follows a top-level key as text.
func (d *Doc) Strict() bool {
	return yaml.Unmarshal([]byte(d.Source[d.Start:d.End]), new(yaml.Node)) == nil
}
