package secret

import "strings"

// Named masks what a name marks as a credential in the value of a variable, header or flag: all of it, or a
// part such as a URL's password. Unlike Args and URL it keeps whatever may be a setting, as in ?toolsets=all.
func Named(name, value string) string {
	if holdsCredential(name, value) && !strings.HasPrefix(value, "--") {
		return hide(value, ignore)
	}
	if header, rest, cut := strings.Cut(value, ": "); cut && !strings.ContainsAny(header, ` "=`) && holdsCredential(header, rest) {
		return header + ": " + hide(rest, ignore)
	}
	if isUserFlag(name, value) {
		return maskAfter(":", value, ignore)
	}
	if strings.Contains(value, "@") {
		value = maskPasswords(value, ignore)
	}
	afterCredentialName := func(groups []string) bool { return afterName(groups) && holdsCredential(groups[1], groups[3]) }
	if strings.Contains(value, " ") {
		value = maskLastGroup(schemePattern(), value, ignore, always)
		value = maskLastGroup(flagPattern(), value, ignore, afterCredentialName)
	}
	if strings.ContainsAny(value, "=:") {
		value = maskLastGroup(pairPattern(), value, ignore, afterCredentialName)
	}
	return value
}
