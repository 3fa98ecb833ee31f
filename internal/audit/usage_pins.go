package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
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

// usagePins are the verdicts under one choice on the servers that get pins.
type usagePins struct {
	choice   Choice
	verdicts map[*Server]Verdict
}

// usageVerdict is Decide under a choice with Usage set.
func (r *Report) usageVerdict(server *Server, choice Choice) Verdict {
	choice.Usage = false
	verdict := r.Decide(server, choice)
	if server.Calls == nil || !takesPins(verdict.Mode) {
		return verdict
	}
	if r.byUsage.verdicts == nil || r.byUsage.choice != choice {
		r.byUsage = usagePins{choice, r.pickPins(r.client(server.Source.Client), choice)}
	}
	// A server that is in a hub is decided on a copy of its row.
	for row, pinned := range r.byUsage.verdicts {
		if row.Source.RuleName == server.Source.RuleName {
			return pinned
		}
	}
	return verdict
}

func takesPins(mode string) bool {
	return launch.Mode(mode).Wrapped() && mode != string(launch.Passthrough)
}

// pickPins looks at all of a client's servers together, since their pins share what the budget has left.
func (r *Report) pickPins(client *Client, choice Choice) map[*Server]Verdict {
	verdicts := r.compile(client.Servers, choice)
	room := r.Budget - r.unselectedLoad(client)
	var shortened []*Server
	for _, server := range client.Servers {
		room -= verdicts[server].Loaded
		if server.Mode == api.Hub && server.Status == Measured {
			// A pin takes a server out of its hub, so the first one also pays for an entry of its own.
			verdicts[server] = Verdict{Mode: string(cmp.Or(r.askedMode(server, choice), r.settingsFor(server).Mode, launch.Outline)), Reason: "it has daily tools"}
		}
		if takesPins(verdicts[server].Mode) {
			shortened = append(shortened, server)
		}
	}
	picked := map[*Server][]string{}
	for _, c := range mostCalled(shortened) {
		before := verdicts[c.server]
		after := before
		after.Pin = append(slices.Clone(before.Pin), launch.Literal(c.tool.Name))
		after = r.priced(c.server, after)
		// A tool that is listed whole already costs nothing more.
		cost := after.Loaded - before.Loaded
		if cost != 0 && cost <= room && r.withinServerBudget(c.server, after.Loaded) {
			verdicts[c.server], room, picked[c.server] = after, room-cost, append(picked[c.server], c.tool.Name)
		}
	}
	pinned := map[*Server]Verdict{}
	for server, tools := range picked {
		verdict := verdicts[server]
		verdict.Reason += "; pins what you call most: " + plain.Line(strings.Join(tools, ", "))
		pinned[server] = verdict
	}
	return pinned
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
	shortened := slices.DeleteFunc(slices.Clone(servers), func(server *Server) bool { return !takesPins(string(server.Mode)) })
	for _, c := range mostCalled(shortened) {
		if c.tool.Pinned == surface.PinnedByGlob {
			c.tool.Pinned = "among your most-called tools"
		}
	}
}

func (r *Report) withinServerBudget(server *Server, loaded int) bool {
	budget := r.Settings.BudgetOf(server.Name)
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
