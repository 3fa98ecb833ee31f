package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

// agents lists the agents, skills and commands that use a client's servers, costliest first.
func (r *Report) agents(client *Client) []Agent {
	var agents []Agent
	places := map[*workspace.Document]int{}
	for _, server := range client.Servers {
		if server.Status.LeftOut() {
			continue
		}
		for _, use := range r.Uses(server) {
			document := use.Document
			if document.Kind == workspace.Guide || !use.Needed() {
				continue
			}
			at, known := places[document]
			if !known {
				at, places[document] = len(agents), len(agents)
				agents = append(agents, Agent{Name: document.Name, Kind: string(document.Kind), File: document.File.Path, Complete: true})
			}
			agent := &agents[at]
			agent.Servers = append(agent.Servers, server.Name)
			agent.Loaded += r.costTo(document, server)
			agent.Complete = agent.Complete && server.Status == Measured
		}
	}
	for _, agent := range agents {
		slices.Sort(agent.Servers)
	}
	slices.SortStableFunc(agents, func(a, b Agent) int { return cmp.Or(b.Loaded-a.Loaded, strings.Compare(a.Name, b.Name)) })
	return agents
}

// costTo returns what a server puts in the context of a running agent, skill or command.
func (r *Report) costTo(document *workspace.Document, server *Server) int {
	if runner := r.Workspace.Runner(document); runner != nil {
		document = runner
	}
	access := document.AccessTo(server.Source)
	if server.Status != Measured || server.Source.Isolated() && !document.Runs(server.Name) {
		return 0
	}
	if server.listed == nil {
		server.listed = map[string]*Tool{}
		for i, tool := range server.Tools {
			server.listed[workspace.ClaudeName(tool.Name)] = &server.Tools[i]
		}
		if server.toAgent = server.Loaded; server.Source.Isolated() {
			server.toAgent = r.Cost(server, nil).Loaded
		}
	}
	sum := func(tools []string) (tokens int) {
		for _, name := range tools {
			if tool := server.listed[name]; tool != nil {
				tokens += tool.Listed
			}
		}
		return tokens
	}
	withheld := document.WithheldOf(server.Source)
	switch {
	case withheld.All:
		return 0
	case access.All:
		return max(server.toAgent-sum(withheld.Tools), 0)
	}
	return sum(slices.DeleteFunc(access.Tools, withheld.Has))
}

// explainPins names the document that is behind each --pin, where one is.
func (r *Report) explainPins(server *Server) {
	namedIn := map[string]*workspace.Document{}
	for _, use := range r.Uses(server) {
		for _, tool := range use.Tools {
			namedIn[tool] = cmp.Or(namedIn[tool], use.Document)
		}
	}
	for i, tool := range server.Tools {
		if document := namedIn[tool.Name]; document != nil && tool.Pinned == surface.PinnedByGlob {
			server.Tools[i].Pinned = "named in " + plain.Line(document.Title())
		}
	}
}

// selectedAgentFindings returns the findings about agents that are within the audit's options and turned on.
func (r *Report) selectedAgentFindings() []Finding {
	options := r.audit.options
	return slices.DeleteFunc(agentFindings(r.Workspace), func(finding Finding) bool {
		return r.Settings.Off[finding.Rule] || !options.Covers(r.Workspace, finding.File) ||
			len(options.Servers) > 0 && !slices.Contains(options.Servers, finding.Server)
	})
}
