package gate

import (
	"context"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/lint"
)

// uncounted returns a finding on each config that the gate leaves out. It takes a run of git.
func (g *gate) uncounted(ctx context.Context) []api.Finding {
	findings := slices.Concat(g.ignored, g.uncountedHere())
	if g.session.Options.Package {
		return findings // The packages below this one get their own turn.
	}
	for _, file := range nestedConfigs(ctx, g.ws.Root) {
		if !slices.ContainsFunc(findings, func(known api.Finding) bool { return known.File == filepath.Join(g.ws.Root, file) }) {
			findings = append(findings, packageFinding(file, api.Note))
		}
	}
	return findings
}

// uncountedHere is the part of uncounted that needs no git: the files of unsupported clients, and the configs of the
// package that the command was run in, which are probably the ones that the user means.
func (g *gate) uncountedHere() []api.Finding {
	findings := g.unsupported()
	if len(g.session.Options.Configs) == 0 {
		for _, file := range g.ws.ConfigsBelowRoot() {
			findings = append(findings, packageFinding(file, api.Warning))
		}
	}
	return findings
}

func packageFinding(file string, severity api.Severity) api.Finding {
	return api.Finding{
		Rule: lint.IgnoredConfig.ID, Severity: severity, File: file, Line: 1,
		Message: "this config is not in the project's top folder, so its servers are not counted",
		Fix:     "run `mcpbudget lock --recursive` and `mcpbudget check --recursive`, which cover every package",
	}
}

// unsupported returns the files of clients that mcpbudget does not read. They are errors when the project has no other
// servers, since a pass would then say nothing about it.
func (g *gate) unsupported() []api.Finding {
	findings := slices.DeleteFunc(g.problems(), func(finding api.Finding) bool { return !finding.IsUnsupportedConfig() })
	if len(g.entries) == 0 && g.only == nil {
		for i := range findings {
			findings[i].Severity = api.Error
		}
	}
	return findings
}
