package clients

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/host"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/prompt"
)

const cursorID = "cursor"

const cursorFile = ".cursor/mcp.json"

// DefaultConfig is the file that a proxy serves when it is given no server and no file.
const DefaultConfig = "~/" + cursorFile

func cursor() *Client {
	return &Client{
		ID: cursorID, Title: "Cursor", Defers: true,
		AfterEdit: func(scope Scope) string {
			if scope == Project {
				return "Restart Cursor, and approve the changed project servers again in its MCP settings."
			}
			return "Restart Cursor."
		},
		Show: func(server Namespace, tool Tool) Shown {
			shown := showAs("mcp_"+sanitize(server.Name+"_"+tool.Name, "_-"), tool)
			shown.Deferred = tool.Name + "\n"
			return shown
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: cursorID, Key: "mcpServers", Reference: "${env:%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"auth"},
			reads: []string{"cwd", "envFile", "disabled"}, launchKeys: []string{"auth"},
			signs:   []string{"${env:", "${workspaceFolder", "${userHome}", `"envFile"`},
			lenient: true, SplitsCommand: true, harmlessKeys: []string{"timeout", "startupTimeoutSec"},
			expand:  func(l *launcher, text string) string { return replaceBraced(text, l.editorVariable) },
			prepare: cursorPrepare, finish: cursorFinish,
		},
		handshakeNames: []string{"cursor-vscode*"},
		ruleVariables:  []string{"WORKSPACE_FOLDER_PATHS"},

		projectFiles: []string{cursorFile},
		Marker:       "WORKSPACE_FOLDER_PATHS",
		sources: func(e *Env) []Source {
			return append(projectSources(e, cursorFile), Source{Path: e.InHome(cursorFile), Scope: User})
		},
		switches: cursorSwitch, rules: cursorRules,
		borrowedRules: cursorBorrowedHooks, borrowsRulesOf: claudeCodeID,
		namedFolders: func(machine host.Machine) []string {
			return strings.Split(machine.Getenv("WORKSPACE_FOLDER_PATHS"), ",")
		},
		startsInHome: true, settingsFolders: []string{".cursor"},

		documents: []*Place{
			claudeAgents,
			{Kind: Agent, InProject: ".cursor/agents", inUser: ".cursor/agents", FrontmatterOptional: true},
			claudeSkills,
			{Kind: Skill, InProject: ".cursor/skills", inUser: ".cursor/skills"},
			commonSkills, codexSkills,
			{Kind: Command, InProject: ".cursor/commands", inUser: ".cursor/commands"},
			claudeGuide, commonGuide,
			{Kind: Guide, InProject: ".cursor/rules", inUser: ".cursor/rules"},
			{Kind: Guide, InProject: ".cursorrules", IsFile: true},
		},
		GuideFor: firstGuideOf("AGENTS.md", "CLAUDE.md"),
		promptSources: append(prompt.Sources{
			{Kind: prompt.Rule, Path: ".cursor/rules", Suffix: ".mdc", If: prompt.Is("alwaysApply", "true")},
			{Kind: prompt.Rule, Path: ".cursorrules"},
			commonGuideSource,
			{Kind: prompt.Guide, Path: "CLAUDE.md", Borrowed: true},
			{Kind: prompt.Agent, Path: ".cursor/agents", Suffix: ".md"},
			{Kind: prompt.Agent, Path: ".claude/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Agent, Path: "~/.cursor/agents", Suffix: ".md"},
			{Kind: prompt.Agent, Path: "~/.claude/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Skill, Path: ".cursor/skills"},
			{Kind: prompt.Skill, Path: "~/.cursor/skills"},
		}, borrowedSkills(".agents", ".claude", ".codex")...),
	}
}

func cursorPrepare(l *launcher) {
	l.spec.Dir = cmp.Or(l.server.Source.Project, l.env.Machine.Home, l.spec.Dir)
	l.export(map[string]string{"WORKSPACE_FOLDER_PATHS": l.workspaceFolder()})
}

func cursorFinish(l *launcher) {
	l.server.StartupTimeout = max(l.server.duration("startupTimeoutSec", time.Second), l.server.duration("timeout", time.Millisecond))
	if l.entry.URL == "" {
		SplitCommandLine(l.env, &l.spec)
		return
	}
	l.spec.OAuth = launch.OAuth{
		ClientID:     l.expand(l.server.field("auth", "CLIENT_ID").Str),
		ClientSecret: l.expand(l.server.field("auth", "CLIENT_SECRET").Str),
		Scopes:       scopesOf(l.server.field("auth", "scopes")),
	}
}

// cursorSwitches holds the servers that are off: by name in the CLI, and by internal id in the app.
type cursorSwitches struct{ names, ids []string }

func cursorSwitch(e *Env, server *Server) {
	off := remember(e, "cursor switches", func(e *Env) cursorSwitches {
		off := cursorSwitches{ids: cursorDisabledIDs(e)}
		for _, folder := range append(slices.Clone(e.Folders), e.Machine.Dir) {
			off.names = append(off.names, cursorDisabledNames(e, folder)...)
		}
		return off
	})
	if slices.Contains(off.names, server.Name) {
		server.TurnOff("disabled with `agent mcp disable`")
	}
	if slices.ContainsFunc(off.ids, server.hasCursorID) {
		server.TurnOff("switched off in Cursor's settings")
	}
}

// cursorDisabledNames reads the CLI's list for a project, which it keeps under the words of the project's path.
func cursorDisabledNames(e *Env, project string) []string {
	slug := strings.Join(strings.FieldsFunc(project, func(r rune) bool { return !plain.IsAlphanumeric(r) }), "-")
	file, _ := e.ReadFile(e.InHome(".cursor/projects/" + slug + "/mcp-disabled.json"))
	if file == nil {
		return nil
	}
	doc, err := jsondoc.Parse(file.Source)
	if err != nil {
		e.Log.Report(Problem{Rule: UnreadableConfig, Client: cursorID, File: file.Path,
			Message: err.Error() + ", so servers that are off may be started", Fix: "correct the file, or remove it"})
		return nil
	}
	return jsondoc.Strings(doc.Root)
}
