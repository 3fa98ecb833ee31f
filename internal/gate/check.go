package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
)

// CheckOptions are those of analyze.CheckOptions, which documents them.
type CheckOptions struct {
	selection.Options
	Budget, ServerBudget, ContextBudget settings.Budget
	Live                                bool
	Base                                string
}

// Check holds the project's shared files to their budgets; see analyze.Check.
func Check(ctx context.Context, options CheckOptions) (*api.CheckResult, error) {
	g, lock, err := options.open(ctx)
	if err != nil {
		return nil, err
	}
	g.narrow(options.Servers)
	g.session.SetBudgets(options.Budget, options.ServerBudget)
	g.settings = g.session.Settings
	limits := &g.settings
	limits.ContextBudget = cmp.Or(options.ContextBudget, limits.ContextBudget)
	var baseLock []byte
	if options.Base != "" {
		baseLock, err = lockAt(ctx, g.ws.Root, options.Base)
		if err != nil {
			return nil, err
		}
	}
	result := &api.CheckResult{
		Version: 1, Encoding: limits.Encoding, Window: limits.Window, Budget: limits.Budget.In(limits.Window),
		ContextBudget: limits.ContextLimit(), Locked: lock != nil, Live: options.Live || lock == nil, Drift: []api.ServerChange{}, Root: g.ws.Root,
	}
	var drift []api.Finding
	if result.Live {
		result.Drift, drift, err = g.measureAgain(ctx)
		if err != nil {
			return nil, err
		}
	}
	obstacles := g.obstacles()
	result.Clients = g.clients()
	breaches := g.breaches(result, options)
	if result.ContextBudget != nil || options.Base != "" {
		defer g.session.SaveCounts()
		unknown, found := g.addContexts(ctx, result)
		obstacles, breaches = append(obstacles, unknown...), append(breaches, found...)
	}
	result.Findings = g.forOutput(slices.Concat(obstacles, g.staleness(lock), drift, breaches, lint.BrokenAgents(g.ws, g.settings), g.unusedBudgets()))
	uncounted := g.uncountedHere()
	if !result.Locked && len(options.Configs) == 0 {
		uncounted = g.uncounted(ctx)
	}
	result.Findings = append(result.Findings, g.forOutput(uncounted)...)
	result.Outcome = outcomeOf(slices.Concat(obstacles, uncounted), result.Findings)
	for _, finding := range result.Findings {
		if finding.Rule == lint.IgnoredConfig.ID || finding.IsUnsupportedConfig() {
			result.Uncounted = append(result.Uncounted, finding.File)
		}
	}
	if options.Base != "" {
		result.Base, err = g.against(ctx, options.Base, baseLock, result.Clients)
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// open returns the gate, compared with its lock if there is one.
func (o CheckOptions) open(ctx context.Context) (*gate, *lockfile.File, error) {
	o.Command = nil
	g, err := openGate(o.Options, nil)
	if err != nil || len(o.Configs) > 0 {
		return g, nil, err
	}
	lock, err := g.loadLock()
	if err != nil {
		return nil, nil, err
	}
	if lock != nil {
		// The lock was made without the files that git ignores, so while it holds there is no need to ask.
		g.compare(lock)
		if len(g.unsupported()) == 0 && !hasErrors(slices.Concat(g.obstacles(), g.staleness(lock), lint.BrokenAgents(g.ws, g.settings))) {
			return g, lock, nil
		}
	}
	shared, err := g.withoutIgnored(ctx)
	if err == nil && shared != g && lock != nil {
		shared.compare(lock)
	}
	return shared, lock, err
}

// narrow leaves out the entries but for those of these names and the others in their hubs. With no names it keeps all.
func (g *gate) narrow(names []string) {
	if len(names) > 0 {
		g.only = append(g.namesWhere(func(e *entry) bool { return slices.Contains(names, e.Name) }), names...)
		g.entries = slices.DeleteFunc(g.entries, func(e *entry) bool { return !slices.Contains(g.only, e.Name) })
	}
}

func outcomeOf(obstacles, findings []api.Finding) api.Outcome {
	switch {
	case hasErrors(obstacles):
		return api.Undecided
	case hasErrors(findings):
		return api.Breach
	}
	return api.Pass
}

// measureAgain holds every entry to what its server offers now, and returns how that differs from the lock.
func (g *gate) measureAgain(ctx context.Context) ([]api.ServerChange, []api.Finding, error) {
	records, err := g.measure(ctx, g.namesWhere(func(*entry) bool { return true }))
	if err != nil {
		return nil, nil, err
	}
	drift, findings := []api.ServerChange{}, []api.Finding{}
	for _, e := range g.entries {
		record := records[e]
		if record != nil && record.Estimated() && e.counted != nil {
			// A server that is down today does not load less than it was measured to.
			record.Estimate = max(record.Estimate, e.counted.Figures().Loaded)
		}
		e.counted = record
		if record == nil || !e.unchanged() {
			continue
		}
		change, _ := lockfile.Compare(e.locked, record)
		if len(change.Tools) == 0 {
			e.count(record)
			continue
		}
		drift = append(drift, change)
		for _, tool := range change.Tools {
			const fix = "read what the server now says, then run `mcpbudget lock` to accept it, or pin the server's version"
			finding := g.finding(e, lint.Drift, "has drifted from the lock: "+tool.String(), fix)
			finding.Tokens = max(tool.After-tool.Before, 0)
			findings = append(findings, finding)
		}
	}
	return drift, findings, nil
}

// unusedBudgets returns the budgets that belong to no server, as after a rename.
func (g *gate) unusedBudgets() []api.Finding {
	limits := g.settings
	if options := g.session.Options; len(options.Clients)+len(options.Configs) > 0 || g.unreadable() || limits.Off[clients.IgnoredKey] {
		return nil
	}
	names := g.ws.ServerNames()
	var findings []api.Finding
	for _, name := range slices.Sorted(maps.Keys(limits.Servers)) {
		own := limits.Servers[name]
		// Settings that come from above a package may be meant for another one.
		if !own.Budget.Given || slices.Contains(names, name) || !paths.Within(g.ws.Root, own.Place.File) {
			continue
		}
		fix := "remove it"
		if nearest := plain.Nearest(name, names); nearest != "" {
			fix = fmt.Sprintf("did you mean %q? If not, remove it", plain.ShortLine(nearest, 80))
		}
		findings = append(findings, api.Finding{
			Rule: clients.IgnoredKey, Severity: api.Warning, File: own.Place.File, Line: own.Place.Line, Fix: fix,
			Message: fmt.Sprintf("%q has a budget, but no shared config has a server of that name", plain.ShortLine(name, 80)),
		})
	}
	return findings
}
