package secret

import (
	"regexp"
	"strings"
	"sync"
)

// hide returns what to show for a value that stands where credentials do, and tells found of it.
func hide(value string, found func(string)) string {
	if value == "" || value == Mask || isReference(value) {
		return value
	}
	found(value)
	return Mask
}

// NamesNext reports whether an argument is a flag with no value of its own, which may then name the next argument.
func NamesNext(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }

func maskArgs(args []string, found func(string)) []string {
	masked := make([]string, len(args))
	command := readCommand(args)
	for i, arg := range args {
		if command.isScriptAt(i) {
			masked[i] = maskScript(arg, found)
			continue
		}
		if password := command.passwordAt(i); password != nil {
			masked[i] = maskSpans(arg, password, found)
			if password[0].from > 0 && len(arg)-password[0].from < shortestSecret {
				found(arg) // The password is too short to be looked for alone.
			}
			continue
		}
		flag := ""
		if i > 0 && NamesNext(args[i-1]) && command.passwordAt(i-1) == nil {
			flag = args[i-1]
		}
		head, value := "", arg
		if name, rest, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(name, "-") && !strings.Contains(name, " ") {
			flag, head, value = name, name+"=", rest
		}
		masked[i] = head + maskFlagValue(flag, value, found)
	}
	return masked
}

func maskFlagValue(flag, value string, found func(string)) string {
	masked := maskValue(value, found)
	isPair := func(separator string) bool {
		name, _, cut := strings.Cut(value, separator)
		return cut && !strings.ContainsAny(name, ` "'{(`)
	}
	switch {
	case (flag == "-H" || flag == "--header" || flag == "--headers" || isUserFlag(flag, value)) && isPair(":"):
		return maskAfter(":", value, found)
	case (flag == "-e" || flag == "--env") && isPair("="):
		if name, _, _ := strings.Cut(value, "="); !isSettingName(name) || IsName(name) {
			return maskAfter("=", value, found)
		}
	case isCredential(flag, value) && !strings.HasPrefix(value, "--"):
		return hide(value, found)
	}
	return masked
}

