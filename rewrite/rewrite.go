// Package rewrite plans and makes the edits that put MCP servers behind the proxy, and undoes them.
//
// [Migrate] and [Revert] only read. The [Plan] that they return holds the bytes behind both the diff and the write.
package rewrite

import (
	"context"
	"errors"

	"mcpbudget/analyze"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/migrate"
	"mcpbudget/internal/selection"
	"mcpbudget/rewrite/plans"
)

// The data types, whose fields are documented in package [plans].
type (
	Options = plans.Options
	Client  = plans.Client
	Server  = plans.Server
	Action  = plans.Action
	Pin     = plans.Pin
	Remedy  = plans.Remedy
	Spared  = plans.Spared
	Change  = plans.Change
	Problem = plans.Problem
)

// The actions.
const (
	Keep    = plans.Keep
	Wrap    = plans.Wrap
	Update  = plans.Update
	Move    = plans.Move
	Restore = plans.Restore
)

// ErrIncomplete is Apply's error when it did all but what the plan's Problems list.
var ErrIncomplete = edit.ErrIncomplete

// A Plan is what a migration or a revert changes. Its fields are those of [plans.Plan].
// Only a plan that Migrate or Revert returned can be applied, and changing its fields does not change what Apply writes.
type Plan struct {
	plans.Plan
	working working
}

// working is the plan of one project, or of them all.
type working interface {
	Public() plans.Plan
	Apply(ctx context.Context) error
	CheckLoginShell(ctx context.Context)
	Err() error
}

// Migrate plans the migration of the servers in an audit. It starts nothing and writes nothing.
//
// The plan has been checked by an audit of the planned files: a server that it would launch differently,
// or not at all, is wrapped in place or left alone instead, with the reason.
func Migrate(report *analyze.Report, options Options) (*Plan, error) {
	audited := audit.Of(report)
	if audited == nil {
		return nil, errors.New("only a report that analyze.Audit made can be migrated")
	}
	return newPlan(migrate.Migrate(audited, options))
}

// Revert plans the undoing of every migration of the servers that the options select. It measures nothing.
//
// A file that is as a migration left it gets back its bytes. In any other, and where there is no backup,
// our part of each entry is taken out and all else stays.
func Revert(options analyze.Options) (*Plan, error) {
	return newPlan(migrate.Revert(selection.Options(options)))
}

func newPlan(working working, err error) (*Plan, error) {
	if err != nil {
		return nil, err
	}
	return &Plan{working.Public(), working}, nil
}

// Apply writes the plan and updates its fields. It first stores a backup of each file, in the home that the audit or
// the revert was given, and leaves alone a file that has changed since it was read. A file that cannot be written joins
// Problems, and holds back only the files that depend on it.
// Wherever Apply stops, every file parses and every server is reachable, and a new plan finishes the job.
func (p *Plan) Apply(ctx context.Context) error {
	if p.working == nil {
		return errors.New("only a plan that Migrate or Revert made can be applied")
	}
	err := p.working.Apply(ctx)
	p.Plan = p.working.Public()
	return err
}

// CheckLoginShell adds a note if the plan writes a bare mcpbudget that an editor would not find.
// To tell, it runs the user's login shell, as editors do.
func (p *Plan) CheckLoginShell(ctx context.Context) {
	if p.working != nil {
		p.working.CheckLoginShell(ctx)
		p.Plan = p.working.Public()
	}
}

// Err returns nil if the plan has no Problems, and otherwise an ErrIncomplete that names the first.
func (p *Plan) Err() error {
	if p.working == nil {
		return nil
	}
	return p.working.Err()
}

// TryCommand runs a value for Options.Command once, to see that it starts mcpbudget.
// A value with a variable passes, since each client fills that in by its own rules: Migrate checks the result.
func TryCommand(ctx context.Context, command string) error { return migrate.TryCommand(ctx, command) }
