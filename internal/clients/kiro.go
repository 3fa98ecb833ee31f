package clients

import (
	"time"

	"mcpbudget/internal/prompt"
)

const kiroID = "kiro"

const kiroFile = ".kiro/settings/mcp.json"

func kiro() *Client {
	signIn := []string{"oauth", "oauthScopes"}
	always := prompt.Is("inclusion", "", "always")
	return &Client{
		ID: kiroID, Title: "Kiro", KeepsNames: true,
		AfterEdit: func(Scope) string { return "Start a new session in Kiro's CLI; its editor reconnects by itself." },
		Show: func(server Namespace, tool Tool) Shown {
			return showAs("mcp_"+sanitize(server.Name+"_"+tool.Name, "_"), tool)
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: kiroID, Key: "mcpServers", Reference: "${%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: signIn, ExcludeKey: "disabledTools",
			reads: []string{"cwd", "disabled"}, launchKeys: signIn, harmlessKeys: []string{"timeout"},
			expand:  func(l *launcher, text string) string { return replaceBraced(text, l.plainVariable) },
			prepare: startInWorkspace,
			finish:  func(l *launcher) { l.server.StartupTimeout = l.server.duration("timeout", time.Millisecond) },
		},
		handshakeNames: []string{"kiro*", "Kiro*"},

		projectFiles: []string{kiroFile},
		sources: func(e *Env) []Source {
			return append(projectSources(e, kiroFile), Source{Path: e.InHome(kiroFile), Scope: User})
		},

		promptSources: prompt.Sources{
			{Kind: prompt.Rule, Path: "~/.kiro/steering", Suffix: ".md", If: always},
			{Kind: prompt.Rule, Path: ".kiro/steering", Suffix: ".md", If: always},
			commonGuideSource,
			{Kind: prompt.Skill, Path: ".kiro/skills"},
			{Kind: prompt.Skill, Path: "~/.kiro/skills"},
		},
		documents: []*Place{{Kind: Guide, InProject: ".kiro/steering", inUser: ".kiro/steering"}, commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md"),
	}
}
