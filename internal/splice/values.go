package splice

import (
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// List returns a list of strings as JSON, on one line.
func List(texts []string) string {
	quoted := make([]string, len(texts))
	for at, text := range texts {
		quoted[at] = jsondoc.String(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// SetList gives a table a list of strings, or with none removes the key. A list that is already right keeps its layout.
func (n *Node) SetList(key string, texts []string) {
	if slices.Equal(n.Get(key).Strings(), texts) {
		return
	}
	at := n.Index(key)
	n.Delete(key)
	if at < 0 {
		at = n.Len()
	}
	if len(texts) > 0 {
		n.Add(at, key, List(texts))
	}
}

// TableAt descends through tables, adding those that are missing. It returns nil if a key holds anything else.
func (n *Node) TableAt(keys ...string) *Node {
	for _, key := range keys {
		next := n.Get(key)
		if next == nil {
			next = n.Add(n.Len(), key, "{}")
		}
		if !next.IsTable() {
			return nil
		}
		n = next
	}
	return n
}

// AllStrings returns every string in a value, at any depth.
func (n *Node) AllStrings() []string {
	if n.IsString() {
		return []string{n.Text()}
	}
	var texts []string
	for at := range n.Len() {
		texts = append(texts, n.At(at).AllStrings()...)
	}
	return texts
}
