package analyze

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

const (
	// maxUsagePins is how many of the most-called tools are considered, pinned already or not.
	maxUsagePins = 5
	// A tool that is called under a tenth as often as the first is not a daily one.
	rarestUsagePin = 10
)

// usagePins are the tools picked under one choice, by their server's RuleName.
type usagePins struct {
	choice Choice
	tools  map[string][]string
}

// usageVerdict is Decide under a choice with Usage set.
func (r *Report) usageVerdict(server *Server, choice Choice) Verdict {
	choice.Usage = false
	verdict := r.Decide(server, choice)
	if server.Calls == nil || verdict.Mode != string(launch.ToolSearch) {
		return verdict
	}
	if r.byUsage.tools == nil || r.byUsage.choice != choice {
		r.byUsage = usagePins{choice, r.pickPins(r.client(server.Source.Client), choice)}
	}
	tools := r.byUsage.tools[server.Source.RuleName]
	if len(tools) == 0 {
		return verdict
	}
	verdict.Reason += "; pins what you call most: " + plain.Line(strings.Join(tools, ", "))
	return r.withPins(server, verdict, tools...)
}

func (r *Report) withPins(server *Server, verdict Verdict, tools ...string) Verdict {
	verdict.Pin = slices.Clone(verdict.Pin)
	for _, tool := range tools {
		verdict.Pin = append(verdict.Pin, launch.Literal(tool))
	}
	return r.settle(server, verdict)
}

// pickPins looks at all of a client's servers together, since their pins share its budget.
func (r *Report) pickPins(client *Client, choice Choice) map[string][]string {
	verdicts := map[*Server]Verdict{}
	room := r.Budget - r.unselectedLoad(client)
	var searchable []*Server
	for _, server := range client.Servers {
		verdicts[server] = r.Decide(server, choice)
		room -= verdicts[server].Loaded
		if server.Mode == string(launch.Hub) && server.Status == Measured {
			// A pin takes a server out of its hub, so the first one also pays for meta-tools of its own.
			verdicts[server] = Verdict{Mode: string(launch.ToolSearch)}
		}
		if verdicts[server].Mode == string(launch.ToolSearch) {
			searchable = append(searchable, server)
		}
	}
	picked := map[string][]string{}
	for _, c := range mostCalled(searchable) {
		before := verdicts[c.server]
		after := r.withPins(c.server, before, c.tool.Name)
		// A tool that is pinned already costs nothing more.
		cost := after.Loaded - before.Loaded
		if after.Mode == before.Mode && cost != 0 && cost <= room && r.withinServerBudget(c.server, after.Loaded) {
			verdicts[c.server], room = after, room-cost
			picked[c.server.Source.RuleName] = append(picked[c.server.Source.RuleName], c.tool.Name)
		}
	}
	return picked
}

// mostCalled returns the daily tools. It owes nothing to what is pinned now, so a second migration picks the same.
func mostCalled(servers []*Server) []callee {
	var tools []callee
	most := 0
	for _, server := range servers {
		for i, tool := range server.Tools {
			if *tool.Calls > 0 && tool.Dropped == "" {
				tools, most = append(tools, callee{server, &server.Tools[i]}), max(most, *tool.Calls)
			}
		}
	}
	tools = slices.DeleteFunc(tools, func(c callee) bool { return *c.tool.Calls*rarestUsagePin < most })
	slices.SortFunc(tools, func(a, b callee) int {
		return cmp.Or(*b.tool.Calls-*a.tool.Calls, a.tool.Listed-b.tool.Listed,
			cmp.Compare(a.server.Name, b.server.Name), cmp.Compare(a.tool.Name, b.tool.Name))
	})
	return tools[:min(len(tools), maxUsagePins)]
}

// explainUsagePins gives the daily tools a better reason for their pins than that a flag names them.
func explainUsagePins(servers []*Server) {
	searchable := slices.DeleteFunc(slices.Clone(servers), func(server *Server) bool { return server.Mode != string(launch.ToolSearch) })
	for _, c := range mostCalled(searchable) {
		if c.tool.Pinned == surface.PinnedByGlob {
			c.tool.Pinned = "among your most-called tools"
		}
	}
}

func (r *Report) withinServerBudget(server *Server, loaded int) bool {
	budget := cmp.Or(r.Settings.Servers[server.Name].Budget, r.Settings.ServerBudget)
	return !budget.Given || loaded <= budget.In(r.Window)
}

// unselectedLoad is what the client's servers outside --server and --scope load, as far as the cache knows.
func (r *Report) unselectedLoad(client *Client) int {
	if !slices.ContainsFunc(r.Workspace.Servers, func(server *workspace.Server) bool { return !r.audit.options.Selects(server) }) {
		return 0
	}
	everything := *r.audit
	everything.options.Servers, everything.options.Scope = nil, ""
	return everything.report(r.Workspace).client(client.Servers[0].Source.Client).Loaded - client.Loaded
}
