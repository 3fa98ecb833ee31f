package clients

import (
	"cmp"
	"strings"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/prompt"
)

const rooID = "roo"

const (
	rooFile     = ".roo/mcp.json"
	rooUserFile = "rooveterinaryinc.roo-cline/settings/mcp_settings.json"
)

func roo() *Client {
	return &Client{
		ID: rooID, Title: "Roo Code", KeepsNames: true,
		AfterEdit: func(Scope) string { return "Roo Code restarts the changed servers by itself." },
		Show: func(server Namespace, tool Tool) Shown {
			const maxName = 64
			name := "mcp--" + rooName(server.Name) + "--" + rooName(tool.Name)
			return showAs(name[:min(len(name), maxName)], tool)
		},
		Instructions: neverSent,
		Format: &Format{
			Client: rooID, Key: "mcpServers", Reference: "${env:%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", ExcludeKey: "disabledTools",
			Types: &Types{Local: "stdio", Remote: map[launch.Transport]string{"": "streamable-http", launch.HTTP: "streamable-http", launch.SSE: "sse"}},
			reads: []string{"cwd", "disabled"}, harmlessKeys: []string{"timeout"},
			rejects: comments | trailingCommas | byteOrderMark,
			expand:  rooExpand, prepare: rooPrepare, finish: rooFinish,
		},
		handshakeNames: []string{"Roo Code"},

		projectFiles: []string{rooFile},
		userFiles:    []string{"mcp_settings.json"},
		sources: func(e *Env) []Source {
			return append(projectSources(e, rooFile), Source{Path: e.InAppData(vscodeUserDir + "/globalStorage/" + rooUserFile), Scope: User})
		},
		// A project's entry that is off lets the user's entry of that name run.
		switches: func(_ *Env, server *Server) { server.Yields = server.Yields || server.State == Off },

		promptSources: append(prompt.Sources{
			{Kind: prompt.Rule, Path: "~/.roo/rules", Suffix: ".md"},
			{Kind: prompt.Rule, Path: "~/.roo/rules", Suffix: ".txt"},
			{Kind: prompt.Rule, Path: ".roo/rules", Suffix: ".md"},
			{Kind: prompt.Rule, Path: ".roo/rules", Suffix: ".txt"},
			{Kind: prompt.Rule, Path: ".roorules", Unless: []string{".roo/rules", "~/.roo/rules"}},
			commonGuideSource,
			{Kind: prompt.Skill, Path: ".roo/skills"},
			{Kind: prompt.Skill, Path: "~/.roo/skills"},
		}, borrowedSkills(".agents")...),
		documents: []*Place{{Kind: Guide, InProject: ".roo/rules", inUser: ".roo/rules"}, commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md"),
	}
}

func rooName(name string) string {
	return replaceOthers(strings.Join(strings.Fields(name), "_"), "_-", "")
}

func rooExpand(l *launcher, text string) string {
	return expandSetEnv(l, strings.ReplaceAll(text, "${workspaceFolder}", l.workspaceFolder()))
}

func rooPrepare(l *launcher) {
	l.inheritOnly()
	startInWorkspace(l)
}

func rooFinish(l *launcher) {
	server := l.server
	server.limitCalls(cmp.Or(server.duration("timeout", time.Second), time.Minute))
	if entry := server.Entry; entry.URL != "" && entry.Type != "sse" && entry.Type != "streamable-http" {
		invalid(l.env, server, `a "url" needs "type": "streamable-http" or "sse"`)
	}
}
