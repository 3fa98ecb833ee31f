package migrate

import (
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/migrate/agents"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/migrate/usagetable"
	"mcpbudget/internal/workspace"
	"mcpbudget/rewrite/plans"
)

// Migrate plans the migration of the servers in an audit.
func Migrate(report *audit.Report, options plans.Options) (*Plan, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	report = report.Under(options.Budget, options.ServerBudget)
	report, err := viewFor(report, options)
	if err != nil {
		return nil, err
	}
	binary, err := findBinary(options, report.Workspace)
	if err != nil {
		return nil, err
	}
	readers, err := allReaders(report)
	if err != nil {
		return nil, err
	}
	given := inputs{report, report.Workspace, readers, binary}
	plan, after, err := given.solve(options)
	if err != nil {
		return nil, err
	}
	given.offerRemedies(plan, options)
	if binary.copyOf != "" && slices.ContainsFunc(after.Workspace.Servers, func(server *clients.Server) bool { return server.Proxy != nil }) {
		plan.Prepare = binary.updateCopy
	}
	if options.Local {
		return plan, nil
	}
	plan.warnOfTeammates(report.Workspace)
	plan.noteUnfitted(report)

	tables := usagetable.NewEditor(plan.Draft, report.Workspace, after.Workspace, report.Options())
	catalogs := map[*clients.Server]*catalog.Catalog{}
	for _, row := range after.Rows() {
		catalogs[row.Source] = row.Catalog
		if options.UsageTable {
			tables.Require(row.Source)
		}
	}
	tables.Write(catalogs)
	if err := plan.Finish(); err != nil {
		return nil, err
	}
	return plan, plan.updateLockfile(report.Options(), measurementsIn(report))
}

// inputs are what every attempt at a plan starts from.
type inputs struct {
	report    *audit.Report
	workspace *workspace.Workspace
	readers   map[servermap.ID][]*clients.Server
	binary    binary
}

// An attempt is one try at a plan. One that finds an edit impossible or the budget exceeded records
// that for the next, which starts afresh. So no edit ever has to be taken back.
type attempt struct {
	inputs
	options plans.Options
	// restrictions are the edits that earlier attempts found impossible, and forBudget the lighter modes that they found necessary.
	restrictions map[servermap.ID]restriction
	forBudget    map[servermap.ID]decide.Verdict
	// retry is true once this attempt has added to either.
	retry bool

	plan       *Plan
	maps       *servermap.Set
	agents     *agents.Editor
	candidates []*candidate
	byID       map[servermap.ID]*candidate
	// hubs holds the candidates that join, stay in or leave the hub of each map whose hub has to be updated.
	hubs map[*servermap.Map][]*candidate
}

// A restriction keeps an entry in its config. One that is frozen is not changed at all.
type restriction struct {
	reason string
	frozen bool
}

// solve makes attempts until one succeeds, and returns its plan with the audit of the planned files.
// The attempts end, because each that fails restricts one more entry or makes one lighter.
func (in inputs) solve(options plans.Options) (*Plan, *audit.Report, error) {
	restrictions, forBudget := map[servermap.ID]restriction{}, map[servermap.ID]decide.Verdict{}
	for {
		plan := newPlan(edit.Migrate, in.workspace, in.report.Options())
		a := &attempt{
			inputs: in, options: options, restrictions: restrictions, forBudget: forBudget, plan: plan,
			maps: servermap.NewSet(plan.Draft, in.workspace), agents: agents.NewEditor(plan.Draft, in.workspace, in.report.Options()),
			byID: map[servermap.ID]*candidate{}, hubs: map[*servermap.Map][]*candidate{},
		}
		after, err := a.run()
		if err != nil {
			return nil, nil, err
		}
		if !a.retry {
			a.tighten(after)
		}
		if !a.retry {
			a.describe(after)
			return plan, after, nil
		}
	}
}

// run chooses the goals, makes the edits, and returns the audit that they would give.
func (a *attempt) run() (*audit.Report, error) {
	a.collect()
	for _, c := range a.candidates {
		a.decide(c)
		if !a.options.Local {
			a.considerIsolation(c)
			a.considerHub(c)
		}
	}
	for _, c := range a.candidates {
		if err := a.place(c); err != nil {
			a.restrict(c, err.Error())
		}
		a.dropCopy(c)
		a.noteLostSwitches(c)
		a.noteAgentsWithoutReader(c)
	}
	a.writeHubs()
	if a.retry {
		return nil, nil
	}
	if err := a.tidyOverrides(); err != nil {
		return nil, err
	}
	if err := a.writeAgents(); err != nil || a.retry {
		return nil, err
	}
	a.maps.Settle()
	if err := a.plan.Finish(); err != nil || len(a.plan.Changes) == 0 {
		return a.report, err
	}
	after, err := a.report.With(a.plan.Overlay())
	if err != nil {
		return nil, err
	}
	return after, a.verify(after)
}

// restrict has the next attempt wrap c in place if this one tried to move it out, and otherwise leave it alone.
func (a *attempt) restrict(c *candidate, reason string) {
	if c.failed {
		return
	}
	_, restricted := a.restrictions[c.id]
	movesOut := inLazyFile(c.goal) && !inLazyFile(c.now)
	a.restrictions[c.id] = restriction{reason: reason, frozen: restricted || !movesOut}
	c.failed, a.retry = true, true
}

// isFrozen reports whether an attempt has found that c cannot be changed at all.
func (a *attempt) isFrozen(c *candidate) bool { return a.restrictions[c.id].frozen }

// choice returns the options that bear on a server's mode.
func (a *attempt) choice() decide.Choice {
	o := a.options
	return decide.Choice{Threshold: o.Threshold, All: o.All, Remote: o.Remote, Mode: launch.Mode(o.Mode), Usage: o.Usage, MaxResult: o.MaxResult}
}
