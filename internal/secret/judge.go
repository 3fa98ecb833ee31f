package secret

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mcpbudget/internal/plain"
)

// IsName reports whether a variable, header or flag of this name usually holds a credential.
func IsName(name string) bool {
	words := plain.Words(name)
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "file", "path", "dir", "url", "uri", "endpoint", "env", "var", "type", "mode", "method", "sock", "name", "limit":
		return false
	}
	return name != "PWD" && slices.ContainsFunc(words, isCredentialWord)
}

func isCredentialWord(word string) bool {
	switch word = strings.TrimRight(word, "0123456789"); word {
	case "key", "keys", "pat", "psk", "creds", "auth", "authorization", "bearer", "cookie", "dsn", "jwt", "sig", "signature":
		return true
	}
	return isPasswordWord(word) || slices.ContainsFunc(secretEndings[:], func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isPasswordWord(word string) bool {
	word = strings.TrimRight(word, "0123456789")
	// A short form may be joined to what it belongs to, as in DBPASS, but "bypass" is no password.
	owners := []string{"", "db", "pg", "sql", "mysql", "mongo", "redis", "smtp", "user", "root", "admin", "key", "store", "require"}
	for _, ending := range []string{"pass", "pw", "pwd"} {
		if owner, found := strings.CutSuffix(word, ending); found && slices.Contains(owners, owner) {
			return true
		}
	}
	return word == "passwd" || word == "passphrase" || word == "masterauth" || strings.HasSuffix(word, "password")
}

// holdsCredential is isCredential for a verdict rather than a mask. It tells a credential from a setting that is only
// about one, such as AUTH_DOMAIN, PROJECT_KEY, --no-auth or the name of a key's file.
func holdsCredential(name, value string) bool {
	if !isCredential(name, value) || slices.Contains([]string{".json", ".pem", ".key", ".p12", ".txt", ".yaml", ".yml"}, filepath.Ext(value)) {
		return false
	}
	words := plain.Words(name)
	last := words[len(words)-1]
	switch {
	case slices.ContainsFunc(words, isPasswordWord):
		return true
	case last == "id" || slices.Contains([]string{"no", "max"}, words[0]) || slices.Contains(words, "public") || slices.Contains(words, "publishable"):
		return false
	case last == "auth":
		return strings.ContainsAny(value, ": ") || isRandom(value)
	case last == "key" && len(words) > 1 && slices.Contains([]string{"project", "space", "cache", "partition", "sort"}, words[len(words)-2]):
		return isRandom(value)
	}
	return isCredentialWord(last) || strings.Trim(last, "0123456789") == "" || isRandom(value)
}

var secretEndings = [...]string{
	"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey", "credential", "credentials",
}

// isCredential reports whether name marks value as one. A path only says where a credential is.
func isCredential(name, value string) bool {
	return IsName(name) && !isPathToFile(value) && !isSwitch(value)
}

// isPathToFile refuses a path with one part, which is likelier a password that starts with a slash.
func isPathToFile(value string) bool { return isPath(value) && strings.LastIndexAny(value, `/\`) > 0 }

// isSettingName reports whether the value of a variable or header of this name is one that errors need to quote.
func isSettingName(name string) bool {
	words := plain.Words(name)
	settings := []string{
		"env", "environment", "host", "pghost", "hostname", "port", "region", "level", "mode", "type", "transport", "format",
		"encoding", "version", "timeout", "lang", "locale", "tz", "model", "provider", "accept", "database", "toolsets",
	}
	return len(words) > 0 && slices.Contains(settings, words[len(words)-1])
}

// maxJudged is how much of one value Literal reads. Its work grows with the square of that.
const maxJudged = 16 << 10

// Literal reports whether the value of a variable, header or flag of this name is surely a credential written
// out in full: not a reference, a placeholder or an ordinary setting.
func Literal(name, value string) bool {
	value = value[:min(len(value), maxJudged)]
	if _, fallback, ok := strings.Cut(value, ":-"); ok && strings.HasPrefix(value, "${") && strings.Index(value, "}") == len(value)-1 {
		value = strings.TrimSuffix(fallback, "}")
	}
	var candidates []string
	if holdsCredential(name, value) && !strings.Contains(value, "://") {
		candidates = append(candidates, value[strings.LastIndex(value, " ")+1:])
	}
	maskText(value, func(found string) {
		// Elsewhere a random word may be a commit or a project's id, and a part of a URL anything at all.
		if hasIssuerPrefix(found) || strings.Contains(value, ":"+found+"@") || followsName(value, found) {
			candidates = append(candidates, found)
		}
	})
	return slices.ContainsFunc(candidates, func(candidate string) bool {
		return len(candidate) >= shortestSetting && !isProse(candidate) && !isPlaceholder(candidate)
	})
}

// followsName reports whether the word before found in text is a credential's name.
func followsName(text, found string) bool {
	before, _, _ := strings.Cut(text, found)
	before = strings.TrimRight(before, `=: "'\`)
	return holdsCredential(before[strings.LastIndexAny(before, `?&;,{/ "'`)+1:], found)
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	hints := []string{"your", "xxx", "...", "***", "example", "changeme", "change-me", "replace", "placeholder", "insert", "here", "todo"}
	shouted := strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == ""
	pretended := strings.HasSuffix(lower, "dummy") || strings.HasSuffix(lower, "fake")
	if words := plain.Words(value); len(words) > 1 && !strings.ContainsAny(value, "0123456789") {
		pretended = pretended || (slices.Contains([]string{"my", "test", "env"}, words[0]) && isCredentialWord(words[len(words)-1]))
	}
	if isRandom(value) {
		hints = []string{"xxx", "...", "***", "example"} // A short word can turn up in random text.
	}
	return shouted || pretended || strings.ContainsAny(value, "<>{}[]") || strings.Contains(lower, "op://") || value[0] == '$' || value[0] == '%' ||
		slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// isReference reports whether value only names variables, as "${TOKEN}" and "Bearer $TOKEN" do.
// A default, as in ${TOKEN:-abc}, is a value.
func isReference(value string) bool {
	if scheme, rest, _ := strings.Cut(value, " "); isScheme(scheme) {
		value = rest
	}
	if strings.HasPrefix(value, "{env:") {
		value = "$" + value
	}
	if inner, braced := strings.CutPrefix(value, "${"); braced {
		inner, closed := strings.CutSuffix(inner, "}")
		return closed && !strings.Contains(inner, "}") && !strings.Contains(strings.TrimSuffix(inner, ":-"), ":-")
	}
	name, marked := strings.CutPrefix(value, "$")
	return marked && name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}

func isScheme(word string) bool {
	return slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(word))
}

func isPath(value string) bool {
	// A base64 secret may start with a slash too, but it has no dots or dashes and mixes its cases in every part.
	absolute := filepath.IsAbs(value) || strings.HasPrefix(value, "/") // On Windows, the second is a path in a container.
	return (absolute && !strings.ContainsAny(value, "+=") && !isRandom(filepath.Base(value))) ||
		strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"true", "false", "none", "null", "enabled", "disabled", "oauth", "bearer", "basic"}, strings.ToLower(value))
}

// isDistinct reports whether value is unlikely to turn up in a text by chance.
func isDistinct(value string) bool { return len(value) >= shortestSetting || isCodeword(value) }

// isCodeword reports whether word mixes letters and digits, and is no package, version or address.
func isCodeword(word string) bool {
	return len(word) >= shortestCodeword && strings.ContainsFunc(word, unicode.IsLetter) &&
		strings.ContainsFunc(word, unicode.IsDigit) && !strings.ContainsAny(word, "./: ")
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// hasIssuerPrefix knows how well-known services start their credentials.
func hasIssuerPrefix(word string) bool {
	prefixes := []string{
		"ghp_", "gho_", "ghu_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_", "sk_test_", "rk_live_", "xoxb-", "xoxp-",
		"xoxc-", "xapp-", "AKIA", "AIza", "eyJ", "ntn_", "figd_", "sbp_", "sntryu_", "sntrys_", "lin_api_", "tvly-", "hf_",
	}
	return len(word) >= 16 && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// isRandom reports whether word switches between digits and letters more often than names and versions do.
func isRandom(word string) bool {
	switches, last := 0, 'a'
	for _, r := range word {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			if unicode.IsDigit(r) != unicode.IsDigit(last) {
				switches++
			}
			last = r
		}
	}
	return len(word) >= 16 && switches >= 5
}

// isProse reports whether word could be part of a sentence.
func isProse(word string) bool {
	word = strings.TrimRight(word, ".:!?)")
	return word == "" || (len(word) <= 15 && unicode.IsLetter(rune(word[0])) && strings.Trim(word[1:], "abcdefghijklmnopqrstuvwxyz") == "")
}

// isRouteWord reports whether a part of a URL is too short or too plain to be a credential: mcp, v1, oauth2.
func isRouteWord(part string) bool {
	letters := strings.Trim(part, "abcdefghijklmnopqrstuvwxyz._@-") == ""
	code := isCodeword(part) && part != strings.ToLower(part) && part != "OAuth2"
	return (len(part) <= 7 && !code) || (letters && len(part) <= 32 && !slices.ContainsFunc(plain.Words(part), func(word string) bool { return len(word) > 15 }))
}
