package secret

import "strings"

// Named masks what a name marks as a credential in the value of a variable, header or flag: all of it, or a
// part such as a URL's password. Unlike Args and URL it keeps whatever may be a setting, as in ?toolsets=all.
func Named(name, value string) string { return maskNamed(name, value, ignore) }

// Suspect reports whether the value of a variable, header or flag of this name may be a credential written out.
// It is true wherever Literal is, and for a weak password or a random word too.
func Suspect(name, value string) bool {
	value = value[:min(len(value), maxJudged)]
	suspect := Literal(name, value)
	maskNamed(name, value, func(found string) {
		suspect = suspect || (len(found) >= shortestCodeword && !isPlaceholder(found))
	})
	maskText(value, func(found string) { suspect = suspect || (isRandom(found) && !isPlaceholder(found)) })
	return suspect
}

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
