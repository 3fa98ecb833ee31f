package workspace

import (
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/host"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// Temporary aliases, until the importers have switched to the new packages.

type Machine = host.Machine
type File = disk.File
type DirEntry = disk.DirEntry

var IsTOML = disk.IsTOML

type Rule = policy.Rule
type Effect = policy.Effect

const Allow = policy.Allow
const Ask = policy.Ask
const Deny = policy.Deny
const Hook = policy.Hook
const Call = policy.Call
const Grant = policy.Grant
const Withhold = policy.Withhold
const Unknown = policy.Unknown
const Toggle = policy.Toggle
const LazyMarker = lazyfile.Marker
const LazyVersion = lazyfile.Version
const LazyIsolated = lazyfile.IsolatedKey

var LazyMarkerKeys = lazyfile.MarkerKeys
var LazyPath = lazyfile.Path
var LazyDigest = lazyfile.Digest

type Client = clients.Client

var Clients = clients.All
var ClientByID = clients.ByID

type Server = clients.Server
type Entry = clients.Entry
type Via = clients.Via
type Format = clients.Format
type Scope = clients.Scope
type State = clients.State

const Active = clients.Active
const Off = clients.Off
const Shadowed = clients.Shadowed
const Broken = clients.Broken
const User = clients.User
const Project = clients.Project
const Local = clients.Local
const Plugin = clients.Plugin
const Managed = clients.Managed

type Problem = clients.Problem

const UnreadableConfig = clients.UnreadableConfig
const InvalidEntry = clients.InvalidEntry
const IgnoredKey = clients.IgnoredKey
const ClientRejects = clients.ClientRejects
const UnsupportedConfig = clients.UnsupportedConfig

type Namespace = clients.Namespace
type Tool = clients.Tool
type Shown = clients.Shown
type Obstacle = clients.Obstacle

var CommandKeys = clients.CommandKeys
var LauncherDefers = clients.LauncherDefers
var LauncherRules = clients.LauncherRules

type Kind = clients.Kind

const Agent = clients.Agent
const Skill = clients.Skill
const Command = clients.Command
const Guide = clients.Guide

var ClaudeName = clients.Spell

type Document = documents.Document
type Declaration = documents.Declaration

const DeclarationKey = documents.DeclarationKey

var Declarations = documents.Declarations

const RequiredGroup = documents.RequiredGroup
const OptionalGroup = documents.OptionalGroup

type Access = documents.Access

const ItemsKey = documents.ItemsKey
const CompiledMark = documents.CompiledMark
const GeneratedMark = documents.GeneratedMark
const TableBegin = documents.TableBegin
const TableEnd = documents.TableEnd

type Item = documents.Item

var Items = documents.Items
var CompiledFor = documents.CompiledFor
var FindTable = documents.FindTable

type Use = documents.Use
type Served = locate.Served
type Serving = locate.Serving

var ForProxy = locate.ForProxy
var ProxyRoot = locate.ProxyRoot
var ThisMachine = host.This

type HubApproval = discovery.HubApproval

const ClaudeCodeID, CodexID, CursorID, VSCodeID, WindsurfID, GeminiID = "claude-code", "codex", "cursor", "vscode", "windsurf", "gemini"

func ProjectFiles() []string                   { return clients.ProjectSigns().Configs }
func (w *Workspace) Trusted() bool             { return w.TrustsAgents() }
func (w *Workspace) ClaudeTranscripts() string { return w.Transcripts() }
func (w *Workspace) UnlistedVariables(s *Server) []string {
	return s.UnlistedVariables(w.Options.Machine.Environ)
}
func (w *Workspace) PersonalPath(path string) string {
	if rest, found := strings.CutPrefix(path, ".claude/"); found {
		return paths.Under(w.Movable("CLAUDE_CONFIG_DIR", ".claude"), rest)
	}
	return paths.Under(w.Movable("CODEX_HOME", ".codex"), strings.TrimPrefix(path, ".codex/"))
}
