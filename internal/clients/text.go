package clients

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"mcpbudget/internal/plain"
)

// sanitize replaces each UTF-16 unit of name with an underscore, but for ASCII letters, digits and those in keep.
func sanitize(name, keep string) string { return replaceOthers(name, keep, "_") }

// replaceOthers is sanitize with another replacement.
func replaceOthers(name, keep, replacement string) string {
	var out strings.Builder
	out.Grow(len(name))
	for _, r := range name {
		if plain.IsAlphanumeric(r) || strings.ContainsRune(keep, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Repeat(replacement, max(utf16.RuneLen(r), 1)))
		}
	}
	return out.String()
}

// onlyOf reports whether text is one or more ASCII letters, digits and characters of others.
func onlyOf(text, others string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !plain.IsAlphanumeric(r) && !strings.ContainsRune(others, r)
	})
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// keepFirst sets a reason, unless one is set already.
func keepFirst(reason *string, text string) { *reason = cmp.Or(*reason, text) }
