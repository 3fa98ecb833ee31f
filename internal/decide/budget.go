package decide

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// A candidate is a server with the verdict that it has so far.
type candidate struct {
	Facts
	verdict Verdict
	// lightened is true once a budget has changed the verdict.
	lightened bool
}

// Fit returns what a migration does with each of these servers, in their order, so that their clients meet the budget.
func (d *Decider) Fit(servers []Facts, choice Choice) []Verdict {
	candidates := make([]*candidate, len(servers))
	for i, server := range servers {
		candidates[i] = &candidate{Facts: server, verdict: d.Decide(server, choice)}
	}
	d.followOwners(candidates)
	d.meetBudgets(candidates, choice)
	verdicts := make([]Verdict, len(servers))
	for i, c := range candidates {
		verdicts[i] = c.verdict
	}
	return verdicts
}

// followOwners gives each candidate that has no say the mode that the first other reader of its entry has chosen.
func (d *Decider) followOwners(candidates []*candidate) {
	for _, c := range where(candidates, func(c *candidate) bool { return c.hasNoSay && c.Status == api.Measured }) {
		c.verdict = Verdict{Figures: c.Figures}
		owner := slices.IndexFunc(candidates, func(other *candidate) bool {
			return other.entry == c.entry && !other.hasNoSay && other.verdict.Mode.Wrapped()
		})
		if owner >= 0 {
			c.verdict = d.priced(c.Facts, candidates[owner].verdict)
		}
	}
}

// Tighten returns the further changes of mode that the budget needs, starting from the entries as they stand.
// They are by index in servers, and only for those that adjustable accepts.
func (d *Decider) Tighten(servers []Facts, choice Choice, adjustable func(index int) bool) map[int]Verdict {
	candidates := make([]*candidate, len(servers))
	for i, server := range servers {
		verdict := Verdict{Figures: server.Figures}
		if server.Status == api.Measured && !server.inLazyFile {
			verdict.Adjustable = adjustable(i)
			if server.proxy != nil {
				verdict.Mode, verdict.Pin = d.settingsFor(server).Complete(*server.proxy, server.Name).Mode, server.proxy.Pin
				verdict = d.priced(server, verdict)
			}
		}
		candidates[i] = &candidate{Facts: server, verdict: verdict}
	}
	d.meetBudgets(candidates, choice)
	changes := map[int]Verdict{}
	for i, c := range candidates {
		if c.lightened {
			changes[i] = c.verdict
		}
	}
	return changes
}

// A fitting makes verdicts lighter, one step at a time, until the budgets are met or no step is left.
type fitting struct {
	*Decider
	choice Choice
	// readers holds the measured candidates of each entry. An entry has one mode, however many clients read it.
	readers map[entryID][]*candidate
}

// meetBudgets fits the shared entries first and by themselves, so that every teammate writes the same file.
// Personal entries then have to fit in what is left.
func (d *Decider) meetBudgets(all []*candidate, choice Choice) {
	f := fitting{d, choice, map[entryID][]*candidate{}}
	measured := where(all, func(c *candidate) bool { return c.Status == api.Measured })
	var ids []string
	for _, c := range measured {
		f.readers[c.entry] = append(f.readers[c.entry], c)
		if !slices.Contains(ids, c.client) {
			ids = append(ids, c.client)
		}
	}
	for _, c := range measured {
		own := d.settingsFor(c.Facts)
		if budget := own.BudgetOf(c.Name); budget.Given && !c.hasNoSay {
			f.fit([]*candidate{c}, []*candidate{c}, budget.In(own.Window), "its own budget")
		}
	}
	for _, id := range ids {
		shared := where(measured, func(c *candidate) bool { return c.client == id && c.shared && !c.hasNoSay })
		// A client that reads only another client's file may be in use by just one teammate.
		if slices.Contains(d.Clients, id) || slices.ContainsFunc(shared, func(c *candidate) bool { return c.ownFile }) {
			f.fit(shared, shared, d.SharedSettings.Budget.In(d.SharedSettings.Window), "the budget")
		}
	}
	for _, id := range ids {
		counted := where(measured, func(c *candidate) bool { return c.client == id })
		personal := where(counted, func(c *candidate) bool { return !c.shared && !c.hasNoSay })
		f.fit(counted, personal, d.Settings.Budget.In(d.Settings.Window), "the budget")
	}
}

func where(candidates []*candidate, keep func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !keep(c) })
}

// fit lightens the changeable servers until the counted ones are within limit. Heavy servers go to names, the one
// with the most to save first. Light ones are touched last, and get an outline if that is enough.
func (f fitting) fit(counted, changeable []*candidate, limit int, what string) {
	excess := -limit
	for _, c := range counted {
		excess += c.verdict.Loaded
	}
	for _, step := range []struct {
		heavy bool
		mode  launch.Mode
	}{{true, launch.Names}, {false, launch.Outline}, {false, launch.Names}} {
		if excess <= 0 {
			return
		}
		savings := map[*candidate]int{}
		for _, c := range changeable {
			if f.Heavy(c.Facts, f.choice) == step.heavy && f.adjustable(c) {
				savings[c] = c.verdict.Loaded - f.inMode(c, step.mode).Loaded
			}
		}
		for _, c := range slices.SortedStableFunc(slices.Values(changeable), func(a, b *candidate) int {
			return cmp.Or(savings[b]-savings[a], strings.Compare(a.Name, b.Name))
		}) {
			if excess > 0 && savings[c] > 0 {
				excess -= savings[c]
				f.lighten(c, step.mode, "to meet "+what+" of "+plain.Number(limit))
			}
		}
	}
}

func (f fitting) adjustable(c *candidate) bool {
	return !slices.ContainsFunc(f.readers[c.entry], func(reader *candidate) bool { return !reader.verdict.Adjustable && !reader.hasNoSay })
}

func (f fitting) inMode(c *candidate, mode launch.Mode) Verdict {
	verdict := c.verdict
	verdict.Mode = mode
	return f.priced(c.Facts, verdict)
}

func (f fitting) lighten(c *candidate, mode launch.Mode, reason string) {
	for _, reader := range f.readers[c.entry] {
		reader.verdict = f.inMode(reader, mode)
		reader.verdict.Reason, reader.lightened = reason, true
	}
}
