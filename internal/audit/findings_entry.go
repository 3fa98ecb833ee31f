package audit

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/workspace"
)

// A setting is a value in an entry that might be a credential.
type setting struct {
	// name is the variable, header or flag, and where describes the place without showing the value.
	name, value, where string
}

func settingsOf(source *workspace.Server) []setting {
	entry := source.Entry
	all := []setting{{value: entry.Command, where: "its command"}, {value: entry.URL, where: "its URL"}}
	for i, arg := range entry.Args {
		one := setting{value: arg, where: fmt.Sprintf("argument %d", i+1)}
		if i > 0 && secret.NamesNext(entry.Args[i-1]) && !strings.HasPrefix(arg, "-") {
			one.name = entry.Args[i-1]
		}
		all = append(all, one)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		all = append(all, setting{name, entry.Env[name], "the variable " + label(name)})
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		all = append(all, setting{name, entry.Headers[name], "the header " + label(name)})
	}
	// The entry's own text holds the client secret only if no variable stood for it.
	if value := source.Launch.OAuth.ClientSecret; value != "" && bytes.Contains(source.File.Source, []byte(value)) {
		all = append(all, setting{"CLIENT_SECRET", value, "its OAuth client secret"})
	}
	return all
}

// CredentialPlace says where the server's entry may have a credential written out, or is "". It shows no value.
func (s *Server) CredentialPlace() string {
	for _, setting := range settingsOf(s.Source) {
		if setting.value != "" && secret.Suspect(setting.name, setting.value) {
			return secret.Masker{}.Text(setting.where)
		}
	}
	return ""
}

// literalSecrets also looks at entries that are off, since the file is shared all the same.
func (f *finder) literalSecrets(server *Server) {
	file := server.Source.File
	if !file.Shared {
		return
	}
	for _, setting := range settingsOf(server.Source) {
		if setting.value == "" || !secret.Literal(setting.name, setting.value) || slices.Contains(f.ignored(), file) {
			continue
		}
		// An entry that its client merges with another may have the value from a file that is not shared.
		if server.Source.Uneditable != "" && !bytes.Contains(file.Source, []byte(setting.value)) {
			continue
		}
		f.add(server, setting.where, Finding{
			Rule: ruleLiteralSecret, Severity: Warning, Line: lineOf(setting.value, server),
			Message: fmt.Sprintf("%s has a credential written out in %s, in a file that the project shares.", label(server.Name), secret.Masker{}.Text(setting.where)),
			Fix:     secretFix(server.Source.Format),
		})
	}
}

func secretFix(format *workspace.Format) string {
	fix := "Move it to your personal config."
	if format.Reference != "" {
		fix = "Keep it in your environment, and write " + fmt.Sprintf(format.Reference, "NAME") + " here."
	}
	return fix + " If the file was ever committed, replace the credential."
}

// lineOf finds the first line, from the server's entry on, that holds value as a string. It returns 0 if none does.
func lineOf(value string, server *Server) int {
	text, number := []byte(jsondoc.String(value)), 0
	for line := range bytes.Lines(server.Source.File.Source) {
		if number++; number >= server.Line && bytes.Contains(line, text) {
			return number
		}
	}
	return 0
}

// proxyMissing has nothing to go on when the command holds a variable.
func (f *finder) proxyMissing(server *Server) {
	source := server.Source
	entry, file, line, name := source.Entry, server.File, server.Line, server.Name
	if via := source.Via; via != nil {
		entry, file, line, name = via.Entry, via.Origin.Path, via.Line, via.Name
	}
	if source.Proxy == nil || entry.Command == "" || strings.ContainsAny(entry.Command, "$%") || entry.Command[0] == '~' {
		return
	}
	if _, err := proctree.LookPath(launch.Spec{Command: entry.Command, Env: source.Launch.Env, Dir: source.Launch.Dir}); err == nil {
		return
	}
	finding := Finding{
		Rule: ruleProxyMissing, Severity: Error, File: file, Line: line, Server: name,
		Message: fmt.Sprintf("%s cannot start: there is no program at %s.", label(name), label(entry.Command)),
		Fix:     "`mcpbudget migrate --apply` points the entry at this binary; `mcpbudget revert --apply` unwraps it.",
	}
	if filepath.Base(entry.Command) == entry.Command {
		finding.Message = fmt.Sprintf("%s cannot start: %s is not on the PATH.", label(name), label(entry.Command))
		finding.Fix = "Install mcpbudget in a folder on the PATH, or unwrap the entry with `mcpbudget revert --apply`."
	}
	f.add(server, "", finding)
}
