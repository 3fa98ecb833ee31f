package prompt

import (
	"path"
	"slices"
	"strings"
)

// An Import is an @path in a guide.
type Import struct {
	Target string
	Line   int
}

// namesFile tells an import from a mention of a person, a package, a URL or a decorator, which is written in the same way.
func (i Import) namesFile() bool {
	target := strings.TrimRight(i.Target, trailingPunctuation)
	if strings.Contains(target, "://") {
		return false
	}
	extension := strings.ToLower(path.Ext(target))
	if slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml", ".png", ".jpg", ".pdf"}, extension) {
		return true
	}
	isRelative := strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../") || strings.HasPrefix(target, "~/")
	hasLetters := strings.ContainsFunc(extension, isLetter)
	return hasLetters && (isRelative || strings.Contains(target, "/"))
}

const trailingPunctuation = `.,;:!?)]"'*`

// MarkdownImports finds imports as a client does that parses Markdown: also in emphasis and in a link's text, and not in
// indented code. A backslash escapes a space, and a #fragment or the punctuation of the sentence is not part of the path.
func MarkdownImports(text string) []Import {
	var found []Import
	for line := range proseLines(text) {
		if line.indentedCode {
			continue
		}
		for _, target := range mentions(strings.ReplaceAll(line.text, `\ `, "\x00"), " \t*_[>|") {
			if end := strings.IndexAny(target, "#]*|<"); end >= 0 {
				target = target[:end]
			}
			target = strings.ReplaceAll(strings.TrimRight(target, trailingPunctuation), "\x00", " ")
			if target != "" && (isLetter(rune(target[0])) || strings.ContainsAny(target[:1], "0123456789._-~/")) {
				found = append(found, Import{target, line.number})
			}
		}
	}
	return found
}

// WordImports finds imports as a client does that takes every word which starts with @, up to the next space.
func WordImports(text string) []Import {
	var found []Import
	for line := range proseLines(text) {
		for _, target := range mentions(line.text, " \t") {
			if isLetter(rune(target[0])) || target[0] == '.' || target[0] == '/' {
				found = append(found, Import{target, line.number})
			}
		}
	}
	return found
}

// mentions returns the words that follow an @ which starts the line or comes after one of these characters.
// Code in backticks is passed over.
func mentions(line, after string) []string {
	var words []string
	if !strings.Contains(line, "@") {
		return nil
	}
	for at := 0; at < len(line); at++ {
		switch {
		case line[at] == '`':
			ticks := leadingRun(line[at:])
			at += len(ticks) - 1
			if length := strings.Index(line[at+1:], ticks); length >= 0 {
				at += length + len(ticks)
			}
		case line[at] == '@' && (at == 0 || strings.IndexByte(after, line[at-1]) >= 0):
			word := line[at+1:]
			if end := strings.IndexAny(word, " \t`"); end >= 0 {
				word = word[:end]
			}
			at += len(word)
			if word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

func isLetter(r rune) bool { return (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') }
