package rewrite

import "mcpbudget/internal/migrate"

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

var Migrate = migrate.Migrate
var Revert = migrate.Revert

type Problem = migrate.Problem
type Remedy = migrate.Remedy
type Server = migrate.Server
type Spared = migrate.Spared
