package gate

import (
	"fmt"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// compare finds out from the lock alone what each entry costs, and which ones it no longer covers.
func (g *gate) compare(lock *lockfile.File) {
	index := lock.Index()
	var skeletons []price.Offer
	for _, e := range g.entries {
		e.locked = index[e.key]
		if e.unchanged() && !e.locked.Estimated() {
			e.skeleton = e.locked.Skeleton()
		}
		skeletons = append(skeletons, price.Offer{Source: e.Server, Catalog: e.skeleton})
	}
	views := g.views(skeletons)
	for _, e := range g.entries {
		e.view = views[e.Server]
		g.judge(e)
	}
}

// judge counts an entry at its cost in the lock, or says why the lock is stale.
func (g *gate) judge(e *entry) {
	switch {
	case e.locked == nil:
		e.stale = "is not in the lock"
	case !e.unchanged():
		e.stale = "has changed since it was locked"
	case e.locked.Estimated() && e.locked.Mode != e.mode:
		e.stale = fmt.Sprintf("was estimated in the mode %s, and is now %s", e.locked.Mode, e.mode)
	case e.locked.Estimated():
		e.failure = "the lock has no measurement of it"
		e.counted = g.estimatedRecord(e)
	default:
		cost, known := e.locked.CostOf(e.view)
		if !known {
			e.stale = "shows the client other tools than when it was locked: its mode, pins, filters or hub, a rule that names its tools, or its record in the lock has changed"
			return
		}
		counted := *e.locked
		counted.Mode, counted.Current = e.mode, cost
		e.count(&counted)
	}
}

// count makes record the entry's cost. The lock is stale if that is more than it says, so that growth shows in its diff.
func (e *entry) count(record *lockfile.Server) {
	e.counted = record
	if e.stale != "" || !e.unchanged() || record.Estimated() {
		return
	}
	if now, then := record.Figures().Loaded, e.locked.Figures().Loaded; now > then {
		e.stale = fmt.Sprintf("loads %s tokens, up from %s in the lock", plain.Number(now), plain.Number(then))
	}
}

// staleness returns a finding for each stale entry, and for each record in the lock whose entry has gone.
func (g *gate) staleness(lock *lockfile.File) []api.Finding {
	const fix = "run `mcpbudget lock` and commit " + api.LockName
	var findings []api.Finding
	for _, e := range g.entries {
		if e.stale != "" {
			findings = append(findings, g.finding(e, lint.StaleLock, e.stale, fix))
		}
	}
	gone := g.gone(lock)
	if len(gone) == 0 {
		return findings
	}
	lines := lock.Lines()
	for _, server := range gone {
		findings = append(findings, api.Finding{
			Rule: lint.StaleLock.ID, Severity: api.Error, File: api.LockName, Line: lines[server.Key()], Client: server.Client, Server: server.Name, Fix: fix,
			Message: fmt.Sprintf("%q is in the lock, but has been removed or turned off in %s", server.Name, selection.ClientTitle(server.Client)),
		})
	}
	return findings
}
