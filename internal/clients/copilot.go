package clients

import (
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

const copilotID = "copilot"

const (
	copilotFile     = ".github/mcp.json"
	copilotSettings = ".github/copilot/settings.json"
	copilotUserFile = "mcp-config.json"

	copilotIncludeKey = "tools"
)

func copilot() *Client {
	// In Claude Code's file the filter is edited as one of BorrowersIncludeKeys, so that the edit does not depend on this client.
	borrowed := copilotFormat()
	borrowed.Client, borrowed.IncludeKey, borrowed.withholds = claudeCodeID, "", claudeWithholds
	borrowed.harmlessKeys, borrowed.rejects = slices.Concat(borrowed.harmlessKeys, claudeHarmlessKeys), 0
	everywhere := prompt.Is("applyTo", "", "**", "**/*")
	return &Client{
		ID: copilotID, Title: "Copilot CLI", KeepsNames: true, callRules: copilotRules,
		capabilities: `{"sampling":{},"elicitation":{"form":{},"url":{}}}`,
		AfterEdit:    func(Scope) string { return "Start a new Copilot CLI session." },
		Show: func(server Namespace, tool Tool) Shown {
			return showAs(copilotName(server.Name, tool.Name), tool)
		},
		Instructions:   neverSent,
		Format:         copilotFormat(),
		handshakeNames: []string{"copilot-cli"}, Marker: "COPILOT_AGENT_SESSION_ID",

		projectFiles: []string{copilotFile},
		userFiles:    []string{copilotUserFile},
		sources:      func(e *Env) []Source { return copilotSources(e, borrowed) },
		switches:     copilotSwitches,

		// VS Code reads all of these too, so none shows that the CLI is used.
		promptSources: prompt.Sources{
			{Kind: prompt.Guide, Path: "~/.copilot/copilot-instructions.md", Borrowed: true},
			{Kind: prompt.Guide, Path: ".github/copilot-instructions.md", Borrowed: true},
			commonGuideSource,
			{Kind: prompt.Guide, Path: "CLAUDE.md", Borrowed: true},
			{Kind: prompt.Guide, Path: "GEMINI.md", Borrowed: true},
			{Kind: prompt.Rule, Path: "~/.copilot/instructions", Suffix: ".instructions.md", If: everywhere, Borrowed: true},
			{Kind: prompt.Rule, Path: ".github/instructions", Suffix: ".instructions.md", If: everywhere, Borrowed: true},
			{Kind: prompt.Rule, Path: ".claude/rules", Suffix: ".md", If: prompt.Is("paths", ""), Borrowed: true},
			{Kind: prompt.Agent, Path: ".github/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Agent, Path: ".claude/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Agent, Path: "~/.copilot/agents", Suffix: ".md", Borrowed: true},
			{Kind: prompt.Skill, Path: ".github/skills", Borrowed: true},
			{Kind: prompt.Skill, Path: ".agents/skills", Borrowed: true},
			{Kind: prompt.Skill, Path: ".claude/skills", Borrowed: true},
			{Kind: prompt.Skill, Path: "~/.copilot/skills", Borrowed: true},
			{Kind: prompt.Skill, Path: "~/.agents/skills", Borrowed: true},
		},
		documents: []*Place{claudeGuide, commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md", "CLAUDE.md"),
	}
}

func copilotFormat() *Format {
	signIn := []string{"oauthClientId", "oauthClientSecret", "oauthPublicClient", "oauthGrantType", "oidc"}
	return &Format{
		Client: copilotID, Key: "mcpServers", Reference: "${%s}",
		URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: signIn,
		IncludeKey: copilotIncludeKey, IncludeAll: "*",
		reads: []string{"cwd", "disabled"}, launchKeys: signIn, harmlessKeys: []string{"timeout", "deferTools"},
		rejects: comments | trailingCommas | byteOrderMark,
		expand:  copilotExpand, prepare: copilotPrepare, finish: copilotFinish,
	}
}

func copilotPath(e *Env, name string) string {
	return paths.Under(e.Movable("COPILOT_HOME", ".copilot"), name)
}

func copilotSources(e *Env, borrowed *Format) []Source {
	user := Source{Path: copilotPath(e, copilotUserFile), Scope: User}
	sources := borrowedSources(e, borrowed, func() Sign {
		return signOf(e, copilotID, []string{copilotFile, copilotSettings}, user.Path, copilotPath(e, "config.json"), copilotPath(e, "settings.json"))
	})
	for _, own := range projectSources(e, copilotFile) {
		if slices.ContainsFunc(sources, func(other Source) bool { return other.Project == own.Project && other.Sign != 0 }) {
			own.Ignored = "the Copilot CLI reads the .mcp.json beside .github in its place"
		}
		sources = append(sources, own)
	}
	return append(sources, user)
}

// copilotExpand also takes a value of env that is just the name of a variable for that variable.
func copilotExpand(l *launcher, text string) string {
	if value, set := l.env.Machine.Lookup(l.environ, text); set && l.inEnv && isVariableName(text) {
		return value
	}
	return replaceDollars(text, l.variableOrDefault)
}

// copilotPrepare keeps the CLI's own credentials from its servers.
func copilotPrepare(l *launcher) {
	l.withhold(func(name string) bool { return name == "GITHUB_TOKEN" || strings.HasPrefix(name, "COPILOT_PROVIDER_") })
}

func copilotFinish(l *launcher) {
	server := l.server
	server.Include = nil
	if tools := jsondoc.Strings(server.field(copilotIncludeKey)); !slices.Contains(tools, "*") {
		server.Include = literals(tools)
	}
	server.StartupTimeout = server.duration("timeout", time.Millisecond)
	if server.StartupTimeout >= time.Second {
		server.limitCalls(server.StartupTimeout)
	}
	l.spec.OAuth.ClientID = server.field("oauthClientId").Str
}

func copilotSwitches(e *Env, server *Server) {
	local := e.InFolders(".github/copilot/settings.local.json")
	for at, path := range local {
		local[at] = e.Personal(path)
	}
	for _, path := range slices.Concat(local, e.InFolders(copilotSettings), []string{copilotPath(e, "settings.json")}) {
		if slices.Contains(jsondoc.Strings(e.switchFile(server.Client, path).Get("disabledMcpServers")), server.Name) {
			server.TurnOff("listed in the Copilot CLI's disabledMcpServers")
		}
	}
}
