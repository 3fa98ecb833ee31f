package splice

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// String returns a new string for n's file.
func (n *Node) String(text string) *Node { return &Node{doc: n.doc, text: quote(text)} }

// Array returns a new, empty array for n's file.
func (n *Node) Array() *Node { return &Node{doc: n.doc, text: "[]"} }

// Replace gives an existing member, which is no spread table, another value, and returns the old one as it was spelled.
func (n *Node) Replace(key string, value *Node) *Node {
	item := n.items[n.Index(key)]
	old := item.value
	item.value = value
	return old
}

// Rename changes the key of an existing member.
func (n *Node) Rename(key, newKey string) {
	item := n.items[n.Index(key)]
	item.key, item.rawKey = newKey, n.doc.Syntax.quoteKey(newKey)
	if n.spread {
		item.rename(len(n.path), newKey)
	}
}

// Add inserts a member at a place in a table, laid out like its neighbours, and returns its value.
// The value is given as strict JSON, whatever the file's syntax.
func (n *Node) Add(at int, key, value string) *Node {
	if n.spread {
		return n.addStatement(at, key, gjson.Parse(value))
	}
	item := &Item{key: key, rawKey: n.doc.Syntax.quoteKey(key), separator: n.doc.separator()}
	n.insert(at, item)
	_, ownLine := lastLine(item.before)
	indent := n.indentAfter(item.before)
	item.value = &Node{doc: n.doc, text: n.doc.layOut(gjson.Parse(value), ownLine, indent), indent: indent}
	return item.value
}

// Delete removes a member, if there is one, with its comments.
func (n *Node) Delete(key string) {
	if at := n.Index(key); n.spread && at >= 0 {
		n.Cut(key)
	} else if at >= 0 {
		n.Remove(at)
	}
}

// Prepend puts values before an array's elements. Remove undoes it.
func (n *Node) Prepend(values ...*Node) {
	for _, value := range slices.Backward(values) {
		n.insert(0, &Item{value: value})
	}
}

// Remove takes an element out of an array.
func (n *Node) Remove(at int) *Node {
	item := n.open()[at]
	n.items = slices.Delete(n.items, at, at+1)
	if at == 0 && len(n.items) > 0 {
		first := n.items[0]
		first.before = leadingSpace(item.before) + strings.TrimLeft(first.before, whiteSpace)
	}
	return item.value
}

// insert gives item the white space of its neighbours. The space after the opening bracket stays there.
func (n *Node) insert(at int, item *Item) {
	items := n.open()
	switch {
	case len(items) == 0 && n.IsTable() && n.spansLines():
		item.before = n.doc.newline + n.indent + n.doc.indent
	case len(items) == 0 && n.padded:
		item.before = " "
	case len(items) == 0:
	case at == 0:
		first := items[0]
		item.before = leadingSpace(first.before)
		first.before = n.spaceLike(item.before) + first.before[len(item.before):]
	default:
		item.before = n.spaceLike(items[at-1].before)
	}
	n.items = slices.Insert(items, at, item)
}

func (n *Node) spaceLike(before string) string {
	if indent, ownLine := lastLine(before); ownLine {
		return n.doc.newline + indent
	}
	return n.doc.space
}

func (n *Node) spansLines() bool {
	n.open()
	return n.doc.Syntax == JSON && strings.Contains(n.tail, "\n")
}

// Mark records, in the layout alone, that an array or a table was there and empty before it is filled:
// [] becomes [ … ]. One that Add made has no such padding.
func (n *Node) Mark() {
	if !n.spread && n.Len() == 0 && n.head+n.tail == "" {
		n.tail, n.padded = " ", true
	}
}

// Empty removes all that an array or a table holds, and reports whether its layout shows that Mark was called on it.
func (n *Node) Empty() (marked bool) {
	if n.spread {
		for _, key := range n.Keys() {
			n.Cut(key)
		}
		return false
	}
	if n.Len() == 0 {
		return true
	}
	before := n.items[0].before
	_, ownLine := lastLine(before)
	marked = (n.tail != "" && !ownLine) || n.head+strings.Trim(n.tail, whiteSpace) != ""
	if !marked || (before == " " && n.tail == " ") {
		n.head, n.tail = "", ""
	}
	n.items, n.trailingComma = nil, false
	return marked
}

// CanCut reports whether a member means the same in another file: in TOML, whether it has headers of its own.
func (n *Node) CanCut(key string) bool {
	if n.doc.Syntax == JSON {
		return true
	}
	return n.spread && !slices.ContainsFunc(n.items[n.Index(key)].statements(), func(s *statement) bool {
		return !s.header && s.depth <= len(n.path)
	})
}

// CanPaste reports whether a table can take a member that CanCut allowed.
func (n *Node) CanPaste() bool { return n.doc.Syntax == JSON || n.spread }

// Cut takes a member out of a table, with its comments and white space. Paste undoes it.
func (n *Node) Cut(key string) *Item {
	at := n.Index(key)
	item := n.items[at]
	n.items = slices.Delete(n.items, at, at+1)
	for _, statement := range slices.Backward(item.statements()) {
		statement.unlink()
		if statement.header {
			n.vacated = statement.previous
		}
	}
	return item
}

// Copy returns a member as Cut would, and leaves it in place.
func (n *Node) Copy(key string) *Item { return n.items[n.Index(key)].clone() }

func (i *Item) clone() *Item {
	item, value := *i, *i.value
	item.value, value.items = &value, nil
	for _, child := range i.value.items {
		value.items = append(value.items, child.clone())
	}
	if i.statement != nil {
		statement := *i.statement
		item.statement, statement.item = &statement, &item
		statement.previous, statement.next = &statement, &statement
	}
	return &item
}

// Paste puts a member that Cut or Copy gave at a place in a table, which has the same keys if the file is TOML.
func (n *Node) Paste(at int, item *Item) {
	if n.spread {
		previous := n.sectionBefore(at)
		for _, statement := range item.statements() {
			previous.link(statement)
			previous = statement
		}
	}
	n.items = slices.Insert(n.open(), at, item)
}

func (d *Doc) separator() string {
	if d.Syntax == TOML {
		return " = "
	}
	return ":" + d.space
}

// layOut writes a value in the file's style. Arrays take one line. A JSON object that starts a line has a line per member.
func (d *Doc) layOut(value gjson.Result, ownLine bool, indent string) string {
	var parts []string
	value.ForEach(func(key, member gjson.Result) bool {
		if value.IsObject() {
			parts = append(parts, d.Syntax.quoteKey(key.Str)+d.separator()+d.layOut(member, ownLine, indent+d.indent))
		} else if value.IsArray() {
			parts = append(parts, d.layOut(member, false, indent))
		}
		return true
	})
	switch {
	case value.Type == gjson.String:
		return quote(value.Str)
	case value.IsArray():
		return "[" + strings.Join(parts, ","+d.space) + "]"
	case !value.IsObject():
		return value.Raw
	case !ownLine || d.Syntax == TOML:
		return "{" + strings.Join(parts, ","+d.space) + "}"
	case len(parts) == 0:
		return "{" + d.newline + indent + "}"
	}
	line := d.newline + indent + d.indent
	return "{" + line + strings.Join(parts, ","+line) + d.newline + indent + "}"
}
