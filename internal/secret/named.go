package secret

import "strings"

// Named masks what a name marks as a credential in the value of a variable, header or flag: all of it, or a
// part such as a URL's password. Unlike Args and URL it keeps whatever may be a setting, as in ?toolsets=all.
func Named(name, value string) string {
	if isCredential(name, value) && !strings.HasPrefix(value, "--") {
		return hide(value, ignore)
	}
	if header, rest, cut := strings.Cut(value, ": "); cut && !strings.ContainsAny(header, ` "=`) && isCredential(header, rest) {
		return header + ": " + hide(rest, ignore)
	}
	if isUserFlag(name, value) {
		return maskAfter(":", value, ignore)
	}
	if strings.Contains(value, "@") {
		value = maskPasswords(value, ignore)
	}
	if strings.Contains(value, " ") {
		value = maskLastGroup(schemePattern(), value, ignore, always)
		value = maskLastGroup(flagPattern(), value, ignore, afterName)
	}
	if strings.ContainsAny(value, "=:") {
		value = maskLastGroup(pairPattern(), value, ignore, afterName)
	}
	return value
}
