package audit

import (
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
	"mcpbudget/internal/surface"
)

// Verdict says whether and how a server should be wrapped in place. One that is in a lazy file is taken for
// one that is wrapped in its config. The budget is left to Tighten.
func (r *Report) Verdict(server *price.Server, choice decide.Choice) decide.Verdict {
	verdict := r.decider.Decide(r.pricer.Facts(server).InPlace(), choice)
	if !choice.Usage || server.Calls == nil || !decide.TakesPins(verdict.Mode) {
		return verdict
	}
	if pinned, ok := r.pinByUsage(r.client(server.Source.Client), choice)[server.Source.RuleName]; ok {
		return pinned
	}
	return verdict
}

// Tightened returns the further changes of mode that the budget needs, starting from the entries as they stand in r.
// It changes only the servers that adjustable accepts.
func (r *Report) Tightened(choice decide.Choice, adjustable func(*price.Server) bool) map[*price.Server]decide.Verdict {
	servers, changes := r.servers(), map[*price.Server]decide.Verdict{}
	for i, verdict := range r.decider.Tighten(r.facts(servers), choice, func(i int) bool { return adjustable(servers[i]) }) {
		changes[servers[i]] = verdict
	}
	return changes
}

// IsHeavy reports whether a server is marked "lazy": true, or is unmarked and over the threshold.
func (r *Report) IsHeavy(server *price.Server, choice decide.Choice) bool {
	return r.decider.Heavy(r.pricer.Facts(server), choice)
}

func (r *Report) facts(servers []*price.Server) []decide.Facts {
	facts := make([]decide.Facts, len(servers))
	for i, server := range servers {
		facts[i] = r.pricer.Facts(server)
	}
	return facts
}

// pinByUsage looks at all of the client's servers together, since their pins share what the budget has left.
func (r *Report) pinByUsage(client *Client, choice decide.Choice) map[string]decide.Verdict {
	if r.usagePins[choice] == nil {
		r.usagePins[choice] = map[string]decide.Verdict{}
		for i, verdict := range r.decider.PinByUsage(r.facts(client.Servers), choice, r.Budget-r.unselectedLoad(client)) {
			r.usagePins[choice][client.Servers[i].Source.RuleName] = verdict
		}
	}
	return r.usagePins[choice]
}

// unselectedLoad is what the client's servers outside --server and --scope load, as far as the cache knows.
func (r *Report) unselectedLoad(client *Client) int {
	if !slices.ContainsFunc(r.Workspace.Servers, func(server *clients.Server) bool { return !r.Options().Selects(server) }) {
		return 0
	}
	everything := *r.session
	everything.Options.Servers, everything.Options.Scope = nil, ""
	return newReport(&everything, r.Workspace, nil).client(client.Servers[0].Source.Client).Loaded - client.Loaded
}

// explainUsagePins gives the daily tools a better reason for their pins than that a flag names them.
func (r *Report) explainUsagePins() {
	counted := slices.DeleteFunc(r.servers(), func(server *price.Server) bool { return server.Calls == nil })
	for _, tool := range decide.DailyTools(r.facts(counted), func(i int) launch.Mode { return launch.Mode(counted[i].Mode) }) {
		if tool.Pinned == surface.PinnedByGlob {
			tool.Pinned = "among your most-called tools"
		}
	}
}
