package results

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
)

// A node is a value in a JSON document, with the way to it.
type node struct {
	parent *node
	// child's offsets count from the start of the document.
	child
	index int
}

func (n *node) isItem() bool { return n.parent != nil && n.key == "" }

// path returns the gjson path of the node.
func (n *node) path() string {
	if n.parent == nil {
		return ""
	}
	step := strconv.Itoa(n.index)
	if n.key != "" {
		step = gjson.Escape(wire.Unquote(n.key))
	}
	if n.parent.parent == nil {
		return step
	}
	return n.parent.path() + "." + step
}

func (n *node) label() string {
	if n.parent == nil {
		return ""
	}
	return "path " + clip(n.path(), 60) + ": "
}

type jsonSearch struct {
	*search
	text, folded string
}

func (s *search) inJSON(d document) {
	j := jsonSearch{s, d.text, fold(d.text)}
	root := &node{child: child{value: d.text[d.start:d.end], start: d.start, valueAt: d.start}}
	s.inLines(document{text: d.text[:d.start]}, 0, func() string { return "" })
	if d.kind == oneValue {
		j.visit(root)
	} else {
		index := 0
		for at, raw := range containers(root.value) {
			j.visit(&node{root, child{value: raw, start: d.start + at, valueAt: d.start + at}, index})
			index++
		}
	}
	s.inLines(document{text: d.text[d.end:]}, d.end, func() string { return "after the JSON:" })
}

func (j jsonSearch) rankOf(start, end int) rank {
	_, r := j.needle.inFolded(j.text[start:end], j.folded[start:end])
	return r
}

// visit adds the records in a node that hold the needle. A record is the outermost object that fits an answer,
// unless it only wraps a list of records. One that does not fit is abridged, and the records in it count by themselves.
func (j jsonSearch) visit(n *node) {
	best := j.rankOf(n.start, n.end())
	if best == ranks {
		return
	}
	_, small := compact(n.value, j.recordTokens())
	switch {
	case small && (!isContainer(n.value) || isRecord(n)):
		j.addValue(n, best)
		return
	case !isContainer(n.value):
		j.visitLongString(n, best)
		return
	}
	own, inChild := ranks, false
	for index, c := range children(n.value) {
		c.start, c.valueAt = c.start+n.valueAt, c.valueAt+n.valueAt
		r := j.rankOf(c.start, c.end())
		if r == ranks {
			continue
		}
		inChild = true
		inner := &node{n, c, index}
		inValue := j.rankOf(c.valueAt, c.end()) != ranks
		_, smallChild := compact(c.value, j.recordTokens()/2)
		switch {
		case inValue && (isArray(n.value) || holdsRecords(c.value) || !smallChild || (isObject(c.value) && !n.isItem())):
			j.visit(inner)
		case !n.isItem() && !inValue:
			j.addValue(inner, r)
		default:
			own = min(own, r)
		}
	}
	if !inChild {
		own = best
	}
	if own != ranks {
		j.addValue(n, own)
	}
}

// recordTokens leaves room for a record's label and ancestors.
func (j jsonSearch) recordTokens() int { return j.tokens - min(j.tokens/8, 100) }

// isRecord is false for the root, a list, an object that wraps a list, and a node of a tree that has nodes under it.
func isRecord(n *node) bool {
	if n.parent == nil || holdsRecords(n.value) {
		return false
	}
	for _, c := range children(n.value) {
		if holdsRecords(c.value) && (!n.isItem() || firstKey(gjson.Get(c.value, "0").Raw) == firstKey(n.value)) {
			return false
		}
	}
	return true
}

func holdsRecords(raw string) bool {
	return isArray(raw) && isContainer(raw[1+span(raw[1:], isSpace):])
}

func firstKey(raw string) string {
	for _, c := range children(raw) {
		return c.key
	}
	return ""
}

// addValue adds a value as it is written, or abridged if that does not fit.
func (j jsonSearch) addValue(n *node, r rank) {
	j.add(r, func(out *sheet, _ bool) {
		start := len(out.text)
		writeAncestors(out, n.parent, j.tokens-j.recordTokens())
		room := j.tokens - estimate(string(out.text[start:])+n.label()) - noteTokens
		switch {
		case n.key != "" && fits(j.text[n.start:n.end()], room):
			out.line(n.parent.label() + j.text[n.start:n.end()])
		case fits(n.value, room):
			out.line(n.label() + n.value)
		default:
			out.line(n.label() + abridge(n.value, room, j.needle))
		}
	})
}

// visitLongString searches a string as the text that it holds, such as a diff or a page.
func (j jsonSearch) visitLongString(n *node, r rank) {
	before := j.total
	j.inLines(document{text: wire.Unquote(n.value)}, n.valueAt, func() string {
		out := newSheet()
		writeAncestors(out, n.parent, j.tokens/8)
		return string(out.text) + "in the text at " + n.label()
	})
	if j.total == before {
		j.addValue(n, r)
	}
}

// writeAncestors names the records that a match is in, the nearest ones if there is no room for all.
func writeAncestors(out *sheet, n *node, tokens int) {
	for n != nil && (!n.isItem() || !isObject(n.value)) {
		n = n.parent
	}
	if n == nil || out.shown[place{ancestor, 0, n.valueAt}] {
		return
	}
	line := "in " + n.label() + identity(n.value)
	if left := tokens - estimate(line); left >= 0 {
		writeAncestors(out, n.parent, left)
		out.shown[place{ancestor, 0, n.valueAt}] = true
		out.line(line)
	}
}

// identity returns the first few short members of an object, which as a rule are its id and name.
func identity(object string) string {
	var members []string
	for _, c := range children(object) {
		if !isContainer(c.value) && fits(c.key+c.value, 14) {
			members = append(members, c.key+":"+c.value)
		}
		if len(members) == 3 {
			break
		}
	}
	return "{" + strings.Join(append(members, "…}"), ",")
}
