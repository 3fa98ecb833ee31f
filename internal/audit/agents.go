package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/price"
)

// agents lists the agents, skills and commands that use a client's servers, costliest first.
func (r *Report) agents(client *api.Client) []api.Agent {
	var agents []api.Agent
	places := map[*documents.Document]int{}
	for _, server := range r.rows[client] {
		if server.Status.LeftOut() {
			continue
		}
		listed := map[string]int{}
		for _, tool := range server.Tools {
			listed[clients.Spell(tool.Name)] = tool.Listed
		}
		for _, use := range server.Uses {
			document := use.Document
			if document.Kind == clients.Guide || !use.Needed() {
				continue
			}
			at, known := places[document]
			if !known {
				at, places[document] = len(agents), len(agents)
				agents = append(agents, api.Agent{Name: document.Name, Kind: string(document.Kind), File: document.File.Path, Complete: true})
			}
			agent := &agents[at]
			agent.Servers = append(agent.Servers, server.Name)
			agent.Loaded += r.costTo(document, server, listed)
			agent.Complete = agent.Complete && server.Status == api.Measured
		}
	}
	for _, agent := range agents {
		slices.Sort(agent.Servers)
	}
	slices.SortStableFunc(agents, func(a, b api.Agent) int { return cmp.Or(b.Loaded-a.Loaded, strings.Compare(a.Name, b.Name)) })
	return agents
}

// costTo returns what a server puts in the context of a running agent, skill or command.
// listed holds the cost of each of its tools, by the spelling that documents use.
func (r *Report) costTo(document *documents.Document, server *price.Server, listed map[string]int) int {
	if runner := r.Workspace.Runner(document); runner != nil {
		document = runner
	}
	access := document.AccessTo(server.Source)
	if server.Status != api.Measured || (server.Source.Isolated() && !document.Runs(server.Name)) {
		return 0
	}
	whole := server.Loaded
	if server.Source.Isolated() {
		whole = server.Direct.Loaded
	}
	sum := func(tools []string) (tokens int) {
		for _, name := range tools {
			tokens += listed[name]
		}
		return tokens
	}
	withheld := document.WithheldOf(server.Source)
	switch {
	case withheld.All:
		return 0
	case access.All:
		return max(whole-sum(withheld.Tools), 0)
	}
	return sum(slices.DeleteFunc(access.Tools, withheld.Has))
}
