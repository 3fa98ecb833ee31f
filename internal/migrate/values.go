package migrate

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/splice"
)

// jsonObject returns an object with one member.
func jsonObject[Value any](key string, value Value) string {
	object, _ := sjson.Set("{}", key, value) // The keys are ours, and the values always encode.
	return object
}

// setList gives a table a list of strings, or with none takes it away. A list that is right keeps its layout.
func setList(table *splice.Node, key string, texts []string) {
	if slices.Equal(table.Get(key).Strings(), texts) {
		return
	}
	at := table.Index(key)
	if table.Delete(key); at < 0 {
		at = table.Len()
	}
	if len(texts) > 0 {
		table.Add(at, key, jsonList(texts))
	}
}

func jsonList(texts []string) string {
	quoted := make([]string, len(texts))
	for at, text := range texts {
		quoted[at] = jsondoc.String(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// tableAt descends through tables, adding those that are missing.
func tableAt(table *splice.Node, keys []string) (*splice.Node, error) {
	for _, key := range keys {
		next := table.Get(key)
		if next == nil {
			next = table.Add(table.Len(), key, "{}")
		}
		if table = next; !table.IsTable() {
			return nil, errors.New("its map of servers is not a table")
		}
	}
	return table, nil
}

// textsIn returns every string in a value.
func textsIn(value *splice.Node) []string {
	if value.IsString() {
		return []string{value.Text()}
	}
	var texts []string
	for at := range value.Len() {
		texts = append(texts, textsIn(value.At(at))...)
	}
	return texts
}
