package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/prompt"
)

const windsurfID = "windsurf"

const (
	cascadeFile = ".codeium/windsurf/mcp_config.json"
	// Windsurf is now Devin Desktop, which has files of its own and still imports the old one.
	devinFile      = ".devin/mcp_config.json"
	devinLocalFile = ".devin/mcp_config.local.json"
)

func windsurf() *Client {
	return &Client{
		ID: windsurfID, Title: "Windsurf",
		ToolLimit: ToolLimit{100, "Cascade leaves out the rest"},
		AfterEdit: func(Scope) string { return "Restart Windsurf, or refresh its MCP servers." },
		Show: func(server Namespace, tool Tool) Shown {
			return showAs(QualifiedPrefix(server.Name)+Spell(tool.Name), tool)
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: windsurfID, Key: "mcpServers", Reference: "${env:%s}",
			URLKeys: []string{"serverUrl", "url"}, HeadersKey: "headers", TypeKey: "transport",
			SignInKeys: []string{"oauthClientId"}, ExcludeKey: "disabledTools",
			reads: []string{"disabled"}, launchKeys: []string{"oauthClientId"},
			signs:   []string{`"serverUrl"`, `"disabledTools"`, "${file:"},
			lenient: true,
			expand:  windsurfExpand, prepare: windsurfPrepare,
		},
		projectFiles:  []string{devinFile, devinLocalFile},
		userFiles:     []string{"mcp_config.json"},
		runsServersOf: []string{claudeCodeID, cursorID},
		sources:       windsurfSources, rules: devinRules,
		documents: []*Place{commonGuide},
		GuideFor:  firstGuideOf("AGENTS.md"),
		promptSources: append(prompt.Sources{
			{Kind: prompt.Rule, Path: "~/.codeium/windsurf/memories/global_rules.md", MaxBytes: 6000},
			{Kind: prompt.Rule, Path: ".windsurf/rules", Suffix: ".md", If: prompt.Is("trigger", "always_on"), MaxBytes: 12_000},
			{Kind: prompt.Rule, Path: ".windsurfrules"},
			commonGuideSource,
			{Kind: prompt.Skill, Path: ".windsurf/skills"},
			{Kind: prompt.Skill, Path: "~/.codeium/windsurf/skills"},
		}, borrowedSkills(".agents")...),
	}
}

func devinDir(e *Env) string {
	if e.Machine.OS == "darwin" {
		return e.InHome(".config/devin")
	}
	return e.InAppData("devin")
}

func windsurfSources(e *Env) []Source {
	sources := projectSources(e, devinLocalFile)
	for i := range sources {
		sources[i].Path, sources[i].Scope = e.Personal(sources[i].Path), Local
	}
	return append(append(sources, projectSources(e, devinFile)...),
		Source{Path: paths.Under(devinDir(e), "mcp_config.json"), Scope: User},
		Source{Path: e.InHome(cascadeFile), Scope: User})
}

func windsurfExpand(l *launcher, text string) string {
	return replaceBraced(text, func(reference string) (string, bool) {
		switch kind, name, _ := strings.Cut(reference, ":"); kind {
		case "env":
			return l.editorVariable(reference)
		case "file":
			if file, _ := l.env.ReadFile(l.env.UserPath(l.spec.Dir, name)); file != nil {
				return strings.TrimSpace(string(file.Source)), true
			}
			l.server.fail(fmt.Sprintf("cannot read the file in ${%s}", reference))
		}
		return "", false
	})
}

func windsurfPrepare(l *launcher) {
	if _, isCascade := cutEnding(lazyfile.Origin(l.server.Source.Path), []string{cascadeFile}); isCascade {
		l.startOutsideProjects()
	}
	l.spec.Dir = cmp.Or(l.server.Source.Project, l.spec.Dir)
	l.spec.OAuth.ClientID = l.server.field("oauthClientId").Str
}

// devinRules reads Devin's permissions and hooks, which are written like Claude Code's.
func devinRules(e *Env) []policy.Finder {
	files := []string{paths.Under(devinDir(e), "config.json")}
	for _, dir := range e.InFolders(".devin") {
		e.Log.Watch(dir)
		if e.Exists(dir) {
			files = append(files, paths.Under(dir, "config.json"), e.Personal(paths.Under(dir, "config.local.json")), paths.Under(dir, "hooks.v1.json"))
		}
	}
	var finders []policy.Finder
	for _, path := range files {
		file, unknown := e.settings(windsurfID, path)
		finders = slices.Concat(finders, unknown, claudePermissions(file), claudeHooks(file.Get("hooks"), file), claudeHooks(file.Get(), file))
	}
	return finders
}
