package jsondoc

import "strings"

// TooDeepAt returns the offset of the first bracket in JSON that is nested more than limit deep, or -1.
// The text need not be valid.
func TooDeepAt(text string, limit int) int {
	if len(text) <= limit || strings.Count(text, "{")+strings.Count(text, "[") <= limit {
		return -1
	}
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '{', '[':
			depth++
			if depth > limit {
				return at
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}
