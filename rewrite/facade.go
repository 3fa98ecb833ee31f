package rewrite

import (
	"mcpbudget/analyze"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/migrate"
)

var ErrIncomplete = migrate.ErrIncomplete
var TryCommand = migrate.TryCommand

type Action = migrate.Action

const Keep = migrate.Keep
const Wrap = migrate.Wrap
const Update = migrate.Update
const Move = migrate.Move
const Restore = migrate.Restore

type Change = migrate.Change
type Client = migrate.Client
type Options = migrate.Options
type Pin = migrate.Pin
type Plan = migrate.Plan

func Migrate(report *analyze.Report, options Options) (*Plan, error) {
	return migrate.Migrate(audit.Of(report), options)
}
func Revert(options analyze.Options) (*Plan, error) { return migrate.Revert(audit.Options(options)) }

type Problem = migrate.Problem
type Remedy = migrate.Remedy
type Server = migrate.Server
type Spared = migrate.Spared
