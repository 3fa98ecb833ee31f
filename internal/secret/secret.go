// Package secret keeps credentials out of everything that mcpbudget shows or stores.
package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
)

// Mask stands where a secret was.
const Mask = "***"

// A value shorter than these would mask ordinary words: the first holds for a known credential,
// the second for any other value of an entry's variables and headers.
const (
	shortestSecret  = 4
	shortestSetting = 8
)

// A Masker hides the secrets of some servers. The zero value hides only what looks like a secret anywhere.
type Masker struct {
	values []string
}

// Of returns the Masker for the values in the servers' variables, arguments, URLs and headers.
func Of(specs ...launch.Spec) Masker {
	var m Masker
	for _, spec := range specs {
		for _, variable := range spec.Env {
			if name, value, _ := strings.Cut(variable, "="); IsName(name) && len(value) >= shortestSetting && !isPath(value) {
				m.add(value)
			}
		}
		for _, settings := range []map[string]string{spec.Vars, spec.Headers} {
			for name, value := range settings {
				m.addSetting(name, value)
			}
		}
		maskArgs(append([]string{spec.Command, spec.URL}, spec.Args...), m.add)
		m.add(spec.OAuth.ClientSecret)
	}
	slices.SortFunc(m.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m.values = slices.Compact(m.values)
	return m
}

// addSetting takes any long value for a secret, since a name such as X-Team tells nothing.
func (m *Masker) addSetting(name, value string) {
	maskText(value, m.add)
	switch {
	case isPath(value), !IsName(name) && (len(value) < shortestSetting || strings.Contains(value, "://")):
	case isSwitch(value):
	default:
		m.add(value)
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestSetting {
				m.add(line)
			}
		}
	}
}

// add also takes the spellings in which a server is likely to echo value.
func (m *Masker) add(value string) {
	if len(value) < shortestSecret || isReference(value) {
		return
	}
	quoted, _ := json.Marshal(value)
	m.values = append(m.values, value, string(quoted[1:len(quoted)-1]), url.QueryEscape(value))
	if decoded, err := url.PathUnescape(value); err == nil && len(decoded) >= shortestSecret {
		m.values = append(m.values, decoded)
	}
}

// Values returns the known secrets, longest first.
func (m Masker) Values() []string { return m.values }

// Text masks the known values in text, and whatever else in it looks like a credential.
func (m Masker) Text(text string) string {
	for _, value := range m.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return maskText(text, ignore)
}

// Args returns a command's arguments with each credential masked. Variable references such as ${TOKEN} stay.
func Args(args []string) []string { return maskArgs(args, ignore) }

// URL returns address with its user, query values and any path part that may be a credential masked.
func URL(address string) string { return maskURL(address, ignore) }

func ignore(string) {}

func isPath(value string) bool {
	// A base64 secret may start with a slash too, but it has no dots or dashes and mixes its cases in every part.
	return filepath.IsAbs(value) && !strings.ContainsAny(value, "+=") && !isRandom(filepath.Base(value)) ||
		strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"true", "false", "none", "null", "enabled", "disabled", "oauth", "bearer", "basic"}, strings.ToLower(value))
}
