package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
)

// compile returns what a migration does with each of these servers, so that their clients meet the budget.
func (r *Report) compile(servers []*Server, choice Choice) map[*Server]Verdict {
	verdicts := make(map[*Server]Verdict, len(servers))
	for _, server := range servers {
		verdicts[server] = r.Decide(server, choice)
	}
	r.newFitting(servers, verdicts, choice).run()
	return verdicts
}

// Tighten returns the further changes of mode that the budget needs, starting from the entries as they stand in r.
// It changes only the servers that adjustable accepts.
func (r *Report) Tighten(choice Choice, adjustable func(*Server) bool) map[*Server]Verdict {
	servers, verdicts := r.servers(), map[*Server]Verdict{}
	for _, server := range servers {
		verdict := Verdict{Figures: server.Figures}
		if proxy := server.Source.Proxy; server.Status == Measured && server.Source.Via == nil {
			verdict.Adjustable = adjustable(server)
			if proxy != nil {
				verdict.Mode, verdict.Pin = string(r.settingsFor(server).Complete(*proxy, server.Name).Mode), proxy.Pin
				verdict = r.priced(server, verdict)
			}
		}
		verdicts[server] = verdict
	}
	fitting := r.newFitting(servers, verdicts, choice)
	fitting.run()
	return fitting.changed
}

func (r *Report) servers() []*Server {
	var servers []*Server
	for _, client := range r.Clients {
		servers = append(servers, client.Servers...)
	}
	return servers
}

// A fitting makes verdicts lighter, one step at a time, until the budgets are met or no step is left.
type fitting struct {
	*Report
	choice            Choice
	rows              []*Server
	verdicts, changed map[*Server]Verdict
	// readers holds the measured rows of each entry. An entry has one mode, however many clients read it.
	readers map[entryPlace][]*Server
}

type entryPlace struct{ file, keys string }

func placeOf(server *Server) entryPlace {
	return entryPlace{server.Source.File.RealPath, strings.Join(server.Source.Keys, "\x00")}
}

func (r *Report) newFitting(servers []*Server, verdicts map[*Server]Verdict, choice Choice) *fitting {
	f := &fitting{Report: r, choice: choice, verdicts: verdicts, changed: map[*Server]Verdict{}, readers: map[entryPlace][]*Server{}}
	for _, server := range servers {
		if server.Status == Measured {
			f.rows, f.readers[placeOf(server)] = append(f.rows, server), append(f.readers[placeOf(server)], server)
		}
	}
	return f
}

// run fits the shared entries first and by themselves, so that every teammate writes the same file.
// Personal entries then have to fit in what is left.
func (f *fitting) run() {
	for _, server := range f.rows {
		if budget := f.settingsFor(server).BudgetOf(server.Name); budget.Given {
			f.fit([]*Server{server}, []*Server{server}, budget.In(f.settingsFor(server).Window), "its own budget")
		}
	}
	byClient := groupByClient(f.rows)
	for _, rows := range byClient {
		shared := slices.DeleteFunc(slices.Clone(rows), func(server *Server) bool { return !server.isShared() })
		if slices.ContainsFunc(shared, f.showsClientInUse) {
			f.fit(shared, shared, budgetIn(f.audit.sharedSettings), "the budget")
		}
	}
	for _, rows := range byClient {
		f.fit(rows, slices.DeleteFunc(slices.Clone(rows), (*Server).isShared), budgetIn(f.Settings), "the budget")
	}
}

func budgetIn(s settings.Settings) int { return s.Budget.In(s.Window) }

// showsClientInUse is false for another client's file, which a client may be reading only for one teammate.
func (f *fitting) showsClientInUse(server *Server) bool {
	id := server.Source.Client.ID
	return server.Source.Format.Client == id || slices.Contains(f.audit.options.Clients, id)
}

func groupByClient(servers []*Server) [][]*Server {
	var groups [][]*Server
	for _, server := range servers {
		at := slices.IndexFunc(groups, func(group []*Server) bool { return group[0].Source.Client == server.Source.Client })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], server)
	}
	return groups
}

// fit changes candidates until the counted servers are within limit. Heavy servers go to names, the one with the most
// to save first. Light ones are touched last, and get an outline if that is enough.
func (f *fitting) fit(counted, candidates []*Server, limit int, what string) {
	excess := -limit
	for _, server := range counted {
		excess += f.verdicts[server].Loaded
	}
	for _, step := range []struct {
		heavy bool
		mode  launch.Mode
	}{{true, launch.Names}, {false, launch.Outline}, {false, launch.Names}} {
		if excess <= 0 {
			return
		}
		savings := map[*Server]int{}
		for _, server := range candidates {
			if f.Heavy(server, f.choice) == step.heavy && f.adjustable(server) {
				savings[server] = f.verdicts[server].Loaded - f.inMode(server, step.mode).Loaded
			}
		}
		for _, server := range slices.SortedStableFunc(slices.Values(candidates), func(a, b *Server) int {
			return cmp.Or(savings[b]-savings[a], strings.Compare(a.Name, b.Name))
		}) {
			if excess > 0 && savings[server] > 0 {
				excess -= savings[server]
				f.change(server, step.mode, "to meet "+what+" of "+plain.Number(limit))
			}
		}
	}
}

func (f *fitting) adjustable(server *Server) bool {
	return !slices.ContainsFunc(f.readers[placeOf(server)], func(reader *Server) bool { return !f.verdicts[reader].Adjustable })
}

func (f *fitting) inMode(server *Server, mode launch.Mode) Verdict {
	verdict := f.verdicts[server]
	verdict.Mode = string(mode)
	return f.priced(server, verdict)
}

func (f *fitting) change(server *Server, mode launch.Mode, reason string) {
	for _, reader := range f.readers[placeOf(server)] {
		verdict := f.inMode(reader, mode)
		verdict.Reason = reason
		f.verdicts[reader], f.changed[reader] = verdict, verdict
	}
}
