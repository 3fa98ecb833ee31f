package secret

import "strings"

var passwordPattern = lazyPattern(`://[^\s/:@]*:([^\s?]*[^\s?/])@`)

// Named masks what a name marks as a credential in the value of a variable, header or flag: all of it, or a
// part such as a URL's password. Unlike Args and URL it keeps whatever may be a setting, as in ?toolsets=all.
func Named(name, value string) string {
	isCredential := func(name, value string) bool { return IsName(name) && !isPath(value) && !isSwitch(value) }
	if isCredential(name, value) && !strings.HasPrefix(value, "--") {
		return hide(value, ignore)
	}
	if header, rest, cut := strings.Cut(value, ": "); cut && !strings.ContainsAny(header, ` "=`) && isCredential(header, rest) {
		return header + ": " + hide(rest, ignore)
	}
	always := func([]string) bool { return true }
	afterName := func(groups []string) bool { return isCredential(groups[1], groups[3]) }
	if strings.Contains(value, "://") {
		value = maskLastGroup(passwordPattern(), value, ignore, always)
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
