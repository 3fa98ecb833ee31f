package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// The rules of the gate's own findings. The settings cannot turn them off.
const (
	ruleBudget       = "over-budget"
	ruleServerBudget = "over-server-budget"
	ruleStale        = "stale-lock"
	ruleDrift        = "drift"
	ruleUnmeasured   = "unmeasured-server"
	ruleIgnored      = "ignored-config"
	ruleEstimated    = "estimated-server"
)

// CheckOptions say what Check holds a project to.
type CheckOptions struct {
	// Options give the folder, the clients, the counting and the way servers start.
	// With Configs, those files are measured and the lock plays no part. With Servers, only those and their hubs are held.
	Options
	// Budget and ServerBudget override the settings when they are Given.
	Budget, ServerBudget settings.Budget
	// Live measures even if there is a lock, and reports the drift from it.
	Live bool
	// Base is a git ref whose lock to compare with.
	Base string
}

// Check holds the project's shared files to their budgets. With a lock, and unless options ask for Live,
// it starts no server, loads no tokenizer and reads nothing personal.
// The error is for bad options, settings, ref or lock, or the end of ctx.
func Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	g, lock, err := options.open(ctx)
	if err != nil {
		return nil, err
	}
	g.narrow(options.Servers)
	limits := &g.report.Settings
	limits.Budget, limits.ServerBudget = cmp.Or(options.Budget, limits.Budget), cmp.Or(options.ServerBudget, limits.ServerBudget)
	var baseLock []byte
	if options.Base != "" {
		if baseLock, err = lockAt(ctx, g.root(), options.Base); err != nil {
			return nil, err
		}
	}
	result := &CheckResult{
		Version: 1, Encoding: limits.Encoding, Window: limits.Window, Budget: limits.Budget.In(limits.Window),
		Locked: lock != nil, Live: options.Live || lock == nil, Drift: []ServerChange{}, Root: g.root(),
	}
	var drift []Finding
	if result.Live {
		if result.Drift, drift, err = g.measureAgain(ctx); err != nil {
			return nil, err
		}
	}
	obstacles := g.obstacles()
	result.Clients = g.clients()
	result.Findings = g.tidy(slices.Concat(obstacles, g.staleness(lock), drift, g.breaches(result), g.brokenAgents(), g.idleBudgets()))
	uncounted := g.uncountedHere()
	if !result.Locked && len(options.Configs) == 0 {
		uncounted = g.uncounted(ctx)
	}
	result.Findings = append(result.Findings, g.tidy(uncounted)...)
	result.Outcome = outcomeOf(slices.Concat(obstacles, uncounted), result.Findings)
	for _, finding := range result.Findings {
		if finding.Rule == ruleIgnored || finding.IsUnsupportedConfig() {
			result.Uncounted = append(result.Uncounted, finding.File)
		}
	}
	if options.Base != "" {
		result.Base = g.against(options.Base, baseLock, result.Clients)
	}
	return result, nil
}

