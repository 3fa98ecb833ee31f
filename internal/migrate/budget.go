package migrate

import (
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/rewrite/plans"
)

// tighten has the next attempt make entries lighter where the planned files are over the budget.
// It goes by the planned files, so it allows for hubs and restrictions, and a second run has nothing to do.
func (a *attempt) tighten(after *audit.Report) {
	adjustable := func(row *price.Server) bool {
		c := a.byID[servermap.IDOf(row.Source)]
		return c != nil && c.adjustable && !a.isFrozen(c)
	}
	for row, verdict := range after.Tighten(a.choice(), adjustable) {
		// An entry only ever gets lighter, so the attempts end.
		id := servermap.IDOf(row.Source)
		if earlier := a.forBudget[id].Mode; earlier != verdict.Mode && earlier != launch.Names {
			a.forBudget[id], a.retry = verdict, true
		}
	}
}

// offerRemedies gives each client that the plan leaves over the budget the flags that would bring it within.
// It tries each by planning it.
func (in inputs) offerRemedies(plan *Plan, options plans.Options) {
	remedies := []struct {
		flags string
		apply func(*plans.Options)
	}{
		{"--remote", func(o *plans.Options) { o.Remote = true }},
		{"--mode names", func(o *plans.Options) { o.Mode = api.Names }},
		{"--mode names --all --remote", func(o *plans.Options) { o.Mode, o.All, o.Remote = api.Names, true, true }},
		{"--mode tool-search", func(o *plans.Options) { o.Mode = api.ToolSearch }},
		{"--hub --all", func(o *plans.Options) { o.Mode, o.Hub, o.All = "", true, true }},
		{"--hub --all --remote", func(o *plans.Options) { o.Mode, o.Hub, o.All, o.Remote = "", true, true, true }},
	}
	for _, remedy := range remedies {
		open := slices.DeleteFunc(slices.Clone(plan.Clients), func(client *plans.Client) bool { return client.Excess() == 0 || client.Remedy != nil })
		if len(open) == 0 {
			return
		}
		changed := options
		remedy.apply(&changed)
		if changed.Check() != nil {
			continue
		}
		tried, _, err := in.solve(changed)
		if err != nil {
			continue
		}
		for _, client := range open {
			other := tried.Clients[slices.IndexFunc(tried.Clients, func(other *plans.Client) bool { return other.Client == client.Client })]
			if other.Excess() == 0 {
				client.Remedy = &plans.Remedy{Flags: remedy.flags, Loaded: other.After.Loaded, HidesTools: changed.Hub || changed.Mode == api.ToolSearch}
			}
		}
	}
}

// noteUnfitted names the project's servers that teammates load, and that the plan could not count because
// a personal file switches them off or shadows them.
func (p *Plan) noteUnfitted(report *audit.Report) {
	leftOut := slices.DeleteFunc(report.Rows(), func(row *price.Server) bool { return !row.Source.File.Shared || !row.Status.LeftOut() })
	if len(leftOut) == 0 {
		return
	}
	options := report.Options()
	options.SharedOnly = true
	shared, err := options.Load(nil)
	if err != nil {
		return // --server names a personal server.
	}
	var names []string
	for _, server := range shared.Servers {
		same := func(row *price.Server) bool {
			return row.Source.Client == server.Client && servermap.IDOf(row.Source) == servermap.IDOf(server)
		}
		if server.State == clients.Active && slices.ContainsFunc(leftOut, same) {
			names = lists.AppendNew(names, plain.Line(server.Name))
		}
	}
	if names != nil {
		p.Note("Your own files switch off or shadow " + strings.Join(names, ", ") + ", which `mcpbudget check` still counts. " +
			"With --shared, migrate starts and fits the project's servers as your teammates have them.")
	}
}
