package gate

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/settings"
)

// breaches returns a finding for each client and each server that is over its budget.
func (g *gate) breaches(result *api.CheckResult, asked CheckOptions) []api.Finding {
	var findings []api.Finding
	sorted := g.heaviestFirst()
	for _, client := range result.Clients {
		entries := slices.DeleteFunc(slices.Clone(sorted), func(e *entry) bool { return e.key.Client != client.Client })
		if client.Loaded > result.Budget {
			findings = append(findings, g.clientBreach(client, entries, result.Budget, asked))
		}
		for i, server := range client.Servers {
			if server.Budget != nil && server.Loaded > *server.Budget {
				findings = append(findings, g.serverBreach(client, server, entries[i], asked))
			}
		}
	}
	return findings
}

func (g *gate) clientBreach(client *api.CheckClient, entries []*entry, budget int, asked CheckOptions) api.Finding {
	const named = 3
	var heaviest []string
	for _, server := range client.Servers[:min(named, len(client.Servers))] {
		if server.Loaded > 0 {
			heaviest = append(heaviest, fmt.Sprintf("%q (%s, %s:%d)", server.Name, plain.Number(server.Loaded), server.File, server.Line))
		}
	}
	first, excess := client.Servers[0], client.Loaded-budget
	otherwise := `remove a server, or raise "budget" in ` + settings.FileName
	finding := api.Finding{
		Rule: lint.OverBudget.ID, Severity: api.Error, File: first.File, Line: first.Line, Client: client.Client, Server: first.Name,
		Message: fmt.Sprintf("%s loads %s, %s over the budget of %s; the heaviest: %s", client.Title,
			plain.Count(client.Loaded, "token"), plain.Number(excess), plain.Number(budget), strings.Join(heaviest, ", ")),
	}
	finding.Fix, finding.Tokens = g.remedy(entries, excess, asked, otherwise)
	return finding
}

func (g *gate) serverBreach(client *api.CheckClient, server *api.CheckServer, e *entry, asked CheckOptions) api.Finding {
	excess := server.Loaded - *server.Budget
	finding := g.finding(e, lint.OverServerBudget, fmt.Sprintf("loads %s in %s, %s over its budget of %s",
		plain.Count(server.Loaded, "token"), client.Title, plain.Number(excess), plain.Number(*server.Budget)), "")
	finding.Client = client.Client
	otherwise := fmt.Sprintf("turn off or unpin some of its tools (`mcpbudget audit --tools%s` lists them), or raise its budget in %s",
		lint.Flag("--server", server.Name), settings.FileName)
	asked.Servers = []string{server.Name}
	finding.Fix, finding.Tokens = g.remedy([]*entry{e}, excess, asked, otherwise)
	return finding
}

// migrations lists ways to run migrate, from the one that asks the least.
func migrations() []decide.Choice {
	var choices []decide.Choice
	for _, choice := range []decide.Choice{
		{}, {Mode: launch.Outline, All: true},
		{Mode: launch.Names}, {Mode: launch.Names, All: true},
		{Mode: launch.ToolSearch}, {Mode: launch.ToolSearch, All: true},
	} {
		choices = append(choices, choice, decide.Choice{Mode: choice.Mode, All: choice.All, Remote: true})
	}
	return choices
}

// remedy names the mildest migration that saves the excess, with the budgets and the servers that were asked for.
// If none would, it gives the other advice.
func (g *gate) remedy(entries []*entry, excess int, asked CheckOptions, otherwise string) (fix string, saving int) {
	var servers []decide.Facts
	for _, e := range entries {
		if e.counted != nil && !e.counted.Estimated() {
			servers = append(servers, g.factsFromRecord(e))
		}
	}
	decider := decide.Decider{Settings: g.settings, SharedSettings: g.session.SharedSettings, Clients: g.session.Options.Clients}
	options := g.session.Options
	options.Servers = asked.Servers
	budgets := lint.Flag("--budget", asked.Budget.String()) + lint.Flag("--server-budget", asked.ServerBudget.String())
	for _, choice := range migrations() {
		saving = 0
		for i, verdict := range decider.Fit(servers, choice) {
			saving += servers[i].Loaded - verdict.Loaded
		}
		if saving < excess {
			continue
		}
		fix = fmt.Sprintf("%s saves about %s", lint.MigrateCommand(options, choice, budgets), plain.Count(saving, "token"))
		if choice.Mode == launch.ToolSearch {
			fix += ", but one approval would cover many tools"
		}
		return fix, saving
	}
	return otherwise, 0
}

// factsFromRecord takes the prices from the entry's record, so that a decision needs no tokenizer.
func (g *gate) factsFromRecord(e *entry) decide.Facts {
	record := e.counted
	names := make([]string, len(record.Tools))
	for i, tool := range record.Tools {
		names[i] = tool.Name
	}
	row := api.Server{Name: e.Name, Scope: api.Scope(e.Scope), Status: api.Measured, Mode: e.mode, Tokens: record.Tokens, Figures: record.Current.Figures}
	facts := decide.FactsOf(row, e.Server, g.ws.UsesOf(e.Server, names))
	// The expanded launch depends on this machine's variables, and the advice must not.
	facts.SetLaunch(launch.Spec{URL: e.Own.URL, Headers: e.Own.Headers})
	skeleton := price.Offer{Source: e.Server, Catalog: record.Skeleton()}
	facts.Price = func(proxy *launch.Proxy) api.Figures {
		return record.Predict(g.pricer.Surface(skeleton, proxy), e.Server)
	}
	return facts
}
