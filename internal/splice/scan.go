package splice

import "strings"

// The scanner finds where things end in text that a real parser has already accepted.

const whiteSpace = " \t\r\n"

// commentEnd returns the end of the comment that starts at text[at], or at if none does.
// A line comment ends before its line ending.
func (s Syntax) commentEnd(text string, at int) int {
	rest := text[at:]
	switch {
	case s == JSON && strings.HasPrefix(rest, "/*"):
		if length := strings.Index(rest[2:], "*/"); length >= 0 {
			return at + length + 4
		}
		return len(text)
	case s == JSON && strings.HasPrefix(rest, "//"), s == TOML && strings.HasPrefix(rest, "#"):
		line, _, _ := strings.Cut(rest, "\n")
		return at + len(strings.TrimSuffix(line, "\r"))
	}
	return at
}

// skipTrivia returns the first offset from at on that is neither white space nor in a comment.
func (s Syntax) skipTrivia(text string, at int) int { return s.skip(text, at, whiteSpace) }

func (s Syntax) skip(text string, at int, space string) int {
	for at < len(text) {
		if strings.IndexByte(space, text[at]) >= 0 {
			at++
		} else if end := s.commentEnd(text, at); end > at {
			at = end
		} else {
			break
		}
	}
	return at
}

// cutAtLineEnd splits trivia into what finishes the current line and the rest. With no line ending, all is the rest.
func (s Syntax) cutAtLineEnd(trivia string) (line, rest string) {
	if end := s.skip(trivia, 0, " \t"); end < len(trivia) {
		return trivia[:end], trivia[end:]
	}
	return "", trivia
}

func (s Syntax) opensString(c byte) bool { return c == '"' || (s == TOML && c == '\'') }

func (s Syntax) stringEnd(text string, at int) int {
	quote := text[at]
	delimiter := text[at : at+1]
	if s == TOML && at+2 < len(text) && text[at+1] == quote && text[at+2] == quote {
		delimiter = text[at : at+3]
	}
	for at += len(delimiter); at < len(text); at++ {
		if text[at] == '\\' && quote == '"' {
			at++
		} else if text[at] == quote && strings.HasPrefix(text[at:], delimiter) {
			break
		}
	}
	at += len(delimiter)
	// A multi-line string may end in quotes of its own.
	for len(delimiter) > 1 && at < len(text) && text[at] == quote {
		at++
	}
	return at
}

// valueEnd returns the end of the value that starts at text[at].
func (s Syntax) valueEnd(text string, at int) int {
	if s.opensString(text[at]) {
		return s.stringEnd(text, at)
	}
	if text[at] != '{' && text[at] != '[' {
		end := len(text)
		if length := strings.IndexAny(text[at:], ",]}#/\r\n"); length >= 0 {
			end = at + length
		}
		return at + len(strings.TrimRight(text[at:end], whiteSpace))
	}
	for depth := 0; ; at++ {
		switch text[at] {
		case '"', '\'':
			at = s.stringEnd(text, at) - 1
		case '/', '#':
			at = max(at, s.commentEnd(text, at)-1)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
}

// A span is a range of offsets.
type span struct{ start, end int }

// keyParts returns the parts of the key, dotted in TOML, that starts at text[at].
func (s Syntax) keyParts(text string, at int) []span {
	var parts []span
	for {
		var end int
		if s.opensString(text[at]) {
			end = s.stringEnd(text, at)
		} else {
			end = at + strings.IndexAny(text[at:], " \t.=]")
		}
		parts = append(parts, span{at, end})
		at = s.skipTrivia(text, end)
		if text[at] != '.' {
			return parts
		}
		at = s.skipTrivia(text, at+1)
	}
}

// lastLine returns the indentation of the last line of trivia, and whether that is a line of its own.
func lastLine(trivia string) (indent string, ownLine bool) {
	at := strings.LastIndexByte(trivia, '\n')
	return leadingSpace(trivia[at+1:]), at >= 0
}

func leadingSpace(trivia string) string {
	return trivia[:len(trivia)-len(strings.TrimLeft(trivia, whiteSpace))]
}
