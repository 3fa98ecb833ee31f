package secret

import (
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
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "key", "keys", "pat", "pass", "auth", "authorization", "bearer", "cookie", "dsn", "jwt", "sig", "signature":
			return true
		case "pwd":
			return name != "PWD"
		}
		return slices.ContainsFunc(secretEndings[:], func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

var secretEndings = [...]string{"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "credential", "credentials"}

// Literal reports whether the value of a variable, header or flag of this name is surely a credential written
// out in full: not a reference, a placeholder or an ordinary setting.
func Literal(name, value string) bool {
	var candidates []string
	if IsName(name) && !isPath(value) && !strings.Contains(value, "://") {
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
	return IsName(before[strings.LastIndexAny(before, `?&;,{/ "'`)+1:])
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	hints := []string{"your", "xxx", "...", "***", "example", "changeme", "change-me", "replace", "placeholder", "insert", "here", "todo", "op://"}
	shouted := strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == ""
	pretended := strings.HasSuffix(lower, "dummy") || strings.HasSuffix(lower, "fake")
	return shouted || pretended || strings.ContainsAny(value, "<>{}[]") || value[0] == '$' || value[0] == '%' ||
		slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// isReference reports whether value only names variables, as "${TOKEN}" and "Bearer $TOKEN" do.
// A default, as in ${TOKEN:-abc}, is a value.
func isReference(value string) bool {
	for _, scheme := range []string{"Bearer ", "Basic ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	if inner, braced := strings.CutPrefix(value, "${"); braced {
		inner, closed := strings.CutSuffix(inner, "}")
		return closed && !strings.Contains(inner, "}") && !strings.Contains(strings.TrimSuffix(inner, ":-"), ":-")
	}
	name, marked := strings.CutPrefix(value, "$")
	return marked && name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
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
	return word == "" || len(word) <= 15 && unicode.IsLetter(rune(word[0])) && strings.Trim(word[1:], "abcdefghijklmnopqrstuvwxyz") == ""
}

// isRouteWord reports whether a part of a URL is too short or too plain to be a credential: mcp, v1, oauth2.
func isRouteWord(part string) bool {
	letters := strings.Trim(part, "abcdefghijklmnopqrstuvwxyz._@-") == ""
	return len(part) <= 7 || letters && len(part) <= 32 && !slices.ContainsFunc(plain.Words(part), func(word string) bool { return len(word) > 15 })
}
