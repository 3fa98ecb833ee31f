package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

const vscodeID = "vscode"

const vscodeFile = ".vscode/mcp.json"

func vscode() *Client {
	// portable is the format in which VS Code reads Claude Code's file, and ofCopilot that for the Copilot CLI's.
	ofCopilot := copilotFormat()
	ofCopilot.prepare, ofCopilot.rejects = startInWorkspace, 0
	portable := &Format{
		Client: claudeCodeID, Key: "mcpServers", Reference: "${%s}",
		URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"headersHelper", "oauth"},
		reads: []string{"alwaysLoad"}, launchKeys: []string{"headersHelper", "oauth"}, harmlessKeys: claudeHarmlessKeys,
		expand:  func(l *launcher, text string) string { return replaceBraced(text, l.variableOrDefault) },
		prepare: startInWorkspace, finish: portableFinish, withholds: claudeWithholds,
	}
	return &Client{
		ID: vscodeID, Title: "VS Code", stopGrace: 10 * time.Second,
		ToolLimit: ToolLimit{128, "it folds tools into groups that the model has to open, or refuses the request"},
		AfterEdit: func(Scope) string { return "In VS Code, restart the changed servers, and trust them again if it asks." },
		Show:      vscodeShow, Instructions: alwaysSent,
		Format: &Format{
			Client: vscodeID, Key: "servers", Reference: "${env:%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"oauth"},
			reads: []string{"cwd", "envFile"}, launchKeys: []string{"oauth", "sandboxEnabled"},
			lenient: true, harmlessKeys: []string{"gallery", "version"},
			expand: vscodeExpand, prepare: startInWorkspace, finish: vscodeFinish,
		},
		HasToolSwitches: true,
		handshakeNames:  []string{"Visual Studio Code*", "Code - OSS*", "code-server", "VSCodium*"},

		projectFiles: []string{vscodeFile},
		userFiles:    []string{"User/mcp.json"},
		sources:      func(e *Env) []Source { return vscodeSources(e, portable, ofCopilot) },
		switches:     vscodeSwitches,

		documents: []*Place{
			claudeAgents,
			{Kind: Agent, InProject: ".github/agents", inUser: ".copilot/agents", Foreign: true},
			claudeGuide, commonGuide,
			{Kind: Guide, InProject: ".github/copilot-instructions.md"},
		},
		GuideFor: firstGuideOf("AGENTS.md", "CLAUDE.md"),
		promptSources: append(prompt.Sources{
			{Kind: prompt.Guide, Path: ".github/copilot-instructions.md"},
			commonGuideSource,
			{Kind: prompt.Guide, Path: "CLAUDE.md", Borrowed: true},
			{Kind: prompt.Rule, Path: ".github/instructions", Suffix: ".instructions.md", If: prompt.Is("applyTo", "**", "**/*")},
			{Kind: prompt.Agent, Path: ".github/agents", Suffix: ".md"},
			{Kind: prompt.Agent, Path: ".claude/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Skill, Path: ".github/skills"},
			{Kind: prompt.Skill, Path: "~/.copilot/skills", Borrowed: true},
		}, borrowedSkills(".agents", ".claude")...),
	}
}

func vscodeSources(e *Env, portable, ofCopilot *Format) []Source {
	project, user := projectSources(e, vscodeFile), Source{Path: vscodeProfileFile(e), Scope: User}
	own := append(slices.Clone(project), user)
	// Nearly every .mcp.json is meant for another client, so it counts only where VS Code has servers of its own.
	inUse := slices.Contains(e.Clients, vscodeID) ||
		slices.ContainsFunc(own, func(source Source) bool { return e.Exists(source.Path) })
	if !inUse {
		return own
	}
	for _, shared := range projectSources(e, claudeProjectFile) {
		shared.Format = portable
		project = append(project, shared)
	}
	return append(project, user, Source{Path: copilotPath(e, copilotUserFile), Scope: User, Format: ofCopilot})
}

// vscodeProfileFile returns the user's mcp.json: that of the profile which this project opens in, if it has its own.
func vscodeProfileFile(e *Env) string {
	user := e.InAppData(vscodeUserDir)
	for _, profile := range vscodeProfiles(e) {
		if path := paths.Under(user, "profiles/"+profile+"/mcp.json"); e.Exists(path) {
			return path
		}
	}
	return paths.Under(user, "mcp.json")
}

func vscodeExpand(l *launcher, text string) string {
	if !l.remote && (text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`)) {
		text = "${userHome}" + text[1:]
	}
	return replaceBraced(text, func(reference string) (string, bool) {
		switch kind, _, _ := strings.Cut(reference, ":"); kind {
		case "workspaceFolder", "cwd":
			return l.workspaceFolder(), true
		case "input", "command", "config":
			reason := fmt.Sprintf("it needs ${%s}, which only VS Code can fill in", reference)
			l.server.fail(reason)
			keepFirst(&l.server.Immovable, reason)
		}
		return l.editorVariable(reference)
	})
}

func vscodeFinish(l *launcher) {
	server, machine := l.server, l.env.Machine
	if server.field("sandboxEnabled").Bool() {
		keepFirst(&server.Uneditable, "it runs in VS Code's sandbox, where a proxy cannot reach its cache")
	}
	if server.field("dev").Exists() {
		keepFirst(&server.Uneditable, `VS Code watches or debugs its process ("dev")`)
	}
	if strings.HasPrefix(l.spec.URL, "unix:") || strings.HasPrefix(l.spec.URL, "pipe:") {
		server.fail("mcpbudget does not connect to sockets and pipes")
	}
	l.spec.OAuth.ClientID = server.field("oauth", "clientId").Str
	for _, member := range jsondoc.Members(server.field("env")) {
		name := member.Key.Str
		switch {
		case member.Value.Type == gjson.Null:
			delete(l.spec.Vars, name)
			l.withhold(func(inherited string) bool { return machine.SameName(inherited, name) })
		case machine.SameName(name, "PATH") && l.entry.URL == "":
			inherited, _ := machine.Lookup(l.environ, name)
			separator := ":"
			if machine.OS == "windows" {
				separator = ";"
			}
			l.setVar(name, strings.TrimPrefix(inherited+separator+l.spec.Vars[name], separator))
		}
	}
}

// portableFinish keeps an entry working for the Copilot CLI, which reads it too.
func portableFinish(l *launcher) {
	l.server.StartupTimeout = l.server.duration("timeout", time.Millisecond)
	if tools := jsondoc.Strings(l.server.field("tools")); tools != nil && !slices.Contains(tools, "*") {
		keepFirst(&l.server.Unhideable, `the Copilot CLI limits it by the names in "tools"`)
		keepFirst(&l.server.Immovable, l.server.Unhideable)
	}
}

// vscodeShow names a tool after what the server calls itself, and only failing that after the entry.
func vscodeShow(server Namespace, tool Tool) Shown {
	const maxPrefix, maxName = 18, 64
	prefix := "mcp_" + sanitize(strings.ToLower(cmp.Or(server.Title, server.Name)), "_.-")
	name := prefix[:min(len(prefix), maxPrefix-1)] + "_" + sanitize(tool.Name, "_-")
	shown := showAs(strings.ReplaceAll(name[:min(len(name), maxName)], ".", "_"), tool)
	shown.Dropped = hiddenFromModel(tool)
	return shown
}
