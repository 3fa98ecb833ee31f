package clients

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/prompt"
)

const qwenID = "qwen"

const (
	qwenFile       = ".qwen/settings.json"
	qwenIncludeKey = "includeTools"
)

func qwen() *Client {
	signIn := []string{"oauth", "authProviderType", "targetAudience", "targetServiceAccount"}
	own := &Format{
		Client: qwenID, Key: "mcpServers", Reference: "${%s}",
		URLKeys: []string{"httpUrl", "url"}, HTTPKey: "httpUrl", HeadersKey: "headers", TypeKey: "type", SignInKeys: signIn,
		Types:      &Types{Local: "stdio", Remote: map[launch.Transport]string{launch.HTTP: "http", launch.SSE: "sse"}, Untyped: launch.SSE},
		IncludeKey: qwenIncludeKey, ExcludeKey: "excludeTools",
		reads: []string{"cwd"}, ignores: []string{"disabled"}, launchKeys: signIn, harmlessKeys: []string{"trust", "timeout", "discoveryTimeoutMs"},
		rejects: trailingCommas,
		expand:  func(l *launcher, text string) string { return replaceDollars(text, l.plainVariable) },
		finish:  qwenFinish,
	}
	// In Claude Code's file the filter is edited as one of BorrowersIncludeKeys, so that the edit does not depend on this client.
	borrowed := *own
	borrowed.Client, borrowed.IncludeKey, borrowed.ignores, borrowed.withholds = claudeCodeID, "", nil, claudeWithholds
	borrowed.URLKeys, borrowed.HTTPKey, borrowed.harmlessKeys = []string{"url"}, "", slices.Concat(own.harmlessKeys, claudeHarmlessKeys)
	borrowed.rejects = 0
	borrowed.expand = func(l *launcher, text string) string { return replaceBraced(text, l.variableOrDefault) }
	return &Client{
		ID: qwenID, Title: "Qwen Code", KeepsNames: true, callRules: qwenRules, Defers: true,
		capabilities: `{"roots":{"listChanged":true}}`,
		AfterEdit: func(scope Scope) string {
			if scope == Project {
				return "Start a new Qwen Code session, and approve the changed project servers if it asks."
			}
			return "Start a new Qwen Code session."
		},
		Show: qwenShow, Instructions: qwenInstructions,
		Format:         own,
		handshakeNames: []string{"qwen-c*"}, Marker: "QWEN_CODE_SESSION_ID",

		projectFiles: []string{qwenFile},
		sources:      func(e *Env) []Source { return qwenSources(e, &borrowed) },
		switches:     qwenSwitches,

		promptSources: append(prompt.Sources{
			{Kind: prompt.Guide, Path: "~/.qwen/QWEN.md", Imports: true},
			{Kind: prompt.Guide, Path: "~/.qwen/AGENTS.md", Imports: true},
			{Kind: prompt.Guide, Path: "QWEN.md", Imports: true},
			{Kind: prompt.Guide, Path: "AGENTS.md", Imports: true, Borrowed: true},
			{Kind: prompt.Rule, Path: "~/.qwen/rules", Suffix: ".md", If: prompt.Is("paths", "")},
			{Kind: prompt.Rule, Path: ".qwen/rules", Suffix: ".md", If: prompt.Is("paths", "")},
			{Kind: prompt.Skill, Path: ".qwen/skills"},
			{Kind: prompt.Skill, Path: "~/.qwen/skills"},
		}, borrowedSkills(".agents")...),
		documents: []*Place{{Kind: Guide, InProject: "QWEN.md", inUser: "QWEN.md", userDir: qwenDir}, commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md"),
	}
}

func qwenDir(e *Env) string { return e.Movable("QWEN_HOME", ".qwen") }

func qwenLayers(e *Env) []Source {
	system := e.InSystem("/etc/qwen-code", "/Library/Application Support/QwenCode", "C:/ProgramData/qwen-code")
	return settingsLayers(e, system, "QWEN_CODE", qwenFile, qwenDir(e))
}

// qwenSources puts .mcp.json between the project's settings and the user's.
func qwenSources(e *Env, borrowed *Format) []Source {
	layers := qwenLayers(e)
	user := len(layers) - 2
	return slices.Insert(layers, user, borrowedSources(e, borrowed, func() Sign {
		return signOf(e, qwenID, []string{qwenFile}, layers[user].Path)
	})...)
}

func qwenFinish(l *launcher) {
	server := l.server
	server.Include = literals(jsondoc.Strings(server.field(qwenIncludeKey)))
	server.StartupTimeout = server.duration("discoveryTimeoutMs", time.Millisecond)
	if timeout := server.duration("timeout", time.Millisecond); timeout >= time.Second {
		server.limitCalls(timeout)
	}
	switch {
	case l.entry.URL == "":
	case server.field("httpUrl").Exists():
		l.spec.Transport = launch.HTTP
	default:
		l.spec.Transport = cmp.Or(l.spec.Transport, server.Format.Types.Untyped)
	}
	geminiOAuth(l)
}

// qwenSwitches applies mcp.excluded and mcp.allowed, whose items are globs. The lists of all layers are joined.
func qwenSwitches(e *Env, server *Server) {
	var allowed, excluded []string
	for _, layer := range qwenLayers(e) {
		file, _ := e.ParseFile(layer.Path) // Reading its servers reports the problem.
		allowed = append(allowed, jsondoc.Strings(file.Get("mcp", "allowed"))...)
		excluded = append(excluded, jsondoc.Strings(file.Get("mcp", "excluded"))...)
	}
	if launch.Match(excluded, server.Name) {
		server.TurnOff("listed in mcp.excluded")
	}
	if len(allowed) > 0 && !launch.Match(allowed, server.Name) {
		server.TurnOff("not listed in mcp.allowed")
	}
}

// qwenShow leaves out what Qwen Code takes out of a schema.
func qwenShow(server Namespace, tool Tool) Shown {
	shown := showAs(validOrHashed(QualifiedStart+server.Name+"__"+tool.Name, 63, 7), tool)
	shown.Schema = withoutKeys(shown.Schema, "$schema", "additionalProperties")
	if properties := gjson.Get(shown.Schema, "properties"); properties.IsObject() && len(jsondoc.Members(properties)) == 0 {
		shown.Schema = "{}"
	}
	return shown
}

func qwenInstructions(server Namespace, instructions string) (loaded, deferred string) {
	if instructions == "" {
		return "", ""
	}
	return alwaysSent(server, "### "+server.Name+"\n"+instructions+"\n\n")
}

// qwenRules reads lists whose rules are written as Claude Code's are.
func qwenRules(e *Env) (finders []policy.Finder) {
	deny := func(text string) policy.Finder { return claudePermission(policy.Deny, text) }
	for _, layer := range qwenLayers(e) {
		file, unknown := e.settings(qwenID, layer.Path)
		finders = slices.Concat(finders, unknown, claudePermissions(file), ruleList(file, deny, "tools", "exclude"))
	}
	return finders
}
