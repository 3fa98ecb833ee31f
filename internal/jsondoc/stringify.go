package jsondoc

import "fmt"

// AppendString appends text as a JSON string, escaped as JSON.stringify does it: <, >, & and U+2028 stay as they are.
func AppendString(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for at := range len(text) {
		c := text[at]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, text[start:at]...)
		start = at + 1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\b', '\t', '\n', '\f', '\r':
			out = append(out, '\\', "btn.fr"[c-'\b'])
		default:
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, text[start:]...), '"')
}

// String returns text as a JSON string; see AppendString.
func String(text string) string { return string(AppendString(nil, text)) }
