package lint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/price"
	"mcpbudget/internal/secret"
)

var literalSecret = Rule{
	ID: "literal-secret", Summary: "A shared file holds a credential",
	run: eachEntry(findLiteralSecrets),
}

// findLiteralSecrets also looks at entries that are off, since the file is shared all the same.
func findLiteralSecrets(p *pass, server *price.Server) {
	file := server.Source.File
	if !file.Shared {
		return
	}
	for _, setting := range valuesOf(server.Source) {
		if setting.value == "" || !secret.Literal(setting.name, setting.value) || slices.Contains(p.ignored(), file) {
			continue
		}
		// An entry that its client merges with another may have the value from a file that is not shared.
		if server.Source.Client.Merge != nil && !bytes.Contains(file.Source, []byte(setting.value)) {
			continue
		}
		p.add(server, setting.where, api.Finding{
			Severity: api.Warning, Line: lineOf(setting.value, server),
			Message: fmt.Sprintf("%s has a credential written out in %s, in a file that the project shares.", label(server.Name), secret.Masker{}.Text(setting.where)),
			Fix:     secretFix(server.Source.Format),
		})
	}
}

func secretFix(format *clients.Format) string {
	fix := "Move it to your personal config."
	if format.Reference != "" {
		fix = "Keep it in your environment, and write " + fmt.Sprintf(format.Reference, "NAME") + " here."
	}
	return fix + " If the file was ever committed, replace the credential."
}

// lineOf finds the first line, from the server's entry on, that holds value as a string. It returns 0 if none does.
func lineOf(value string, server *price.Server) int {
	text, number := []byte(jsondoc.String(value)), 0
	for line := range bytes.Lines(server.Source.File.Source) {
		number++
		if number >= server.Line && bytes.Contains(line, text) {
			return number
		}
	}
	return 0
}

// An entryValue is a value in an entry that might be a credential.
type entryValue struct {
	// name is the variable, header or flag, and where describes the place without showing the value.
	name, value, where string
}

func valuesOf(source *clients.Server) []entryValue {
	entry := source.Entry
	all := []entryValue{{value: entry.Command, where: "its command"}, {value: entry.URL, where: "its URL"}}
	for i, arg := range entry.Args {
		one := entryValue{value: arg, where: fmt.Sprintf("argument %d", i+1)}
		if i > 0 && secret.NamesNext(entry.Args[i-1]) && !strings.HasPrefix(arg, "-") {
			one.name = entry.Args[i-1]
		}
		all = append(all, one)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		all = append(all, entryValue{name, entry.Env[name], "the variable " + label(name)})
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		all = append(all, entryValue{name, entry.Headers[name], "the header " + label(name)})
	}
	// The entry's own text holds the client secret only if no variable stood for it.
	if value := source.Launch.OAuth.ClientSecret; value != "" && bytes.Contains(source.File.Source, []byte(value)) {
		all = append(all, entryValue{"CLIENT_SECRET", value, "its OAuth client secret"})
	}
	return all
}

// CredentialPlace says where an entry may have a credential written out, or is "". It shows no value.
func CredentialPlace(source *clients.Server) string {
	for _, setting := range valuesOf(source) {
		if setting.value != "" && secret.Suspect(setting.name, setting.value) {
			return secret.Masker{}.Text(setting.where)
		}
	}
	return ""
}
