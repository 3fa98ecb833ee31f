package audit

import (
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
	"mcpbudget/internal/surface"
)

// Decide says whether and how a server should be wrapped in place. One that is in a lazy file is taken for
// one that is wrapped in its config. The budget is left to Tighten.
func (r *Report) Decide(server *price.Server, choice decide.Choice) decide.Verdict {
	verdict := r.decider.Decide(r.pricer.Facts(server).InPlace(), choice)
	if !choice.Usage || server.Calls == nil || !decide.TakesPins(verdict.Mode) {
		return verdict
	}
	if pinned, ok := r.pinByUsage(r.client(server.Source.Client), choice)[server.Source.RuleName]; ok {
		return pinned
	}
	return verdict
}

// Tighten returns the further changes of mode that the budget needs, starting from the entries as they stand in r.
// It changes only the servers that adjustable accepts.
func (r *Report) Tighten(choice decide.Choice, adjustable func(*price.Server) bool) map[*price.Server]decide.Verdict {
	servers, changes := r.Rows(), map[*price.Server]decide.Verdict{}
	for i, verdict := range r.decider.Tighten(r.facts(servers), choice, func(i int) bool { return adjustable(servers[i]) }) {
		changes[servers[i]] = verdict
	}
	return changes
}

// Heavy reports whether a server is marked "lazy": true, or is unmarked and over the threshold.
func (r *Report) Heavy(server *price.Server, choice decide.Choice) bool {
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
func (r *Report) pinByUsage(client *api.Client, choice decide.Choice) map[string]decide.Verdict {
	if r.usagePins[choice] == nil {
		r.usagePins[choice] = map[string]decide.Verdict{}
		for i, verdict := range r.decider.PinByUsage(r.facts(r.rows[client]), choice, r.Budget-r.unselectedLoad(client)) {
			r.usagePins[choice][r.rows[client][i].Source.RuleName] = verdict
		}
	}
	return r.usagePins[choice]
}

// unselectedLoad is what the client's servers outside --server and --scope load, as far as the cache knows.
func (r *Report) unselectedLoad(client *api.Client) int {
	if !slices.ContainsFunc(r.Workspace.Servers, func(server *clients.Server) bool { return !r.Options().Selects(server) }) {
		return 0
	}
	everything := *r.session
	everything.Options.Servers, everything.Options.Scope = nil, ""
	return newReport(&everything, r.Workspace, nil).client(r.rows[client][0].Source.Client).Loaded - client.Loaded
}

// explainUsagePins gives the daily tools a better reason for their pins than that a flag names them.
func (r *Report) explainUsagePins() {
	counted := slices.DeleteFunc(r.Rows(), func(server *price.Server) bool { return server.Calls == nil })
	for _, tool := range decide.DailyTools(r.facts(counted), func(i int) launch.Mode { return launch.Mode(counted[i].Mode) }) {
		if tool.Pinned == surface.PinnedByGlob {
			tool.Pinned = "among your most-called tools"
		}
	}
}
