package price

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
)

// A Setting is a value in an entry that might be a credential.
type Setting struct {
	// name is the variable, header or flag, and where describes the place without showing the value.
	Name, Value, Where string
}

func SettingsOf(source *clients.Server) []Setting {
	entry := source.Entry
	all := []Setting{{Value: entry.Command, Where: "its command"}, {Value: entry.URL, Where: "its URL"}}
	for i, arg := range entry.Args {
		one := Setting{Value: arg, Where: fmt.Sprintf("argument %d", i+1)}
		if i > 0 && secret.NamesNext(entry.Args[i-1]) && !strings.HasPrefix(arg, "-") {
			one.Name = entry.Args[i-1]
		}
		all = append(all, one)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		all = append(all, Setting{name, entry.Env[name], "the variable " + plain.ShortLine(name, 80)})
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		all = append(all, Setting{name, entry.Headers[name], "the header " + plain.ShortLine(name, 80)})
	}
	// The entry's own text holds the client secret only if no variable stood for it.
	if value := source.Launch.OAuth.ClientSecret; value != "" && bytes.Contains(source.File.Source, []byte(value)) {
		all = append(all, Setting{"CLIENT_SECRET", value, "its OAuth client secret"})
	}
	return all
}

// CredentialPlace says where the server's entry may have a credential written out, or is "". It shows no value.
func (s *Server) CredentialPlace() string {
	for _, setting := range SettingsOf(s.Source) {
		if setting.Value != "" && secret.Suspect(setting.Name, setting.Value) {
			return secret.Masker{}.Text(setting.Where)
		}
	}
	return ""
}
