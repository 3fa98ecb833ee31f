package splice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A statement is a table header or a key with its value, in a TOML file.
type statement struct {
	previous, next *statement
	// It is written as before, key, the value of item unless it is a header, and after, which ends the line.
	// before holds the comment lines above it. key includes a header's brackets or a pair's equals sign.
	before, key, after string
	item               *Item
	header             bool
	// depth counts the keys that a pair takes from the header above it.
	depth int
	// order is the statement's place in the file that it was read from.
	order int
}

func (s *statement) link(next *statement) {
	next.previous, next.next = s, s.next
	s.next.previous, s.next = next, next
}

func (s *statement) unlink() { s.previous.next, s.next.previous = s.next, s.previous }

func (d *Doc) readStatements(text string) {
	d.statements = &statement{header: true}
	d.statements.previous, d.statements.next = d.statements, d.statements
	d.Root = &Node{doc: d, spread: true, opened: true}
	reader := statementReader{text: text, section: d.Root, members: map[member]*Item{}}
	for order := 1; TOML.skipTrivia(text, reader.at) < len(text); order++ {
		next := reader.read(d)
		d.unterminated = !strings.HasSuffix(next.after, "\n")
		if d.unterminated {
			next.after += d.newline
		}
		next.order = order
		d.statements.previous.link(next)
	}
	d.suffix = text[reader.at:]
}

type statementReader struct {
	text    string
	at      int
	section *Node
	members map[member]*Item
}

type member struct {
	table *Node
	key   string
}

func (r *statementReader) read(doc *Doc) *statement {
	text := r.text
	start := TOML.skipTrivia(text, r.at)
	next := &statement{before: text[r.at:start], header: text[start] == '['}
	brackets := len(text[start:]) - len(strings.TrimLeft(text[start:], "["))
	parts := TOML.keyParts(text, TOML.skipTrivia(text, start+brackets))
	end := TOML.skipTrivia(text, parts[len(parts)-1].end)
	if next.header {
		end += brackets
		next.item, next.key = r.descend(doc.Root, parts), text[start:end]
		r.section = next.item.value
	} else {
		valueStart := TOML.skipTrivia(text, end+1)
		end = TOML.valueEnd(text, valueStart)
		next.item, next.key, next.depth = r.descend(r.section, parts), text[start:valueStart], len(r.section.path)
		if next.item.statement != nil {
			// The tables of an array repeat their keys.
			next.item = &Item{}
		}
		next.item.value = &Node{doc: doc, text: text[valueStart:end]}
	}
	next.item.statement = next
	r.at = len(text)
	if length := strings.IndexByte(text[end:], '\n'); length >= 0 {
		r.at = end + length + 1
	}
	next.after = text[end:r.at]
	return next
}

// descend finds a dotted key below table, making the tables on the way.
func (r *statementReader) descend(table *Node, parts []span) *Item {
	var item *Item
	for _, part := range parts {
		key := TOML.unquote(r.text[part.start:part.end])
		item = r.members[member{table, key}]
		if item == nil {
			item = &Item{key: key, value: table.newTable(key)}
			r.members[member{table, key}] = item
			table.items = append(table.items, item)
		}
		table = item.value
	}
	return item
}

func (n *Node) newTable(key string) *Node {
	return &Node{doc: n.doc, spread: true, opened: true, path: append(slices.Clip(n.path), key)}
}

func (d *Doc) appendStatements(out []byte) []byte {
	for s := d.statements.next; s != d.statements; s = s.next {
		out = append(append(out, s.before...), s.key...)
		if !s.header {
			out = s.item.value.appendTo(out)
		}
		if d.unterminated && s.next == d.statements {
			return append(out, strings.TrimRight(s.after, "\r\n")...)
		}
		out = append(out, s.after...)
	}
	return out
}

// statements returns those that define the item and all below it, in the file's order.
func (i *Item) statements() []*statement {
	var all []*statement
	if i.statement != nil {
		all = append(all, i.statement)
	}
	if i.value.spread {
		for _, child := range i.value.items {
			all = append(all, child.statements()...)
		}
	}
	slices.SortStableFunc(all, func(a, b *statement) int { return cmp.Compare(a.order, b.order) })
	return all
}

