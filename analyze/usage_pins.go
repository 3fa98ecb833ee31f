package analyze

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

const (
	// maxUsagePins is how many of the most-called tools are considered, pinned already or not.
	maxUsagePins = 5
	// A tool that is called under a tenth as often as the first is not a daily one.
	rarestUsagePin = 10
)

type usageVerdicts struct {
	choice   Choice
	verdicts map[*Server]Verdict
}

// usageVerdict is Decide under a choice with Usage set.
func (r *Report) usageVerdict(server *Server, choice Choice) Verdict {
	choice.Usage = false
	if server.Calls == nil {
		return r.Decide(server, choice)
	}
	if r.byUsage.verdicts == nil || r.byUsage.choice != choice {
		r.byUsage = usageVerdicts{choice, r.pinMostCalled(r.client(server.Source.Client), choice)}
	}
	return r.byUsage.verdicts[server]
}

// pinMostCalled decides on all of a client's servers together, since their pins share its budget.
func (r *Report) pinMostCalled(client *Client, choice Choice) map[*Server]Verdict {
	verdicts := map[*Server]Verdict{}
	room := r.Budget - r.unselectedLoad(client)
	var candidates []callee
	for _, server := range client.Servers {
		verdicts[server] = r.Decide(server, choice)
		room -= verdicts[server].Loaded
		for i, tool := range server.Tools {
			if verdicts[server].Mode == string(launch.ToolSearch) && tool.Calls != nil && *tool.Calls > 0 && tool.Dropped == "" {
				candidates = append(candidates, callee{server, &server.Tools[i]})
			}
		}
	}
	// The order owes nothing to the servers' present modes, so a second migration picks the same tools.
	slices.SortFunc(candidates, func(a, b callee) int {
		return cmp.Or(*b.tool.Calls-*a.tool.Calls, a.tool.Listed-b.tool.Listed,
			cmp.Compare(a.server.Name, b.server.Name), cmp.Compare(a.tool.Name, b.tool.Name))
	})
	pinned := map[*Server][]string{}
	for _, c := range candidates[:min(len(candidates), maxUsagePins)] {
		if *c.tool.Calls*rarestUsagePin < *candidates[0].tool.Calls {
			break
		}
		before := verdicts[c.server]
		after := before
		after.Pin = append(slices.Clone(before.Pin), launch.Literal(c.tool.Name))
		after = r.settle(c.server, after)
		if cost := after.Loaded - before.Loaded; after.Mode == before.Mode && cost > 0 && cost <= room && r.withinServerBudget(c.server, after.Loaded) {
			verdicts[c.server], room = after, room-cost
			pinned[c.server] = append(pinned[c.server], label(c.tool.Name))
		}
	}
	for server, tools := range pinned {
		verdict := verdicts[server]
		verdict.Reason += "; pins what you call most: " + strings.Join(tools, ", ")
		verdicts[server] = verdict
	}
	return verdicts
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
