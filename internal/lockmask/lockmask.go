// Package lockmask says what an entry's digest in the lock leaves out: the values that a name marks as credentials.
//
// These rules are part of the lock's format. Any change, even one that finds more credentials, makes committed locks
// stale. That is why they share nothing with package secret, which masks what is shown and is free to improve.
package lockmask

import (
	"regexp"
	"strings"
	"sync"
)

const mask = "***"

// Each pattern's last group is a value. Where there are three groups, the first two are a name and a separator.
var patterns = sync.OnceValue(func() (p struct{ url, dsn, scheme, flag, pair *regexp.Regexp }) {
	p.url = regexp.MustCompile(`://[^\s/:@]*:([^\s?]*[^\s?/])@`)
	p.dsn = regexp.MustCompile(`\w:(\S+?)@(?:tcp|unix)\(`)
	p.scheme = regexp.MustCompile(`\b(?:[Bb]earer|Basic|[Aa]uthorization: \w+) +([^\s"',;]{6,})`)
	p.flag = regexp.MustCompile(`(--[\w-]+)( +["']?)([^\s"'-][^\s"']*)`)
	p.pair = regexp.MustCompile(`([\w.-]+)(\\?["']?(?:=| ?: ?| = )\\?["']?)(\$\{[^{}]*\}|[^\s"'\\,;&{\[]+)`)
	return p
})

// NameAfter returns the name that an argument gives to the next one: itself if it is a flag without a value, or else "".
func NameAfter(arg string) string {
	if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
		return arg
	}
	return ""
}

// Value returns the value of a variable, header or flag of this name without its credentials.
// It keeps whatever may be a setting, as in ?toolsets=all.
func Value(name, value string) string {
	if isCredential(name, value) && !strings.HasPrefix(value, "--") {
		return hide(value)
	}
	if header, rest, cut := strings.Cut(value, ": "); cut && !strings.ContainsAny(header, ` "=`) && isCredential(header, rest) {
		return header + ": " + hide(rest)
	}
	if _, password, _ := strings.Cut(value, ":"); (name == "-u" || name == "--user") && !isNumber(password) && !strings.ContainsAny(password[:1], `/\`) {
		password = strings.TrimLeft(password, " ")
		return strings.TrimSuffix(value, password) + hide(password)
	}
	if strings.Contains(value, "://") {
		value = replace(patterns().url, value)
	} else {
		value = replace(patterns().dsn, value)
	}
	return replace(patterns().pair, replace(patterns().flag, replace(patterns().scheme, value)))
}

// replace hides the value in each match, unless the match has a name that marks no credential.
// Such a value is searched in turn, a few times over, since "a=token=x" has a credential too.
func replace(pattern *regexp.Regexp, text string) string {
	const maxDepth = 4
	var out strings.Builder
	depth := 0
	for at := pattern.FindStringSubmatchIndex(text); at != nil; at = pattern.FindStringSubmatchIndex(text) {
		start, end := at[len(at)-2], at[len(at)-1]
		value := text[start:end]
		switch {
		case pattern.NumSubexp() == 1:
			value, depth = hide(value), 0
		case isCredential(text[at[2]:at[3]], value) && !startsCommand(value):
			end += quotedLength(text[at[4]:at[5]], text[end:])
			value, depth = hide(text[start:end]), 0
		case depth < maxDepth:
			value, end = "", start
			depth++
		default:
			depth = 0
		}
		out.WriteString(text[:start] + value)
		text = text[end:]
	}
	return out.String() + text
}

// quotedLength returns how much of rest belongs to a quotation that the separator opened.
func quotedLength(separator, rest string) int {
	quote := separator[len(strings.TrimRight(separator, `\"'`)):]
	length := 0
	for length < len(rest) && !strings.HasPrefix(rest[length:], quote) && !startsCommand(rest[length:]) && rest[length] != '\n' {
		if rest[length] == '\\' {
			length++
		}
		length++
	}
	return min(length, len(rest))
}

func startsCommand(text string) bool {
	return strings.HasPrefix(text, "$(") || strings.HasPrefix(text, "`")
}

// hide keeps a value that only names a variable.
func hide(value string) string {
	name := value
	if scheme, rest, _ := strings.Cut(value, " "); oneOf(strings.ToLower(scheme), "bearer basic token") {
		name = rest
	}
	braced := strings.HasPrefix(name, "${") && strings.Index(name, "}") == len(name)-1 && !strings.Contains(strings.TrimSuffix(name, ":-}"), ":-")
	bare := len(name) > 1 && name[0] == '$' && strings.Trim(name[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
	if value == "" || braced || bare {
		return value
	}
	return mask
}
