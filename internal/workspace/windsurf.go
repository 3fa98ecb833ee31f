package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// WindsurfID is the value of --client for this client.
const WindsurfID = "windsurf"

const (
	cascadeFile = ".codeium/windsurf/mcp_config.json"
	// Windsurf is now Devin Desktop, which has files of its own and still imports the old one.
	devinFile      = ".devin/mcp_config.json"
	devinLocalFile = ".devin/mcp_config.local.json"
)

func windsurf() *Client {
	return &Client{
		ID: WindsurfID, Title: "Windsurf",
		ToolLimit: ToolLimit{100, "Cascade leaves out the rest"},
		AfterEdit: func(Scope) string { return "Restart Windsurf, or refresh its MCP servers." },
		Show: func(server Namespace, tool Tool) Shown {
			return showAs(claudePrefix(server.Name)+ClaudeName(tool.Name), tool)
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: WindsurfID, Key: "mcpServers", Reference: "${env:%s}",
			URLKeys: []string{"serverUrl", "url"}, HeadersKey: "headers", TypeKey: "transport",
			SignInKeys: []string{"oauthClientId"}, ExcludeKey: "disabledTools",
			reads: []string{"disabled"}, launchKeys: []string{"oauthClientId"},
			signs:   []string{`"serverUrl"`, `"disabledTools"`, "${file:"},
			lenient: true,
			expand:  windsurfExpand, prepare: windsurfPrepare,
		},
		projectFiles: []string{devinFile, devinLocalFile},
		userFiles:    []string{"mcp_config.json"},
		borrowsFrom:  []string{ClaudeCodeID, CursorID},
		sources:      windsurfSources, rules: devinRules,
	}
}

func (w *Workspace) devinDir() string {
	if w.machine.OS == "darwin" {
		return w.inHome(".config/devin")
	}
	return w.inAppData("devin")
}

func windsurfSources(w *Workspace) []source {
	sources := w.projectSources(devinLocalFile)
	for i := range sources {
		sources[i].path, sources[i].scope = w.personal(sources[i].path), Local
	}
	return append(append(sources, w.projectSources(devinFile)...),
		source{path: under(w.devinDir(), "mcp_config.json"), scope: User},
		source{path: w.inHome(cascadeFile), scope: User})
}

func windsurfExpand(l *launcher, text string) string {
	return replaceBraced(text, func(reference string) (string, bool) {
		switch kind, name, _ := strings.Cut(reference, ":"); kind {
		case "env":
			return l.editorVariable(reference)
		case "file":
			if file, _ := l.w.ReadFile(l.w.userPath(l.spec.Dir, name)); file != nil {
				return strings.TrimSpace(string(file.Source)), true
			}
			l.server.fail(fmt.Sprintf("cannot read the file in ${%s}", reference))
		}
		return "", false
	})
}

func windsurfPrepare(l *launcher) {
	if _, isCascade := cutEnding(originOf(l.server.source.path), []string{cascadeFile}); isCascade {
		l.startOutsideProjects()
	}
	l.spec.Dir = cmp.Or(l.server.source.project, l.spec.Dir)
	l.spec.OAuth.ClientID = l.server.field("oauthClientId").Str
}

// devinRules reads Devin's permissions and hooks, which are written like Claude Code's.
func devinRules(w *Workspace) []ruleFinder {
	paths := []string{under(w.devinDir(), "config.json")}
	for _, dir := range w.inFolders(".devin") {
		if w.disk.watch(dir); w.disk.exists(dir) {
			paths = append(paths, under(dir, "config.json"), w.personal(under(dir, "config.local.json")), under(dir, "hooks.v1.json"))
		}
	}
	var finders []ruleFinder
	for _, path := range paths {
		file, unknown := w.settings(ownClient(WindsurfID), path)
		finders = slices.Concat(finders, unknown, claudePermissions(file), claudeHooks(file.get("hooks"), file), claudeHooks(file.get(), file))
	}
	return finders
}
