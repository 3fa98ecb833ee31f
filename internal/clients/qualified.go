package clients

import "strings"

// Several clients give a tool the name mcp__SERVER__TOOL, and documents use that form whichever client reads them.

// QualifiedStart starts every such name.
const QualifiedStart = "mcp__"

// Spell returns a server's or a tool's name as it stands in mcp__SERVER__TOOL.
func Spell(name string) string { return sanitize(name, "_-") }

// QualifiedPrefix returns what goes before the name of each of a server's tools.
func QualifiedPrefix(server string) string { return QualifiedStart + Spell(server) + "__" }

// SplitRules splits a list of permission rules at the commas and spaces outside parentheses.
func SplitRules(list string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case depth == 0 && (r == ',' || r <= ' '):
			return 0
		}
		return r
	}, list), func(r rune) bool { return r == 0 })
}
