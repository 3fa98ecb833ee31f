package lockmask

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mcpbudget/internal/plain"
)

const digits = "0123456789"

// isCredential tells a credential from a setting that is only about one, such as AUTH_DOMAIN or the name of a key's file.
func isCredential(name, value string) bool {
	words := plain.Words(name)
	if name == "PWD" || !slices.ContainsFunc(words, namesCredential) || isSetting(value) {
		return false
	}
	last := words[len(words)-1]
	switch {
	case oneOf(last, "file path dir url uri endpoint env var type mode method sock name limit"):
		return false
	case slices.ContainsFunc(words, namesPassword):
		return true
	case last == "id", oneOf(words[0], "no max"), slices.Contains(words, "public"), slices.Contains(words, "publishable"):
		return false
	case looksRandom(value):
		return true
	case last == "auth":
		return strings.ContainsAny(value, ": ")
	case last == "key" && len(words) > 1:
		return !oneOf(words[len(words)-2], "project space cache partition sort")
	}
	return namesCredential(last) || isNumber(last)
}

func namesCredential(word string) bool {
	word = strings.TrimRight(word, digits)
	endings := strings.Fields("token secret passwd passphrase apikey accesskey secretkey privatekey credential credentials")
	return namesPassword(word) || oneOf(word, "key keys pat psk creds auth authorization bearer cookie dsn jwt sig signature") ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func namesPassword(word string) bool {
	word = strings.TrimRight(word, digits)
	return oneOf(word, "pass pw pwd passwd passphrase") || strings.HasSuffix(word, "password")
}

// isSetting reports whether value is a switch or a path. Paths have slashes on every system, so that all agree on a digest.
func isSetting(value string) bool {
	absolute := path.IsAbs(value) && !strings.ContainsAny(value, "+=") && !looksRandom(path.Base(value))
	return absolute || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") ||
		oneOf(path.Ext(value), ".json .pem .key .p12 .txt .yaml .yml") ||
		oneOf(strings.ToLower(value), "true false none null enabled disabled oauth bearer basic")
}

// looksRandom reports whether a long value goes from letters to digits, or back, at least five times.
func looksRandom(value string) bool {
	var kinds []bool
	for _, r := range "a" + value {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			kinds = append(kinds, unicode.IsDigit(r))
		}
	}
	return len(value) >= 16 && len(slices.Compact(kinds)) > 5
}

func isNumber(text string) bool { return strings.Trim(text, digits) == "" }

func oneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }
