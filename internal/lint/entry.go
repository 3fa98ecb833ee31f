package lint

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
	"mcpbudget/internal/proctree"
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
	for _, setting := range price.SettingsOf(server.Source) {
		if setting.Value == "" || !secret.Literal(setting.Name, setting.Value) || slices.Contains(p.ignored(), file) {
			continue
		}
		// An entry that its client merges with another may have the value from a file that is not shared.
		if server.Source.Uneditable != "" && !bytes.Contains(file.Source, []byte(setting.Value)) {
			continue
		}
		p.add(server, setting.Where, api.Finding{
			Severity: api.Warning, Line: lineOf(setting.Value, server),
			Message: fmt.Sprintf("%s has a credential written out in %s, in a file that the project shares.", label(server.Name), secret.Masker{}.Text(setting.Where)),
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

var proxyMissing = Rule{
	ID: "proxy-missing", Summary: "A wrapped entry's mcpbudget binary is gone",
	run: eachEntry(findProxyMissing),
}

// findProxyMissing has nothing to go on when the command holds a variable.
func findProxyMissing(p *pass, server *price.Server) {
	source := server.Source
	entry, file, line, name := source.Entry, server.File, server.Line, server.Name
	if via := source.Via; via != nil {
		entry, file, line, name = via.Entry, via.Origin.Path, via.Line, via.Name
	}
	if server.Status.LeftOut() || source.Proxy == nil || entry.Command == "" || strings.ContainsAny(entry.Command, "$%") || entry.Command[0] == '~' {
		return
	}
	if _, err := proctree.LookPath(launch.Spec{Command: entry.Command, Env: source.Launch.Env, Dir: source.Launch.Dir}); err == nil {
		return
	}
	finding := api.Finding{
		Severity: api.Error, File: file, Line: line, Server: name,
		Message: fmt.Sprintf("%s cannot start: there is no program at %s.", label(name), label(entry.Command)),
		Fix:     "`mcpbudget migrate --apply` points the entry at this binary; `mcpbudget revert --apply` unwraps it.",
	}
	if filepath.Base(entry.Command) == entry.Command {
		finding.Message = fmt.Sprintf("%s cannot start: %s is not on the PATH.", label(name), label(entry.Command))
		finding.Fix = "Install mcpbudget in a folder on the PATH, or unwrap the entry with `mcpbudget revert --apply`."
	}
	p.add(server, "", finding)
}
