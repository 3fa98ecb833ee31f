package secret

import (
	"slices"
	"strings"
)

// passwordsIn finds the passwords of connection strings. A whole text is one value, such as an argument,
// in which a password may run to the end. Any other is prose that may quote one.
func passwordsIn(text string, whole bool) []span {
	whole = whole && !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[")
	spans := keywordPasswords(text, whole)
	if strings.Contains(text, "@") {
		spans = slices.Concat(spans, urlPasswords(text), loginPasswords(text, whole))
	}
	return spans
}

const listKeys = `(?:server|source|driver|provider|dsn|host|port|endpoint|database|databasename|catalog|uid|user|username|user id)`

var (
	// listPattern recognises the strings of ADO.NET, ODBC and JDBC, in which only a semicolon ends a value.
	listPattern    = lazyPattern(`(?i)\b` + listKeys + ` ?=[^;=\n]*;|;[\w ]{0,10}\b` + listKeys + ` ?=|jdbc:[^\s;]*;`)
	nextKeyPattern = lazyPattern(`^\s*[A-Za-z_][\w .-]{0,40}=`)
)

// keywordPasswords finds the values in NAME=VALUE pairs whose names mark credentials.
func keywordPasswords(text string, whole bool) []span {
	var spans []span
	var inList *bool
	for at := 0; ; {
		equals := strings.IndexByte(text[at:], '=')
		if equals < 0 {
			return spans
		}
		before := strings.TrimRight(text[at:at+equals], " ")
		name := before[len(strings.TrimRightFunc(before, func(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("_.-", r) })):]
		spaced := len(before) < equals
		at += equals + 1
		if name != "PWD" && !IsName(name) {
			continue
		}
		if inList == nil {
			inList = new(listPattern().MatchString(text))
		}
		if spaced || *inList {
			at = len(text) - len(strings.TrimLeft(text[at:], " "))
		}
		value := valueIn(text[at:], *inList, whole)
		password := text[at+value.from : at+value.to]
		isFolder := name == "PWD" && strings.ContainsAny(password, `/\`)
		if (isPasswordWord(strings.ToLower(name)) && (*inList || (name == "PWD" && !isFolder))) || isCredential(name, password) {
			spans = append(spans, span{at + value.from, at + value.to})
			at += value.to
		}
	}
}

// longestPassword bounds the search for a value's end, which keeps the work linear.
const longestPassword = 1 << 10

// valueIn returns the place of the value with which text starts, without its quotes or braces.
func valueIn(text string, inList, whole bool) span {
	text, _, _ = strings.Cut(text[:min(len(text), longestPassword)], "\n")
	if at := commandStart(text); at >= 0 && !inList {
		text = text[:at]
	}
	for _, pair := range [][2]string{{"{", "}"}, {`"`, `"`}, {`'`, `'`}, {`\"`, `\"`}, {`\'`, `\'`}} {
		if inner, opens := strings.CutPrefix(text, pair[0]); opens {
			return span{len(pair[0]), len(pair[0]) + quotedLength(inner, pair[1], !inList && pair[0] != "{")}
		}
	}
	if closing := strings.IndexByte(text, '}'); strings.HasPrefix(text, "${") && closing > 0 && endsValue(text[closing+1:], inList, whole) {
		return span{0, closing + 1}
	}
	for at := 0; at < len(text); at++ {
		if endsValue(text[at:], inList, whole) {
			return span{0, at}
		}
		if text[at] == '\\' && !inList {
			at++
		}
	}
	return span{0, len(text)}
}

// quotedLength returns how far a value runs before its closing mark. A doubled mark is part of the value.
func quotedLength(text, closing string, backslashEscapes bool) int {
	for at := 0; at < len(text); at++ {
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, closing+closing):
			at += 2*len(closing) - 1
		case strings.HasPrefix(rest, closing):
			return at
		case rest[0] == '\\' && backslashEscapes:
			at++
		}
	}
	return len(text)
}

