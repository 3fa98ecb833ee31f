package audit

import "mcpbudget/analyze/api"

// Temporary aliases.
type (
	Figures        = api.Figures
	Tool           = api.Tool
	Agent          = api.Agent
	Status         = api.Status
	Severity       = api.Severity
	Finding        = api.Finding
	Usage          = api.Usage
	ToolResults    = api.ToolResults
	Rule           = api.Rule
	ProjectCommand = api.ProjectCommand
	Outcome        = api.Outcome
	CheckResult    = api.CheckResult
	CheckClient    = api.CheckClient
	CheckServer    = api.CheckServer
	Base           = api.Base
	BaseTotal      = api.BaseTotal
	LockResult     = api.LockResult
	Change         = api.Change
	ToolChange     = api.ToolChange
	ServerChange   = api.ServerChange
)

// Temporary aliases.
const (
	Measured    = api.Measured
	Failed      = api.Failed
	NeedsAuth   = api.NeedsAuth
	Off         = api.Off
	Shadowed    = api.Shadowed
	Estimated   = api.Estimated
	Stale       = api.Stale
	Error       = api.Error
	Warning     = api.Warning
	Note        = api.Note
	Pass        = api.Pass
	Breach      = api.Breach
	Undecided   = api.Undecided
	Added       = api.Added
	Removed     = api.Removed
	Grown       = api.Grown
	Shrunk      = api.Shrunk
	Reworded    = api.Reworded
	NotMeasured = api.NotMeasured
	LockName    = api.LockName
)
