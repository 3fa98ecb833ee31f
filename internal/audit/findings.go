package audit

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"mcpbudget/internal/workspace"
)

// A finder applies the rules about servers to a report.
type finder struct {
	*Report
	found  []Finding
	raised map[topic]bool
	// ignored asks git once, and only if there is a credential to report.
	ignored func() []*workspace.File
}

// A topic is what a finding is about, whichever client reads the file.
type topic struct {
	rule, file, server, subject string
	line                        int
}

// serverFindings returns what is wrong with the servers, their entries and the rules that name them.
func (r *Report) serverFindings() []Finding {
	f := &finder{Report: r, raised: map[topic]bool{}}
	f.ignored = sync.OnceValue(func() []*workspace.File { return ignoredFiles(context.Background(), r.Workspace) })
	for _, client := range r.Clients {
		for _, server := range client.Servers {
			f.literalSecrets(server)
			if server.Status.LeftOut() {
				continue
			}
			f.unpinnedVersion(server)
			f.proxyMissing(server)
			if server.Status == Measured {
				f.heavyServer(server)
				f.unusedDefs(server)
				f.unusedServer(server)
				f.toolFindings(server)
			}
		}
		f.duplicates(client)
		f.tooManyTools(client)
	}
	f.staleReferences()
	return slices.DeleteFunc(f.found, func(finding Finding) bool { return r.Settings.Off[finding.Rule] })
}

// fromConfigs is false for the audit of a bare command, which no transcript can name and migrate cannot wrap.
func (r *Report) fromConfigs() bool { return len(r.audit.options.Command) == 0 }

// add records a finding about server, at its entry unless the finding has a place of its own.
// subject tells it from the rule's other findings there. Of two clients' findings on one topic, the first stays.
func (f *finder) add(server *Server, subject string, finding Finding) {
	finding.Client, finding.Server = server.Source.Client.ID, cmp.Or(finding.Server, server.Name)
	finding.File, finding.Line = cmp.Or(finding.File, server.File), cmp.Or(finding.Line, server.Line)
	about := topic{finding.Rule, finding.File, finding.Server, subject, finding.Line}
	if !f.raised[about] {
		f.raised[about], f.found = true, append(f.found, finding)
	}
}

// rankFindings joins lists without repeats, sorted by what they save and then by severity.
func rankFindings(lists ...[]Finding) []Finding {
	seen := map[Finding]bool{}
	findings := slices.DeleteFunc(append([]Finding{}, slices.Concat(lists...)...), func(finding Finding) bool {
		finding.Client = ""
		repeated := seen[finding]
		seen[finding] = true
		return repeated
	})
	for i, finding := range findings {
		findings[i] = inSentences(finding)
	}
	severities := []Severity{Error, Warning, Note}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Tokens-a.Tokens, slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	return findings
}
