package clients

import (
	"cmp"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

const clineID = "cline"

const clineFile = "cline_mcp_settings.json"

func cline() *Client {
	own := &Format{
		Client: clineID, Key: "mcpServers", nests: true,
		URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type",
		Types: &Types{Local: "stdio", Remote: map[launch.Transport]string{launch.HTTP: "streamableHttp", launch.SSE: "sse"}, Untyped: launch.SSE},
		reads: []string{"cwd", "disabled"}, harmlessKeys: []string{"timeout", "metadata"},
		rejects: comments | trailingCommas | byteOrderMark,
		finish:  clineFinish,
	}
	// The editor's extension, unlike the CLI, expands variables and passes on few.
	extension := *own
	extension.Reference, extension.expand = "${env:%s}", expandSetEnv
	extension.prepare = func(l *launcher) { l.inheritOnly() }
	always := prompt.Is("paths", "")
	return &Client{
		ID: clineID, Title: "Cline", KeepsNames: true,
		AfterEdit: func(Scope) string { return "Start a new Cline session." },
		Show: func(server Namespace, tool Tool) Shown {
			shown := showAs(validOrHashed(server.Name+"__"+tool.Name, 64, 8), tool)
			shown.Schema = withoutKeys(shown.Schema, "$schema")
			return shown
		},
		Instructions:   neverSent,
		Format:         own,
		handshakeNames: []string{"@cline/*", "Cline"},

		userFiles: []string{clineFile},
		sources: func(e *Env) []Source {
			return []Source{
				{Path: clineSettingsPath(e), Scope: User},
				{Path: e.InAppData(vscodeUserDir + "/globalStorage/saoudrizwan.claude-dev/settings/" + clineFile), Scope: User, Format: &extension},
			}
		},

		promptSources: prompt.Sources{
			{Kind: prompt.Guide, Path: "~/.agents/AGENTS.md", Borrowed: true},
			commonGuideSource,
			{Kind: prompt.Rule, Path: "~/Documents/Cline/Rules", Suffix: ".md", If: always},
			{Kind: prompt.Rule, Path: "~/.cline/rules", Suffix: ".md", If: always},
			{Kind: prompt.Rule, Path: ".clinerules"},
			{Kind: prompt.Rule, Path: ".clinerules", Suffix: ".md", If: always},
			{Kind: prompt.Rule, Path: ".clinerules", Suffix: ".txt", If: always},
			{Kind: prompt.Rule, Path: ".cline/rules", Suffix: ".md", If: always},
		},
		documents: []*Place{commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md"),
	}
}

func clineSettingsPath(e *Env) string {
	data := cmp.Or(e.pathIn("CLINE_DATA_DIR"), paths.Under(e.Movable("CLINE_DIR", ".cline"), "data"))
	return cmp.Or(e.pathIn("CLINE_MCP_SETTINGS_PATH"), paths.Under(data, "settings/"+clineFile))
}

func clineFinish(l *launcher) {
	server := l.server
	server.limitCalls(cmp.Or(server.duration("timeout", time.Second), time.Minute))
	if l.entry.URL != "" {
		l.spec.Transport = cmp.Or(l.spec.Transport, transportOf(server.field("transportType").Str), server.Format.Types.Untyped)
	}
	if server.field(NestKey).IsObject() && (server.field("command").Exists() || server.field("url").Exists()) {
		keepFirst(&server.Uneditable, `it has a command or a URL both in "transport" and beside it`)
	}
}