// open returns the gate, compared with its lock if there is one.
func (o CheckOptions) open(ctx context.Context) (*gate, *lockFile, error) {
	o.Command = nil
	g, err := openGate(o.Options, nil)
	if err != nil || len(o.Configs) > 0 {
		return g, nil, err
	}
	lock, err := g.readLock()
	if err != nil {
		return nil, nil, err
	}
	if lock != nil {
		// The lock was made without the files that git ignores, so while it holds there is no need to ask.
		g.compare(lock)
		if len(g.unsupported()) == 0 && !hasErrors(slices.Concat(g.obstacles(), g.staleness(lock), g.brokenAgents())) {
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

func outcomeOf(obstacles, findings []Finding) Outcome {
	switch {
	case hasErrors(obstacles):
		return Undecided
	case hasErrors(findings):
		return Breach
	}
	return Pass
}

// measureAgain holds every entry to what its server offers now, and returns how that differs from the lock.
func (g *gate) measureAgain(ctx context.Context) ([]ServerChange, []Finding, error) {
	records, err := g.measure(ctx, g.namesWhere(func(*entry) bool { return true }))
	if err != nil {
		return nil, nil, err
	}
	drift, findings := []ServerChange{}, []Finding{}
	for _, e := range g.entries {
		record := records[e]
		if record != nil && record.estimated() && e.held != nil {
			// A server that is down today does not load less than it was measured to.
			record.Estimate = max(record.Estimate, e.held.figures().Loaded)
		}
		if e.held = record; record == nil || !e.unchanged() {
			continue
		}
		change, _ := serverChange(e.locked, record)
		if len(change.Tools) == 0 {
			e.hold(record)
			continue
		}
		drift = append(drift, change)
		for _, tool := range change.Tools {
			const fix = "read what the server now says, then run `mcpbudget lock` to accept it, or pin the server's version"
			finding := g.finding(e, ruleDrift, "has drifted from the lock: "+tool.String(), fix)
			finding.Tokens = max(tool.After-tool.Before, 0)
			findings = append(findings, finding)
		}
	}
	return drift, findings, nil
}

func (g *gate) staleness(lock *lockFile) []Finding {
	const fix = "run `mcpbudget lock` and commit " + LockName
	var findings []Finding
	for _, e := range g.entries {
		if e.stale != "" {
			findings = append(findings, g.finding(e, ruleStale, e.stale, fix))
		}
	}
	gone := g.gone(lock)
	if len(gone) == 0 {
		return findings
	}
	lines := lock.lines()
	for _, server := range gone {
		findings = append(findings, Finding{
			Rule: ruleStale, Severity: Error, File: LockName, Line: lines[server.key()], Client: server.Client, Server: server.Name, Fix: fix,
			Message: fmt.Sprintf("%q is in the lock, but has been removed or turned off in %s", server.Name, ClientTitle(server.Client)),
		})
	}
	return findings
}

// idleBudgets returns the budgets that hold no server, as after a rename.
func (g *gate) idleBudgets() []Finding {
	limits := g.report.Settings
	if options := g.report.audit.options; len(options.Clients)+len(options.Configs) > 0 || g.report.Unreadable || limits.Off[workspace.IgnoredKey] {
		return nil
	}
	names := g.report.Workspace.ServerNames()
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(limits.Servers)) {
		own := limits.Servers[name]
		if !own.Budget.Given || slices.Contains(names, name) {
			continue
		}
		fix := "remove it"
		if nearest := plain.Nearest(name, names); nearest != "" {
			fix = fmt.Sprintf("did you mean %q? If not, remove it", label(nearest))
		}
		findings = append(findings, Finding{
			Rule: workspace.IgnoredKey, Severity: Warning, File: own.Place.File, Line: own.Place.Line, Fix: fix,
			Message: fmt.Sprintf("%q has a budget, but no shared config has a server of that name", label(name)),
		})
	}
	return findings
}

// brokenAgents returns the agents and skills that cannot reach the servers that they declare.
func (g *gate) brokenAgents() []Finding {
	return slices.DeleteFunc(agentFindings(g.report.Workspace), func(finding Finding) bool {
		return finding.Severity != Error || g.report.Settings.Off[finding.Rule]
	})
}

// clients adds up what the entries are held to.
func (g *gate) clients() []*CheckClient {
	clients := []*CheckClient{}
	for _, e := range g.entries {
		source := e.Source.Client
		if len(clients) == 0 || clients[len(clients)-1].Client != source.ID {
			clients = append(clients, &CheckClient{Client: source.ID, Title: source.Title, Figures: figuresIn(source, 0, 0), Complete: true})
		}
		client, server := clients[len(clients)-1], g.checked(e)
		client.Servers = append(client.Servers, server)
		client.Figures, client.Complete = client.Plus(server.Figures), client.Complete && e.held != nil
	}
	for _, client := range clients {
		if unread := slices.ContainsFunc(g.report.Workspace.Problems, func(problem workspace.Problem) bool {
			return problem.Fatal && problem.Client == client.Client
		}); unread {
			client.Complete = false
		}
		slices.SortStableFunc(client.Servers, func(a, b *CheckServer) int {
			return cmp.Or(b.Loaded-a.Loaded, strings.Compare(a.Name, b.Name))
		})
	}
	return clients
}

func (g *gate) checked(e *entry) *CheckServer {
	server := &CheckServer{Name: e.Name, File: g.relative(e.File), Line: e.Line, Status: e.Status, Mode: e.Mode}
	g.entryOf[server] = e
	limits := g.report.Settings
	if budget := limits.BudgetOf(e.Name); budget.Given {
		server.Budget = new(budget.In(limits.Window))
	}
	switch {
	case e.held == nil && e.failure == "":
		server.Status = Stale
	case e.held == nil:
	case e.held.estimated():
		// Nothing says how much of an estimate a client would defer.
		server.Status, server.Figures = Estimated, figuresIn(e.Source.Client, e.held.Estimate, e.held.Estimate)
	default:
		server.Status, server.Tokens, server.Figures = Measured, e.held.Tokens, e.held.Current.Figures
	}
	return server
}
