package secret

import (
	"cmp"
	"slices"
	"strings"
)

// A span is the place of a password in a text.
type span struct{ from, to int }

// maskSpans masks the spans in text, and tells found of each password as it is written and as a driver reads it.
func maskSpans(text string, spans []span, found func(string)) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var out strings.Builder
	done := 0
	for _, place := range spans {
		if place.to <= done {
			continue
		}
		password := text[max(place.from, done):place.to]
		out.WriteString(text[done:max(place.from, done)] + hide(password, found))
		hide(unescaper.Replace(password), found)
		done = place.to
	}
	return out.String() + text[done:]
}

var unescaper = strings.NewReplacer(`}}`, `}`, `''`, `'`, `""`, `"`, `\\`, `\`, `\'`, `'`, `\"`, `"`, `\ `, ` `)

// shellWords returns the places of the words in a command line, each without the quotes around it.
// An operator such as && gives an empty word. A list that a program printed, as in ['-u', 'ann'], is read the same way.
func shellWords(line string) []span {
	var words []span
	for _, at := range shellWordPattern().FindAllStringIndex(line, -1) {
		word := span{at[0], at[1]}
		switch first := line[word.from]; {
		case strings.IndexByte(";&|\n`()", first) >= 0:
			word.to = word.from
		case (first == '"' || first == '\'') && word.to-word.from > 1 && line[word.to-1] == first:
			word = span{word.from + 1, word.to - 1}
		}
		words = append(words, word)
	}
	return words
}

var shellWordPattern = lazyPattern(`[;&|\n\x60()]|\B"(?:[^"\\]|\\.)*"\B|\B'[^']*'\B|` +
	`(?:[^\s;&|\x60()"'\[\],{:]|\\.)(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s;&|\x60()\\]|\\.?)*`)

// passwordsInLine finds the passwords in the words of a command line: those after a flag and, if the line is one
// that a shell runs, those inside a word. No mask then covers more than one word, so none can hide a command.
func passwordsInLine(line string, isScript bool) []span {
	places := shellWords(line)
	words := make([]string, len(places))
	for i, place := range places {
		words[i] = line[place.from:place.to]
	}
	var spans []span
	for start := 0; start < len(words); {
		count := slices.Index(words[start:], "")
		if count < 0 {
			count = len(words) - start
		}
		command := readCommand(words[start : start+count])
		for i, word := range command.words {
			inWord := command.passwordAt(i)
			if isScript {
				inWord = append(inWord, passwordsIn(word, true)...)
			}
			for _, password := range inWord {
				password = span{places[start+i].from + password.from, places[start+i].from + password.to}
				runsCommand := commandStart(line[password.from:password.to]) >= 0 || strings.HasPrefix(line[max(password.to-1, 0):], "$(")
				if !isScript || !runsCommand {
					spans = append(spans, password)
				}
			}
		}
		start += count + 1
	}
	return spans
}

// commandStart returns where a shell would start to run a command in text, or -1.
func commandStart(text string) int {
	if at := substitutionPattern().FindStringIndex(text); at != nil {
		return at[0]
	}
	return -1
}

var substitutionPattern = lazyPattern(`\$\(.*\)|\x60.*\x60`)