// endsValue reports whether a value without quotes ends before rest. Passwords hold separators that nobody escaped,
// so a separator counts only where another pair, or nothing, follows it.
func endsValue(rest string, inList, whole bool) bool {
	if strings.HasPrefix(rest, `\"`) {
		rest = rest[1:]
	}
	if rest == "" {
		return true
	}
	after := rest[1:]
	closes := after == "" || strings.IndexByte(" \t\r\"'\\", after[0]) >= 0
	switch rest[0] {
	case ';':
		return closes || nextKeyPattern().MatchString(after)
	case '&', ',':
		return !inList && (after == "" || after[0] == ' ' || strings.HasPrefix(after, "& ") || nextKeyPattern().MatchString(after))
	case '"', '\'':
		return after == "" || (!whole && (closes || strings.IndexByte(",.:)]}", after[0]) >= 0))
	case ' ', '\t', '\r':
		return !inList || (!whole && !strings.ContainsAny(after, `;"`))
	}
	return false
}

var (
	urlUserPattern = lazyPattern(`://[^\s/:@?]*:`)
	// urlEndPattern matches what no password runs past: white space, the end of a string in a list, or a host with a query.
	urlEndPattern = lazyPattern(`\s|["'][,:}\]]|://|@[^\s@]*\?\w+=`)
	// notPasswordPattern matches a port with the rest of its URL.
	notPasswordPattern = lazyPattern(`^(?:\d+|\$\{[^}]*\})[/?"' ]`)
)

// urlPasswords finds the passwords with a character that would end a URL, or its path, and that nobody escaped.
func urlPasswords(text string) []span {
	var spans []span
	for _, at := range urlUserPattern().FindAllStringIndex(text, -1) {
		rest := text[at[1]:min(len(text), at[1]+longestPassword)]
		if end := urlEndPattern().FindStringIndex(rest); end != nil {
			rest = rest[:end[0]+1]
		}
		password := rest[:max(strings.LastIndexByte(rest, '@'), 0)]
		if strings.ContainsAny(password, `?"'<>\`) && !notPasswordPattern().MatchString(password) {
			spans = append(spans, span{at[1], at[1] + len(password)})
		}
	}
	return spans
}

var (
	// loginPattern has a user, a password and a host: Oracle's user/password@host, and Go's user:password@host.
	loginPattern = lazyPattern(`(?:^|[\s="'(,]|:thin:|:oci8?:)([A-Za-z][\w$#.-]*)(?:/(\\?"[^"]+"|[^\s/"]+)|:([^\s/\\]\S*))@([\w$(/\[][^\s@"']*)`)
	// spacedLoginPattern is for a whole value, where the password may have spaces.
	spacedLoginPattern = lazyPattern(`^[\w.-]*:(.+)@(?:tcp[46]?|unix)\(|^[\w+:]+://[^\s/:@]*:(.* .*)@\S+$`)
	// versionPattern matches what follows the @ of a package, an image or a repository.
	versionPattern = lazyPattern(`^(?:v?\d+(?:\.[\dx]+){0,2}(?:[-+][\w.]+)?(?:/\D\S*)?|latest|main|master|next|alpha|beta|canary|stable|develop|HEAD|sha\d+:\w+|[0-9a-f]{7,40})[,.)]?$`)
)

func loginPasswords(text string, whole bool) []span {
	if at := spacedLoginPattern().FindStringSubmatchIndex(text); whole && at != nil {
		if password := (span{max(at[2], at[4]), max(at[3], at[5])}); at[2] >= 0 || !notPasswordPattern().MatchString(text[password.from:]) {
			return []span{password}
		}
	}
	prefixes := []string{"npm", "jsr", "pypi", "github", "gitlab", "gh", "file", "workspace", "mailto", "from", "to", "cc", "email", "author"}
	var spans []span
	for _, at := range loginPattern().FindAllStringSubmatchIndex(text, -1) {
		password := span{max(at[4], at[6]), max(at[5], at[7])}
		user, written, host := text[at[2]:at[3]], text[password.from:password.to], text[at[8]:at[9]]
		if user == "jdbc" {
			// The driver's name comes first, and the login, if there is one, is Oracle's.
			for _, inner := range loginPasswords(strings.Replace(text[at[2]:at[9]], "jdbc", "::::", 1), false) {
				spans = append(spans, span{at[2] + inner.from, at[2] + inner.to})
			}
			continue
		}
		isPackage := versionPattern().MatchString(host) && !strings.ContainsAny(written, "!#$%^&*")
		if !isPackage && !slices.Contains(prefixes, user) && !strings.Contains(written, "://") {
			spans = append(spans, password)
		}
	}
	return spans
}
