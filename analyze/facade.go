package analyze

import "mcpbudget/internal/audit"

const LockName = audit.LockName
const NotMeasured = audit.NotMeasured
const UsageClient = audit.UsageClient

var ClearCache = audit.ClearCache
var ClientIDs = audit.ClientIDs
var ClientTitle = audit.ClientTitle
var ServerNames = audit.ServerNames

type Agent = audit.Agent
type Base = audit.Base
type BaseTotal = audit.BaseTotal
type Budget = audit.Budget
type Change = audit.Change

const Added = audit.Added
const Removed = audit.Removed
const Grown = audit.Grown
const Shrunk = audit.Shrunk
const Reworded = audit.Reworded

type CheckClient = audit.CheckClient
type CheckOptions = audit.CheckOptions
type CheckResult = audit.CheckResult

var Check = audit.Check

type CheckServer = audit.CheckServer
type Choice = audit.Choice
type Client = audit.Client
type Figures = audit.Figures
type Finding = audit.Finding
type LockEdit = audit.LockEdit

var Relock = audit.Relock

type LockOptions = audit.LockOptions
type LockResult = audit.LockResult

var Lock = audit.Lock

type Options = audit.Options
type Outcome = audit.Outcome

const Pass = audit.Pass
const Breach = audit.Breach
const Undecided = audit.Undecided

type ProjectCommand = audit.ProjectCommand
type Report = audit.Report

var Audit = audit.Audit

type Rule = audit.Rule

var Rules = audit.Rules

type Server = audit.Server
type ServerChange = audit.ServerChange
type Severity = audit.Severity

const Error = audit.Error
const Warning = audit.Warning
const Note = audit.Note

type Status = audit.Status

const Estimated = audit.Estimated
const Stale = audit.Stale
const Measured = audit.Measured
const Failed = audit.Failed
const NeedsAuth = audit.NeedsAuth
const Off = audit.Off
const Shadowed = audit.Shadowed

type Tool = audit.Tool
type ToolChange = audit.ToolChange
type ToolResults = audit.ToolResults
type Usage = audit.Usage
type Verdict = audit.Verdict
