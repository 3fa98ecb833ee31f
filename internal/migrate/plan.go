// Package migrate plans a migration or a revert: it decides where each server is to stand, has the packages
// below it make the edits in a draft, and checks the draft by auditing the planned files. It writes nothing.
package migrate

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/gate"
	"mcpbudget/internal/host"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/workspace"
	"mcpbudget/rewrite/plans"
)

// A Plan is a finished draft, with what it does to each client's servers.
type Plan struct {
	*edit.Draft
	Clients []*plans.Client
	// gainProxy lists the configs in which the plan writes a proxy's entry, and warning is what that asks of teammates.
	gainProxy []*edit.File
	warning   string

	machine host.Machine
	// writesBareName is true when an entry is given a command that its client has to find on PATH.
	writesBareName bool
}

// newPlan starts a plan, with a problem for each config within the options that could not be read.
func newPlan(command edit.Command, ws *workspace.Workspace, options selection.Options) *Plan {
	plan := &Plan{Draft: edit.NewDraft(command, ws.Options.Machine.State), Clients: []*plans.Client{}, machine: ws.Options.Machine}
	for _, problem := range ws.Problems {
		if problem.Fatal && options.Covers(ws, problem.File) {
			plan.Problem(problem.File, problem.Line, "left as it is: "+problem.Message+"; "+problem.Fix)
		}
	}
	return plan
}

// Public returns the plan as it is shown to users. No list in it is nil.
func (p *Plan) Public() plans.Plan {
	public := plans.Plan{
		Version: 1, Command: string(p.Command), Applied: p.Applied, Refusal: p.Refusal, Backups: p.Backups, Warning: p.warning,
		Clients: p.Clients, Changes: []*plans.Change{}, Problems: []plans.Problem{},
		Notes: append([]string{}, p.Notes...), Next: append([]string{}, p.NextSteps()...),
	}
	for _, c := range p.Changes {
		public.Changes = append(public.Changes, &plans.Change{Path: c.Path, Before: c.Before, After: c.After, Diff: c.Diff, Written: c.Written})
	}
	for _, problem := range p.Problems {
		public.Problems = append(public.Problems, plans.Problem(problem))
	}
	return public
}

// updateLockfile adds the project's lockfile, if it has one, to a finished plan that changes or has measured the project's files.
func (p *Plan) updateLockfile(options selection.Options, measured gate.Measurements) error {
	if measured.Of == nil && !slices.ContainsFunc(p.Changes, func(change *edit.Change) bool { return change.Shared }) {
		return nil
	}
	update, err := gate.Relock(options, p.Overlay(), measured)
	if err != nil {
		p.Note(api.LockName + " is left as it is: " + err.Error())
	}
	if update == nil {
		return nil
	}
	lockfile, err := p.Read(update.Path)
	if err != nil {
		return fmt.Errorf("%s: %w", update.Path, err)
	}
	lockfile.Derive(edit.Derived{
		Before: update.Before, After: update.After, Recompute: update.AsWritten,
		Summary: "the records of the servers that are new, edited or gone",
	})
	for _, note := range update.Notes {
		p.Note(note)
	}
	if len(update.Stale) > 0 {
		p.Note("Run `mcpbudget lock` afterwards: the lock cannot cover " + strings.Join(update.Stale, ", ") + " without measuring.")
	}
	return p.Finish()
}

// measurementsIn returns what an audit has just learned of the project's own servers.
func measurementsIn(report *audit.Report) gate.Measurements {
	options := report.Options()
	if options.Scope == api.UserScope || len(options.Configs)+len(options.Command) > 0 {
		return gate.Measurements{}
	}
	return gate.Measurements{Of: report.Fresh, Covers: func(client, name string) bool {
		return selection.Allows(options.Clients, client) && selection.Allows(options.Servers, name)
	}}
}
