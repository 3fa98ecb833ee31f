package audit

import (
	"context"
	"path/filepath"
	"slices"

	"mcpbudget/internal/settings"
)

// uncounted returns a finding on each config that the gate leaves out. It takes a run of git.
func (g *gate) uncounted(ctx context.Context) []Finding {
	findings := slices.Concat(g.ignored, g.uncountedHere())
	for _, file := range nestedConfigs(ctx, g.root()) {
		if !slices.ContainsFunc(findings, func(known Finding) bool { return known.File == filepath.Join(g.root(), file) }) {
			findings = append(findings, packageFinding(file, Note))
		}
	}
	return findings
}

// uncountedHere is the part of uncounted that needs no git: the files of unsupported clients, and the configs of the
// package that the command was run in, which are probably the ones that the user means.
func (g *gate) uncountedHere() []Finding {
	findings := g.unsupported()
	if len(g.report.audit.options.Configs) == 0 {
		for _, file := range g.report.Workspace.ConfigsBelowRoot() {
			findings = append(findings, packageFinding(file, Warning))
		}
	}
	return findings
}

func packageFinding(file string, severity Severity) Finding {
	return Finding{
		Rule: ruleIgnored, Severity: severity, File: file, Line: 1,
		Message: "this config is not in the project's top folder, so its servers are not counted",
		Fix:     "give its package a " + settings.FileName + ", and run lock and check there too",
	}
}

// unsupported returns the files of clients that mcpbudget does not read. They are errors when the project has no other
// servers, since a pass would then say nothing about it.
func (g *gate) unsupported() []Finding {
	findings := slices.DeleteFunc(g.report.problems(), func(finding Finding) bool { return !finding.IsUnsupportedConfig() })
	if len(g.entries) == 0 && g.only == nil {
		for i := range findings {
			findings[i].Severity = Error
		}
	}
	return findings
}
