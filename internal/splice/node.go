package splice

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A Node is a value in a Doc. The methods that read take a nil Node for an absent value.
type Node struct {
	doc *Doc
	// text is the value as written. Once a table or an array is opened, the fields below stand for it.
	text string
	// indent is that of the line on which the value starts.
	indent string

	opened bool
	items  []*Item
	// head finishes the line of the opening bracket, and tail comes before the closing one.
	head, tail    string
	trailingComma bool
	// padded is set by Mark.
	padded bool

	// spread is true for a TOML table that is made of statements and has no brackets. path is its full key.
	spread bool
	path   []string
	// vacated is the statement after which the member that was last cut from a spread table began.
	vacated *statement
}

// An Item is a member of a table or an element of an array, with the comments that belong to it.
type Item struct {
	key   string
	value *Node
	// It is written as before, rawKey, separator, value, gap, a comma, and after, which finishes its line.
	before, rawKey, separator, gap, after string
	// statement is the header or the pair that defines a member of a spread table, if one does.
	statement *statement
}

// Value returns the item's value.
func (i *Item) Value() *Node { return i.value }

// IsTable reports whether n is a JSON object or a TOML table.
func (n *Node) IsTable() bool { return n != nil && (n.spread || n.text[0] == '{') }

// IsArray reports whether n is an array.
func (n *Node) IsArray() bool { return n != nil && !n.spread && n.text[0] == '[' }

// IsString reports whether n is a string.
func (n *Node) IsString() bool { return n != nil && !n.spread && n.doc.Syntax.opensString(n.text[0]) }

// Len counts the members or the elements.
func (n *Node) Len() int { return len(n.open()) }

// At returns an array's element.
func (n *Node) At(index int) *Node { return n.open()[index].value }

// Get descends through tables. Of a repeated key the last counts, as in JSON.parse.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		at := n.Index(key)
		if at < 0 {
			return nil
		}
		n = n.items[at].value
	}
	return n
}

// Index returns the place of the last member with this key, or -1.
func (n *Node) Index(key string) int {
	if n.IsTable() {
		for at, item := range slices.Backward(n.open()) {
			if item.key == key {
				return at
			}
		}
	}
	return -1
}

// Keys lists a table's keys as written, a repeated one each time.
func (n *Node) Keys() []string {
	var keys []string
	if n.IsTable() {
		for _, item := range n.open() {
			keys = append(keys, item.key)
		}
	}
	return keys
}

// Members returns a table's values by key.
func (n *Node) Members() map[string]*Node {
	members := map[string]*Node{}
	for at, key := range n.Keys() {
		members[key] = n.items[at].value
	}
	return members
}

// Text returns the value of a string, the spelling of another scalar, and otherwise "".
func (n *Node) Text() string {
	if n == nil || n.IsTable() || n.IsArray() {
		return ""
	}
	return n.doc.Syntax.unquote(n.text)
}

// Strings returns the Text of each element of an array.
func (n *Node) Strings() []string {
	var texts []string
	if n.IsArray() {
		for _, item := range n.open() {
			texts = append(texts, item.value.Text())
		}
	}
	return texts
}

// Equal reports whether two values mean the same, whatever their layout and the order of their keys.
func Equal(a, b *Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case !a.opened && !b.opened && a.text == b.text:
		return true
	case a.IsTable() && b.IsTable():
		return maps.EqualFunc(a.Members(), b.Members(), Equal)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.open(), b.open(), func(a, b *Item) bool { return Equal(a.value, b.value) })
	}
	return a.IsString() && b.IsString() && a.Text() == b.Text()
}

// EqualOutside is Equal for all but the values at these keys.
func EqualOutside(a, b *Node, except [][]string) bool {
	if len(except) == 0 {
		return Equal(a, b)
	}
	below := map[string][][]string{}
	for _, keys := range except {
		if len(keys) == 0 {
			return true
		}
		below[keys[0]] = append(below[keys[0]], keys[1:])
	}
	first, second := a.Members(), b.Members()
	both := maps.Clone(first)
	maps.Copy(both, second)
	for key := range both {
		if !EqualOutside(first[key], second[key], below[key]) {
			return false
		}
	}
	return true
}

func (s Syntax) unquote(text string) string {
	if !s.opensString(text[0]) {
		return text
	}
	if s == JSON {
		return gjson.Parse(text).Str
	}
	var pair struct{ V string }
	_ = toml.Unmarshal([]byte("V="+text), &pair) // Open has checked the text.
	return pair.V
}

// quote writes a string that both syntaxes accept: TOML also forbids a bare DEL.
func quote(text string) string { return strings.ReplaceAll(jsondoc.String(text), "\x7f", `\u007f`) }

func (s Syntax) quoteKey(key string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if s == TOML && key != "" && strings.Trim(key, bare) == "" {
		return key
	}
	return quote(key)
}

// open cuts a table or an array into its items, once.
func (n *Node) open() []*Item {
	if !n.IsTable() && !n.IsArray() {
		return nil
	}
	if n.opened {
		return n.items
	}
	n.opened = true
	syntax, text := n.doc.Syntax, n.text
	finishesLine := &n.head
	for from := 1; ; {
		at := syntax.skipTrivia(text, from)
		var before string
		*finishesLine, before = syntax.cutAtLineEnd(text[from:at])
		if at == len(text)-1 {
			n.tail = before
			return n.items
		}
		var item *Item
		item, from = n.readItem(before, at)
		comma := syntax.skipTrivia(text, from)
		n.trailingComma = text[comma] == ','
		if n.trailingComma {
			item.gap, from = text[from:comma], comma+1
		}
		n.items, finishesLine = append(n.items, item), &item.after
	}
}

func (n *Node) readItem(before string, at int) (item *Item, end int) {
	syntax, text := n.doc.Syntax, n.text
	item = &Item{before: before}
	if n.IsTable() {
		parts := syntax.keyParts(text, at)
		keyEnd := parts[len(parts)-1].end
		item.rawKey, item.key = text[at:keyEnd], text[at:keyEnd]
		if len(parts) == 1 {
			item.key = syntax.unquote(item.rawKey)
		}
		at = syntax.skipTrivia(text, syntax.skipTrivia(text, keyEnd)+1)
		item.separator = text[keyEnd:at]
	}
	end = syntax.valueEnd(text, at)
	item.value = &Node{doc: n.doc, text: text[at:end], indent: n.indentAfter(before)}
	return item, end
}

func (n *Node) indentAfter(before string) string {
	if indent, ownLine := lastLine(before); ownLine {
		return indent
	}
	return n.indent
}

func (n *Node) appendTo(out []byte) []byte {
	if !n.opened {
		return append(out, n.text...)
	}
	out = append(append(out, n.text[0]), n.head...)
	previous := n.head
	appendTrivia := func(trivia string) {
		// What finished a line must still do so, or a comment would swallow its new neighbour.
		if previous != "" && !strings.HasPrefix(strings.TrimLeft(trivia, "\r"), "\n") {
			out = append(out, n.doc.newline...)
		}
		out = append(out, trivia...)
	}
	for at, item := range n.items {
		appendTrivia(item.before)
		out = item.value.appendTo(append(append(out, item.rawKey...), item.separator...))
		out = append(out, item.gap...)
		if at < len(n.items)-1 || n.trailingComma {
			out = append(out, ',')
		}
		out, previous = append(out, item.after...), item.after
	}
	appendTrivia(n.tail)
	return append(out, n.text[len(n.text)-1])
}
