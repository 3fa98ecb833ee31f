package audit

import (
	"fmt"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
)

// breaches returns a finding for each client and each server that is over its budget.
func (g *gate) breaches(result *CheckResult) []Finding {
	var findings []Finding
	for _, client := range result.Clients {
		if client.Loaded > result.Budget {
			findings = append(findings, g.clientBreach(client, result.Budget))
		}
		for _, server := range client.Servers {
			if server.Budget != nil && server.Loaded > *server.Budget {
				findings = append(findings, g.serverBreach(client, server))
			}
		}
	}
	return findings
}

func (g *gate) clientBreach(client *CheckClient, budget int) Finding {
	const named = 3
	var heaviest []string
	for _, server := range client.Servers[:min(named, len(client.Servers))] {
		if server.Loaded > 0 {
			heaviest = append(heaviest, fmt.Sprintf("%q (%s, %s:%d)", server.Name, plain.Number(server.Loaded), server.File, server.Line))
		}
	}
	first, excess := client.Servers[0], client.Loaded-budget
	otherwise := `remove a server, or raise "budget" in ` + settings.FileName
	finding := Finding{
		Rule: ruleBudget, Severity: Error, File: first.File, Line: first.Line, Client: client.Client, Server: first.Name,
		Message: fmt.Sprintf("%s loads %s, %s over the budget of %s; the heaviest: %s", client.Title,
			plain.Count(client.Loaded, "token"), plain.Number(excess), plain.Number(budget), strings.Join(heaviest, ", ")),
	}
	finding.Fix, finding.Tokens = g.remedy(client.Servers, excess, "", otherwise)
	return finding
}

func (g *gate) serverBreach(client *CheckClient, server *CheckServer) Finding {
	excess := server.Loaded - *server.Budget
	finding := g.finding(g.entryOf[server], ruleServerBudget, fmt.Sprintf("loads %s in %s, %s over its budget of %s",
		plain.Count(server.Loaded, "token"), client.Title, plain.Number(excess), plain.Number(*server.Budget)), "")
	finding.Client = client.Client
	otherwise := fmt.Sprintf("turn off or unpin some of its tools (`mcpbudget audit --tools%s` lists them), or raise its budget in %s",
		flag("--server", server.Name), settings.FileName)
	finding.Fix, finding.Tokens = g.remedy([]*CheckServer{server}, excess, server.Name, otherwise)
	return finding
}

// migrations lists ways to run migrate, from the one that asks the least.
func migrations() []Choice {
	const outline, names, toolSearch = string(launch.Outline), string(launch.Names), string(launch.ToolSearch)
	var choices []Choice
	for _, choice := range []Choice{{}, {Mode: outline, All: true}, {Mode: names}, {Mode: names, All: true}, {Mode: toolSearch}, {Mode: toolSearch, All: true}} {
		choices = append(choices, choice, Choice{Mode: choice.Mode, All: choice.All, Remote: true})
	}
	return choices
}

// remedy names the mildest migration that saves the excess: of the server of that name, if there is one.
// If none would, it gives the other advice.
func (g *gate) remedy(servers []*CheckServer, excess int, name, otherwise string) (fix string, saving int) {
	var rows []*Server
	for _, server := range servers {
		if server.Status == Measured {
			rows = append(rows, g.predictable(g.entryOf[server]))
		}
	}
	for _, choice := range migrations() {
		saving = 0
		for row, verdict := range g.report.compile(rows, choice) {
			saving += row.Loaded - verdict.Loaded
		}
		if saving >= excess {
			return fmt.Sprintf("%s saves about %s", g.report.audit.options.migrateCommand(name, choice), plain.Count(saving, "token")), saving
		}
	}
	return otherwise, 0
}

// predictable returns a row on which Decide works from the held record, with no tokenizer.
func (g *gate) predictable(e *entry) *Server {
	row := *e.Server
	row.Status, row.Tokens, row.Figures = Measured, e.held.Tokens, e.held.Current.Figures
	row.Catalog, row.record = e.held.skeleton(), e.held
	row.surfaces = nil
	row.Tools = make([]Tool, len(e.held.Tools))
	for i, tool := range e.held.Tools {
		row.Tools[i].Name = tool.Name
	}
	// The launch depends on this machine's variables, and the advice must not.
	source := *e.Source
	source.Launch = launch.Spec{URL: source.Own.URL, Headers: source.Own.Headers}
	row.rules, row.uses = g.report.rulesFor(&row), g.report.Uses(&row)
	row.Source = &source
	return &row
}
