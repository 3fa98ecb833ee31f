package lockfile

import (
	"github.com/tidwall/gjson"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/lockmask"
)

// EntryDigest identifies what an entry launches. Credentials are masked first, since a digest would confirm
// a guess at one. Tool filters are left to the view.
func EntryDigest(server *clients.Server) string {
	var parts []string
	gjson.Parse(server.Definition()).ForEach(func(key, value gjson.Result) bool {
		if key.Str != "include" && key.Str != "exclude" && key.Str != "noTools" {
			parts = appendMasked(append(parts, key.Str), "", value)
		}
		return true
	})
	return digestOf(parts...)
}

// appendMasked flattens a value. A string's name is its key or, in a list of arguments, the flag before it.
func appendMasked(parts []string, name string, value gjson.Result) []string {
	switch value.Type {
	case gjson.String:
		return append(parts, lockmask.Value(name, value.Str))
	case gjson.JSON:
		parts = append(parts, value.Raw[:1])
		flag := ""
		value.ForEach(func(key, member gjson.Result) bool {
			if value.IsObject() {
				parts = appendMasked(append(parts, key.Str), key.Str, member)
			} else {
				parts = appendMasked(parts, flag, member)
				flag = lockmask.NameAfter(member.Str)
			}
			return true
		})
		return append(parts, value.Raw[len(value.Raw)-1:])
	}
	return append(parts, lockmask.Value(name, value.Raw))
}
