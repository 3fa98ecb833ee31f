package analyze

import "mcpbudget/analyze/api"

// The data of an audit. Package api documents each field.
type (
	Options        = api.Options
	ProjectCommand = api.ProjectCommand
	Client         = api.Client
	Server         = api.Server
	Tool           = api.Tool
	Agent          = api.Agent
	Context        = api.Context
	ContextItem    = api.ContextItem
	Figures        = api.Figures
	Usage          = api.Usage
	ToolResults    = api.ToolResults
	Finding        = api.Finding
	Rule           = api.Rule
	Mode           = api.Mode
	Scope          = api.Scope
	Status         = api.Status
	Severity       = api.Severity
)

// The data of Check and Lock.
type (
	Budget       = api.Budget
	CheckResult  = api.CheckResult
	CheckClient  = api.CheckClient
	CheckServer  = api.CheckServer
	Outcome      = api.Outcome
	Base         = api.Base
	BaseTotal    = api.BaseTotal
	LockResult   = api.LockResult
	ServerChange = api.ServerChange
	FileChange   = api.FileChange
	ToolChange   = api.ToolChange
	Change       = api.Change
)

// The values of Mode.
const (
	Direct      = api.Direct
	Outline     = api.Outline
	Names       = api.Names
	Passthrough = api.Passthrough
	ToolSearch  = api.ToolSearch
	Hub         = api.Hub
	Isolated    = api.Isolated
)

// The values of Scope.
const (
	AllScopes    = api.AllScopes
	UserScope    = api.UserScope
	ProjectScope = api.ProjectScope
	LocalScope   = api.LocalScope
	PluginScope  = api.PluginScope
	ManagedScope = api.ManagedScope
)

// The values of Status.
const (
	Measured  = api.Measured
	Failed    = api.Failed
	NeedsAuth = api.NeedsAuth
	Off       = api.Off
	Shadowed  = api.Shadowed
	Estimated = api.Estimated
	Stale     = api.Stale
)

// The values of Severity.
const (
	Error   = api.Error
	Warning = api.Warning
	Note    = api.Note
)

// The values of Outcome.
const (
	Pass      = api.Pass
	Breach    = api.Breach
	Undecided = api.Undecided
)

// The values of Change.
const (
	Added    = api.Added
	Removed  = api.Removed
	Grown    = api.Grown
	Shrunk   = api.Shrunk
	Reworded = api.Reworded
)

// NotMeasured is the Reason of a server that was not started and is not in the cache.
const NotMeasured = api.NotMeasured

// LockName is the name of the lock, in the project's top folder.
const LockName = api.LockName
