package lint

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/usage"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// Input is what the rules look at.
type Input struct {
	Workspace *workspace.Workspace
	Options   selection.Options
	Settings  settings.Settings
	// Clients holds the priced rows of each client.
	Clients [][]*price.Server
	// Prompts holds what each client loads besides.
	Prompts []price.Prompt
	// Usage and Transcripts are nil unless transcripts were read.
	Usage       *api.Usage
	Transcripts *usage.Transcripts
	// These let a rule say what its fix would save.
	Counter *tokencount.Counter
	Pricer  *price.Pricer
	Decider *decide.Decider
}

// Findings applies every rule, and returns the findings sorted by what they save and then by severity.
func Findings(input Input) []api.Finding {
	p := newPass(input)
	for _, rule := range rules {
		if rule.run != nil {
			rule.run.apply(p.under(rule))
		}
	}
	return ranked(p.found)
}

// A check looks for what one rule forbids. Its type says what it is called for.
type check interface{ apply(*pass) }

type (
	once func(*pass)
	// eachClient gets the rows of one client.
	eachClient func(*pass, []*price.Server)
	// eachEntry gets every server, even one that is off, and eachMeasured those that have a catalog.
	eachEntry    func(*pass, *price.Server)
	eachMeasured func(*pass, *price.Server)
)

func (check once) apply(p *pass) { check(p) }

func (check eachClient) apply(p *pass) {
	for _, servers := range p.Clients {
		check(p, servers)
	}
}

func (check eachEntry) apply(p *pass) {
	for _, server := range slices.Concat(p.Clients...) {
		check(p, server)
	}
}

func (check eachMeasured) apply(p *pass) {
	for _, server := range slices.Concat(p.Clients...) {
		if server.Status == api.Measured {
			check(p, server)
		}
	}
}

// A pass collects the findings of one run of the rules.
type pass struct {
	Input
	// rule is the one that is running.
	rule  *Rule
	found []api.Finding
	// raised holds the index in found of each topic.
	raised map[topic]int
	// ignored asks git once, and only if there is a credential to report.
	ignored func() []*disk.File
	// nearest remembers the suggestion for each undefined server's name.
	nearest map[string]string
}

// A topic is what a finding is about, whichever client reads the file.
type topic struct {
	rule, file, server, subject string
	line                        int
}

func newPass(input Input) *pass {
	ignored := sync.OnceValue(func() []*disk.File { return selection.IgnoredFiles(context.Background(), input.Workspace) })
	return &pass{Input: input, raised: map[topic]int{}, ignored: ignored, nearest: map[string]string{}}
}

func (p *pass) under(rule *Rule) *pass {
	p.rule = rule
	return p
}

// add records a finding about server, at its entry unless the finding has a place of its own.
// subject tells it from the rule's other findings there. Of two clients' findings on one topic, the first stays.
func (p *pass) add(server *price.Server, subject string, finding api.Finding) {
	finding.Server, finding.File, finding.Line = cmp.Or(finding.Server, server.Name), cmp.Or(finding.File, server.File), cmp.Or(finding.Line, server.Line)
	p.addFor(server.Source.Client.ID, subject, finding)
}

// addFor is add for a finding that has its place.
func (p *pass) addFor(client, subject string, finding api.Finding) {
	finding.Rule, finding.Client = p.rule.ID, client
	about := topic{finding.Rule, finding.File, finding.Server, subject, finding.Line}
	switch at, raised := p.raised[about]; {
	case raised && !p.found[at].Concerns(client):
		p.found[at].AlsoIn += " " + client
	case !raised && !p.Settings.Off[p.rule.ID]:
		p.raised[about], p.found = len(p.found), append(p.found, finding)
	}
}

// fromConfigs is false for the audit of a bare command, which no transcript can name and migrate cannot wrap.
func (p *pass) fromConfigs() bool { return len(p.Options.Command) == 0 }

// ranked drops repeats, puts the rest in sentences and sorts them.
func ranked(found []api.Finding) []api.Finding {
	findings, seen := []api.Finding{}, map[api.Finding]int{}
	for _, finding := range found {
		key := finding
		key.Client, key.AlsoIn = "", ""
		if at, repeated := seen[key]; repeated {
			findings[at].AlsoIn += " " + finding.Client + finding.AlsoIn
		} else {
			seen[key], findings = len(findings), append(findings, finding)
		}
	}
	for i, finding := range findings {
		findings[i] = InSentences(finding)
	}
	severities := []api.Severity{api.Error, api.Warning, api.Note}
	slices.SortStableFunc(findings, func(a, b api.Finding) int {
		return cmp.Or(b.Tokens-a.Tokens, slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	return findings
}
