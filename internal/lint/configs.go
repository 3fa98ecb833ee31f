package lint

import (
	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// These rules report the problems that were met while the configs were read.
var (
	unreadableConfig  = Rule{ID: clients.UnreadableConfig, Summary: "A config cannot be read", run: once(findProblems)}
	unsupportedConfig = Rule{ID: clients.UnsupportedConfig, Summary: "A file holds servers for a client that mcpbudget does not read", run: once(findProblems)}
	invalidEntry      = Rule{ID: clients.InvalidEntry, Summary: "An entry does not define a server", run: once(findProblems)}
	clientRejects     = Rule{ID: clients.ClientRejects, Summary: "The client refuses a file as it is written", run: once(findProblems)}
	ignoredKey        = Rule{ID: clients.IgnoredKey, Summary: "The client ignores a key or a file", run: once(findProblems)}
)

func findProblems(p *pass) {
	for _, finding := range Problems(p.Workspace, p.Options, p.Settings) {
		if finding.Rule == p.rule.ID {
			p.found = append(p.found, finding)
		}
	}
}

// Problems returns what is wrong in the selected files, in the order in which it was met.
// A file that cannot be read is an error, which no setting turns off.
func Problems(ws *workspace.Workspace, options selection.Options, chosen settings.Settings) []api.Finding {
	var findings []api.Finding
	for _, problem := range options.Problems(ws) {
		finding := api.Finding{
			Rule: problem.Rule, Severity: api.Warning, Message: problem.Message, File: problem.File, Line: problem.Line,
			Fix: problem.Fix, Client: problem.Client, Server: problem.Server,
		}
		if problem.Fatal {
			finding.Severity = api.Error
		}
		if problem.Fatal || !chosen.Off[problem.Rule] {
			findings = append(findings, finding)
		}
	}
	return findings
}