// rename changes one part of the full key in each statement below the item that spells it.
func (i *Item) rename(part int, key string) {
	for _, s := range i.statements() {
		if part >= s.depth {
			s.key = s.keyWith(part, key, false)
		}
	}
}

// keyWith returns the statement's key with one part of the full key replaced, and if last, with none after it.
func (s *statement) keyWith(part int, key string, last bool) string {
	parts := TOML.keyParts(s.key, len(s.key)-len(strings.TrimLeft(s.key, "[ \t")))
	replaced := parts[part-s.depth]
	if last {
		replaced.end = parts[len(parts)-1].end
	}
	return s.key[:replaced.start] + TOML.quoteKey(key) + s.key[replaced.end:]
}

// addStatement writes a table at the top two levels as a section, and any other value as a pair.
func (n *Node) addStatement(at int, key string, value gjson.Result) *Node {
	item := &Item{key: key}
	if value.IsObject() && len(n.path) < 2 {
		item.value = n.newTable(key)
		if value.Raw != "{}" {
			n.sectionBefore(at).link(item.newHeader())
		}
		n.items = slices.Insert(n.items, at, item)
		value.ForEach(func(key, member gjson.Result) bool {
			item.value.addStatement(len(item.value.items), key.Str, member)
			return true
		})
		return item.value
	}
	item.value = &Node{doc: n.doc, text: n.doc.layOut(value, false, "")}
	previous := n.pairBefore(at)
	item.statement = &statement{item: item, order: previous.order, after: n.doc.newline}
	item.statement.before, _ = lastLine(previous.before)
	if previous.header {
		item.statement.key, item.statement.depth = TOML.quoteKey(key)+" = ", len(n.path)
	} else {
		item.statement.key, item.statement.depth = previous.keyWith(len(n.path), key, true), previous.depth
	}
	previous.link(item.statement)
	n.items = slices.Insert(n.items, at, item)
	return item.value
}

func (i *Item) newHeader() *statement {
	var parts []string
	for _, key := range i.value.path {
		parts = append(parts, TOML.quoteKey(key))
	}
	doc := i.value.doc
	i.statement = &statement{item: i, header: true, key: "[" + strings.Join(parts, ".") + "]", after: doc.newline}
	if doc.statements.next != doc.statements {
		i.statement.before = doc.newline
	}
	return i.statement
}

// pairBefore returns the statement after which a pair becomes a member of the table, near the given place.
func (n *Node) pairBefore(at int) *statement {
	inTable := func(s *statement) bool { return !s.header && s.depth <= len(n.path) }
	for _, item := range slices.Backward(n.items[:at]) {
		for _, s := range slices.Backward(item.statements()) {
			if inTable(s) {
				return s
			}
		}
	}
	if len(n.path) == 0 {
		return n.doc.statements
	}
	parent := n.doc.Root.Get(n.path[:len(n.path)-1]...)
	own := parent.items[parent.Index(n.path[len(n.path)-1])]
	if own.statement != nil {
		return own.statement
	}
	all := own.statements()
	if at := slices.IndexFunc(all, inTable); at >= 0 {
		return all[at]
	}
	n.sectionBefore(0).link(own.newHeader())
	return own.statement
}

// sectionBefore returns the statement after which sections become the table's member at the given place:
// the end of the sections that the member before it starts with. A table that was emptied keeps its place in the file.
func (n *Node) sectionBefore(at int) *statement {
	if len(n.items) == 0 {
		return cmp.Or(n.vacated, n.doc.statements.previous)
	}
	neighbour := n.items[max(at-1, 0)].statements()
	if len(neighbour) == 0 {
		return n.doc.statements.previous
	}
	s := neighbour[0]
	if at == 0 && s.header {
		return s.previous
	}
	for !s.next.header || slices.Contains(neighbour, s.next) {
		s = s.next
	}
	return s
}
