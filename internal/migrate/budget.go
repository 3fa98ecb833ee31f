package migrate

import (
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
)

// tighten has the next attempt make entries lighter where the planned files are over the budget.
// Going by the planned files takes in what moved to a hub or was held back, and leaves a second run nothing to do.
func (m *migration) tighten(after *audit.Report) {
	entries := map[entryID]*entry{}
	for _, e := range m.entries {
		entries[e.id] = e
	}
	adjustable := func(row *audit.Server) bool {
		e := entries[idOf(row.Source)]
		return e != nil && e.adjustable && !m.holds[e.id].total
	}
	for row, verdict := range after.Tighten(m.options.Choice, adjustable) {
		// An entry only ever gets lighter, so the attempts end.
		id := idOf(row.Source)
		if earlier := m.forBudget[id].Mode; earlier != verdict.Mode && earlier != string(launch.Names) {
			m.forBudget[id], m.again = verdict, true
		}
	}
}

// offerRemedies gives each client that the plan leaves over the budget the flags that would bring it within.
// It tries each by planning it.
func offerRemedies(plan *Plan, options Options, try func(Options) (*Plan, error)) {
	remedies := []struct {
		flags string
		apply func(*Options)
	}{
		{"--remote", func(o *Options) { o.Remote = true }},
		{"--mode names", func(o *Options) { o.Mode = string(launch.Names) }},
		{"--mode names --all --remote", func(o *Options) { o.Mode, o.All, o.Remote = string(launch.Names), true, true }},
		{"--mode tool-search", func(o *Options) { o.Mode = string(launch.ToolSearch) }},
		{"--hub --all", func(o *Options) { o.Mode, o.Hub, o.All = "", true, true }},
		{"--hub --all --remote", func(o *Options) { o.Mode, o.Hub, o.All, o.Remote = "", true, true, true }},
	}
	for _, remedy := range remedies {
		open := slices.DeleteFunc(slices.Clone(plan.Clients), func(client *Client) bool { return client.Excess() == 0 || client.Remedy != nil })
		if len(open) == 0 {
			return
		}
		changed := options
		remedy.apply(&changed)
		tried, err := try(changed)
		if err != nil {
			continue
		}
		for _, client := range open {
			other := tried.Clients[slices.IndexFunc(tried.Clients, func(other *Client) bool { return other.Client == client.Client })]
			if other.Excess() == 0 {
				client.Remedy = &Remedy{Flags: remedy.flags, Loaded: other.After.Loaded, HidesTools: changed.Hub || changed.Mode == string(launch.ToolSearch)}
			}
		}
	}
}
