// Package secret keeps credentials out of everything that mcpbudget shows or stores.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbudget/internal/launch"
)

// Mask stands where a secret was.
const Mask = "***"

// A value shorter than these would mask ordinary words: the first holds for a known credential,
// the second for a value that mixes letters and digits, and the third for any other.
const (
	shortestSecret   = 4
	shortestCodeword = 6
	shortestSetting  = 8
)

// A Masker hides the secrets of some servers. The zero value hides only what looks like a secret anywhere.
type Masker struct {
	values []string // longest first
}

// Of returns the Masker for the values in the servers' variables, arguments, URLs and headers.
func Of(specs ...launch.Spec) Masker {
	var m Masker
	for _, spec := range specs {
		for _, variable := range spec.Env {
			name, value, _ := strings.Cut(variable, "=")
			if isCredential(name, value) && isDistinct(value) {
				m.addWhole(value)
			} else if strings.ContainsAny(value, "@=") {
				maskPasswords(maskSpans(value, passwordsIn(value, true), m.add), m.add)
			}
		}
		for _, settings := range []map[string]string{spec.Vars, spec.Headers} {
			for name, value := range settings {
				m.addSetting(name, value)
			}
		}
		maskArgs(append([]string{spec.Command, spec.URL}, spec.Args...), m.add)
		m.addUnnamed(spec.Args)
		maskScript(spec.HeadersHelper, m.add)
		m.add(spec.OAuth.ClientSecret)
	}
	slices.SortFunc(m.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m.values = slices.Compact(m.values)
	return m
}

// addSetting takes a value for a secret unless something says otherwise, since a name such as X-Team tells nothing.
func (m *Masker) addSetting(name, value string) {
	ordinary := isPath(value) || isSwitch(value) || isSettingName(name) || !isDistinct(value) || strings.Contains(value, "://")
	if ordinary && !isCredential(name, value) {
		maskValue(value, m.add)
	} else {
		m.addWhole(value)
	}
}

// addUnnamed takes the arguments that no name marks, but that are unlike the name of a package or a variable.
func (m *Masker) addUnnamed(args []string) {
	before := ""
	for _, arg := range args {
		afterLetter := slices.Contains([]string{"-a", "-k", "-p", "-P", "-t"}, before)
		capitalised := arg != strings.ToLower(arg) && before != "-e" && before != "--env"
		if isCodeword(arg) && arg[0] != '-' && (afterLetter || capitalised) {
			m.add(arg)
		}
		before = arg
	}
}

// addWhole also takes the parts of value that may be echoed alone: the token after "Bearer", a line of a key.
func (m *Masker) addWhole(value string) {
	m.add(value)
	maskValue(value, m.add)
	if scheme, token, _ := strings.Cut(value, " "); isScheme(scheme) {
		m.add(token)
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if line != value && isDistinct(line) {
			m.add(line)
		}
	}
}

func (m *Masker) add(value string) {
	if len(value) >= shortestSecret && !isReference(value) {
		m.values = append(m.values, spellings(value)...)
	}
}

// Text masks the known values in text, and whatever else in it looks like a credential.
func (m Masker) Text(text string) string {
	for _, value := range m.values {
		if isDistinct(value) {
			text = strings.ReplaceAll(text, value, Mask)
		} else {
			text = maskWord(text, value)
		}
	}
	return maskText(text, ignore)
}

// maskWord leaves the longer words that hold a short secret: with the password "test", "la***" would give it away.
func maskWord(text, word string) string {
	parts := strings.Split(text, word)
	var out strings.Builder
	for at, before := range parts[:len(parts)-1] {
		last, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(parts[at+1])
		afterShortFlag := len(before) >= 2 && before[len(before)-2] == '-'
		if (unicode.IsLower(last) && !afterShortFlag) || unicode.IsLower(next) {
			out.WriteString(before + word)
		} else {
			out.WriteString(before + Mask)
		}
	}
	return out.String() + parts[len(parts)-1]
}

// Value returns what to show for a variable or a header: the mask, unless it only refers to a variable.
func Value(value string) string {
	// On its own, $ABC may as well be a password.
	if isReference(value) && (value[0] != '$' || value[1] == '{') {
		return value
	}
	return Mask
}

// Variable returns the value of a variable with each credential masked, for a reader who has to see the rest.
func Variable(name, value string) string {
	if isCredential(name, value) && commandStart(value) < 0 {
		return hide(value, ignore)
	}
	return maskValue(value, ignore)
}

// Script returns a line for a shell with each credential masked. The commands that it runs stay.
func Script(line string) string { return maskScript(line, ignore) }

// Args returns a command's words with each credential masked. Variable references such as ${TOKEN} stay.
// With the program as the first word, its short flags are understood better.
func Args(args []string) []string { return maskArgs(args, ignore) }

// URL returns address with its user, query values and any path part that may be a credential masked.
func URL(address string) string { return maskURL(address, ignore) }

func ignore(string) {}