// isUserFlag tells curl's -u user:password from docker's -u 1000:1000 and Python's -u C:\server.py.
func isUserFlag(flag, value string) bool {
	_, password, _ := strings.Cut(value, ":")
	return (flag == "-u" || flag == "--user") && strings.Trim(password, "0123456789") != "" && !strings.ContainsAny(password[:1], `/\`)
}

func maskAfter(separator, pair string, found func(string)) string {
	_, value, _ := strings.Cut(pair, separator)
	value = strings.TrimLeft(value, " ")
	return pair[:len(pair)-len(value)] + hide(value, found)
}

// Each pattern's last group is the value.
var (
	urlPattern      = lazyPattern(`\b[A-Za-z][A-Za-z0-9+.-]{0,30}://[^\s"'<>\\]+`)
	passwordPattern = lazyPattern(`://[^\s/:@]*:([^\s?]*[^\s?/])@`)
	dsnPattern      = lazyPattern(`\w:(\S+?)@(?:tcp|unix)\(`)
	schemePattern   = lazyPattern(`\b(?:[Bb]earer|Basic|[Aa]uthorization: \w+) +([^\s"',;]{6,})`)
	pairPattern     = lazyPattern(`([\w.-]+)(\\?["']?(?:=| ?: ?| = )\\?["']?)(\$\{[^{}]*\}|[^\s"'\\,;&{\[]+)`)
	flagPattern     = lazyPattern(`(--[\w-]+)( +["']?)([^\s"'-][^\s"']*)`)
	// A word takes with it what shows it to be a folder of npx or uvx, which errors tell the user to delete.
	wordPattern = lazyPattern(`[\w+][\w+-]{15,}(?:\.[\w-]{16,})*(?:[/\\](?:node_modules|[Ll]ib|bin)\b|={0,2})`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func always([]string) bool { return true }

// afterName accepts the groups of a name, a separator and a credential. A shell's $(command) is for the user to see.
func afterName(groups []string) bool {
	value := strings.TrimPrefix(groups[3], Mask)
	return isCredential(groups[1], groups[3]) && !strings.HasPrefix(value, "$(") && !strings.HasPrefix(value, "`")
}

// maskPasswords masks the password in a URL or in a MySQL data source name.
func maskPasswords(text string, found func(string)) string {
	if strings.Contains(text, "://") {
		return maskLastGroup(passwordPattern(), text, found, always)
	}
	return maskLastGroup(dsnPattern(), text, found, always)
}

// maskText finds credentials in free text: a shell command, JSON, a server's stderr.
func maskText(text string, found func(string)) string {
	spans := passwordsIn(text, false)
	if strings.Contains(text, "-") && strings.ContainsAny(text, " ,") {
		spans = append(spans, passwordsInLine(text, false)...)
	}
	return maskPatterns(maskSpans(text, spans, found), found)
}

// maskValue is maskText for the whole of an argument or a variable.
func maskValue(value string, found func(string)) string {
	return maskText(maskSpans(value, passwordsIn(value, true), found), found)
}

// maskScript is maskText for a line that a shell runs.
func maskScript(line string, found func(string)) string {
	return maskPatterns(maskSpans(line, passwordsInLine(line, true), found), found)
}

// maskPatterns masks what looks like a credential wherever it stands.
// The tests before each pattern spare most lines from running it.
func maskPatterns(text string, found func(string)) string {
	if strings.Contains(text, "://") {
		text = urlPattern().ReplaceAllStringFunc(text, func(address string) string {
			trimmed := strings.TrimRight(address, ".,;:)")
			return maskURL(trimmed, found) + address[len(trimmed):]
		})
	}
	if strings.Contains(text, "@") {
		text = maskLastGroup(dsnPattern(), text, found, always)
	}
	if strings.Contains(text, " ") {
		text = maskLastGroup(schemePattern(), text, found, func(groups []string) bool { return !isProse(groups[1]) })
		text = maskLastGroup(flagPattern(), text, found, afterName)
	}
	if strings.ContainsAny(text, "=:") {
		text = maskLastGroup(pairPattern(), text, found, func(groups []string) bool {
			sentence := groups[2] == ": " && (isProse(groups[3]) || len(groups[3]) < shortestSecret)
			return !sentence && afterName(groups)
		})
	}
	if len(text) >= 16 {
		text = maskLastGroup(wordPattern(), text, found, func(groups []string) bool {
			return hasIssuerPrefix(groups[0]) || (isRandom(groups[0]) && !strings.ContainsAny(groups[0], `/\`))
		})
	}
	return text
}

// maskLastGroup masks the last group of each match that secret accepts. After a match that it refuses,
// the search goes on from that group, where "a=token=x" has its secret.
func maskLastGroup(pattern *regexp.Regexp, text string, found func(string), secret func(groups []string) bool) string {
	const maxRetries = 4 // Each reads the same word again.
	var out strings.Builder
	for retries := 0; ; {
		places := pattern.FindStringSubmatchIndex(text)
		if places == nil {
			return out.String() + text
		}
		groups := make([]string, len(places)/2)
		for i := range groups {
			groups[i] = text[places[2*i]:places[2*i+1]]
		}
		start, end := places[len(places)-2], places[len(places)-1]
		out.WriteString(text[:start])
		switch {
		case secret(groups):
			if len(groups) > 2 {
				end += restOfQuoted(groups[2], text[end:])
			}
			out.WriteString(hide(text[start:end], found))
		case start > 0 && len(groups) > 1 && retries < maxRetries:
			text, retries = text[start:], retries+1
			continue
		default:
			out.WriteString(text[start:end])
		}
		text, retries = text[end:], 0
	}
}

// restOfQuoted returns how far into rest a value goes on, if the separator before it opened a quotation.
func restOfQuoted(separator, rest string) int {
	quote := separator[len(strings.TrimRight(separator, `\"'`)):]
	if quote == "" {
		return 0
	}
	for at := 0; at < len(rest); at++ {
		switch {
		case strings.HasPrefix(rest[at:], quote), strings.HasPrefix(rest[at:], "$("), rest[at] == '`', rest[at] == '\n':
			return at
		case rest[at] == '\\':
			at++
		}
	}
	return len(rest)
}

// maskURL works on the text, since an unexpanded address such as https://${HOST}/mcp does not parse.
func maskURL(address string, found func(string)) string {
	scheme, rest, absolute := strings.Cut(address, "://")
	if !absolute {
		return maskText(address, found)
	}
	head := scheme + "://"
	// A password may hold a slash that nobody escaped, so the user ends at the last @ before the query.
	beforeQuery, _, _ := strings.Cut(rest, "?")
	if at := strings.LastIndex(beforeQuery, "@"); at > 0 && rest[at-1] != '/' {
		user, password, both := strings.Cut(rest[:at], ":")
		switch {
		case both && password != "" && !isRandom(user):
			head += user + ":" + hide(password, found)
		case both:
			head += hide(user, found) + ":" + hide(password, found)
		default:
			head += hide(user, found)
		}
		head, rest = head+"@", rest[at+1:]
	}
	path, query := rest, ""
	if at := strings.IndexAny(rest, "?#"); at >= 0 {
		path, query = rest[:at], rest[at:at+1]+maskQuery(rest[at+1:], found)
	}
	parts := strings.Split(path, "/")
	for i := 1; i < len(parts) && scheme != "file"; i++ {
		if !isRouteWord(parts[i]) {
			parts[i] = hide(parts[i], found)
		}
	}
	return head + strings.Join(parts, "/") + query
}

func maskQuery(query string, found func(string)) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, named := strings.Cut(pair, "=")
		switch {
		case !named && !isRouteWord(pair):
			pairs[i] = hide(pair, found)
		case named && (IsName(name) || !isRouteWord(value)):
			pairs[i] = name + "=" + hide(value, found)
		case named:
			pairs[i] = name + "=" + hide(value, ignore)
		}
	}
	return strings.Join(pairs, "&")
}
