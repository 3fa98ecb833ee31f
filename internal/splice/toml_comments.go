package splice

import (
	"slices"
	"strings"
)

// DetachComments keeps in their place the comments of a TOML file that stand between two sections and are not about
// the second. Otherwise Cut takes all that is above a header along with it.
//
// Two headers count as one section if their first two keys agree, as those of a server and of its variables do.
func (d *Doc) DetachComments() {
	if d.Syntax != TOML {
		return
	}
	var section []string
	for s := d.statements.next; s != d.statements; s = s.next {
		if !s.header || s.item == nil {
			continue
		}
		previous, path := section, s.item.value.path
		section = path[:min(len(path), 2)]
		if length := unrelatedLength(s.before); length > 0 && !slices.Equal(previous, section) {
			s.previous.link(&statement{header: true, after: s.before[:length], order: s.order})
			s.before = s.before[length:]
		}
	}
}

// unrelatedLength returns how much of the text above a header is not about it: all up to the last comment that a
// blank line follows, that is a setting which was commented out, or that is a directive such as #:schema.
func unrelatedLength(above string) int {
	length, at, commentEnd := 0, 0, 0
	for line := range strings.Lines(above) {
		at += len(line)
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		switch {
		case isComment && (strings.HasPrefix(comment, ":") || isSetting(comment)):
			length, commentEnd = at, at
		case isComment:
			commentEnd = at
		case strings.HasSuffix(line, "\n"):
			length = commentEnd
		}
	}
	return length
}

// isSetting reports whether a comment's text looks like a key with its value, a header, or the end of an array.
func isSetting(comment string) bool {
	comment = strings.TrimLeft(comment, "# \t")
	key, _, isPair := strings.Cut(comment, "=")
	return (isPair && len(strings.Fields(key)) == 1) || (strings.HasSuffix(comment, "]") && len(strings.Fields(comment)) == 1)
}
