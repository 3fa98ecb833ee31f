package lint

import (
	"fmt"
	"path/filepath"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
	"mcpbudget/internal/proctree"
)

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
	if override := source.Override; override != nil {
		entry, file, line = override.Entry, override.File.Path, override.Line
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
	if source.Override != nil {
		finding.Fix = "`mcpbudget migrate --local --apply` points the entry at this binary; `mcpbudget revert --local --apply` removes it."
	}
	if filepath.Base(entry.Command) == entry.Command {
		finding.Message = fmt.Sprintf("%s cannot start: %s is not on the PATH.", label(name), label(entry.Command))
		finding.Fix = "Install mcpbudget in a folder on the PATH, or unwrap the entry with `mcpbudget revert --apply`."
	}
	p.add(server, "", finding)
}
