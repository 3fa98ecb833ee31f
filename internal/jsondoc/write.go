package jsondoc

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Canonical returns a value with its keys sorted and no white space.
func Canonical(value gjson.Result) json.RawMessage {
	switch {
	case value.IsObject():
		members := map[string]json.RawMessage{}
		for _, member := range Members(value) {
			members[member.Key.Str] = Canonical(member.Value)
		}
		text, _ := json.Marshal(members) // The members are valid JSON.
		return text
	case value.IsArray():
		items := []json.RawMessage{}
		for _, item := range Items(value) {
			items = append(items, Canonical(item))
		}
		text, _ := json.Marshal(items) // So are the items.
		return text
	case value.Type == gjson.String:
		return AppendString(nil, value.Str)
	}
	return json.RawMessage(value.Raw)
}

// Object writes members as a JSON object. Of a repeated key, the first counts.
func Object(members []Member) string {
	seen := map[string]bool{}
	var parts []string
	for _, member := range members {
		if !seen[member.Key.Str] {
			seen[member.Key.Str] = true
			parts = append(parts, member.Key.Raw+":"+member.Value.Raw)
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}
