package tokencount

import (
	"cmp"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// Form returns the text that stands for a tool: the compact JSON {"name":…,"description":…,"input_schema":…}.
// The schema, which is JSON or "", keeps its key order. Strings are escaped as JSON.stringify does it,
// so that the count does not depend on how a server's JSON library writes them.
func Form(name, description, schema string) string {
	form := make([]byte, 0, len(name)+len(description)+len(schema)+64)
	form = jsondoc.AppendString(append(form, `{"name":`...), name)
	form = jsondoc.AppendString(append(form, `,"description":`...), description)
	form = appendCompact(append(form, `,"input_schema":`...), cmp.Or(schema, "{}"))
	return string(append(form, '}'))
}

func appendCompact(out []byte, json string) []byte {
	for at := 0; at < len(json); at++ {
		switch json[at] {
		case ' ', '\t', '\r', '\n':
		case '"':
			start, escaped := at, false
			for at++; at < len(json) && json[at] != '"'; at++ {
				if json[at] == '\\' {
					escaped = true
					at++
				}
			}
			literal := json[start:min(at+1, len(json))]
			if escaped {
				out = jsondoc.AppendString(out, gjson.Parse(literal).Str)
			} else {
				out = append(out, literal...)
			}
		default:
			out = append(out, json[at])
		}
	}
	return out
}
