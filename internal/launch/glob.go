package launch

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Match reports whether name matches any of the globs, in which * is any text, ? is one character
// and \ makes the next character literal.
func Match(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return match.Match(name, glob) })
}

// Literal returns the glob that matches name and nothing else.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`).Replace(name)
}

// Unescape undoes Literal.
func Unescape(glob string) string {
	return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(glob)
}
