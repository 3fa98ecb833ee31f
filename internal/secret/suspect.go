package secret

import (
	"slices"
	"strings"
)

// Suspect reports whether the value of a variable, header or flag of this name may be a credential written out.
// It is true wherever Literal is, and for a weak password or a random word too.
func Suspect(name, value string) bool {
	value = value[:min(len(value), maxJudged)]
	suspect := Literal(name, value)
	judge := func(found string) { suspect = suspect || (len(found) >= shortestCodeword && !isPlaceholder(found)) }
	maskNamed(name, value, judge)
	maskSpans(value, slices.Concat(loginPasswords(value, true), urlPasswords(value), readCommand([]string{name, value}).passwordAt(1)), judge)
	if listPattern().MatchString(value) {
		maskSpans(value, keywordPasswords(value, true), judge)
	}
	maskText(value, func(found string) { suspect = suspect || (isRandom(found) && !isPlaceholder(found)) })
	return suspect
}

// maskNamed masks what a name marks as a credential. It keeps whatever may be a setting, as in ?toolsets=all.
func maskNamed(name, value string, found func(string)) string {
	if holdsCredential(name, value) && !strings.HasPrefix(value, "--") {
		return hide(value, found)
	}
	if header, rest, cut := strings.Cut(value, ": "); cut && !strings.ContainsAny(header, ` "=`) && holdsCredential(header, rest) {
		return header + ": " + hide(rest, found)
	}
	if isUserFlag(name, value) {
		return maskAfter(":", value, found)
	}
	if strings.Contains(value, "@") {
		value = maskPasswords(value, found)
	}
	afterCredentialName := func(groups []string) bool { return afterName(groups) && holdsCredential(groups[1], groups[3]) }
	if strings.Contains(value, " ") {
		value = maskLastGroup(schemePattern(), value, found, always)
		value = maskLastGroup(flagPattern(), value, found, afterCredentialName)
	}
	if strings.ContainsAny(value, "=:") {
		value = maskLastGroup(pairPattern(), value, found, afterCredentialName)
	}
	return value
}
