package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// VSCodeID is the value of --client for this client.
const VSCodeID = "vscode"

const vscodeFile = ".vscode/mcp.json"

func vscode() *Client {
	// portable is the format of the files that VS Code shares with other clients.
	portable := &Format{
		Client: ClaudeCodeID, Key: "mcpServers", Reference: "${%s}",
		URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"headersHelper", "oauth"},
		reads: []string{"alwaysLoad"}, launchKeys: []string{"headersHelper", "oauth"}, harmlessKeys: claudeHarmlessKeys,
		expand:  func(l *launcher, text string) string { return replaceBraced(text, l.variableOrDefault) },
		prepare: vscodePrepare, finish: portableFinish, withholds: claudeWithholds,
	}
	return &Client{
		ID: VSCodeID, Title: "VS Code", stopGrace: 10 * time.Second,
		ToolLimit: ToolLimit{128, "it folds tools into groups that the model has to open, or refuses the request"},
		AfterEdit: func(Scope) string { return "In VS Code, restart the changed servers, and trust them again if it asks." },
		Show:      vscodeShow, Instructions: alwaysSent,
		Format: &Format{
			Client: VSCodeID, Key: "servers", Reference: "${env:%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"oauth"},
			reads: []string{"cwd", "envFile"}, launchKeys: []string{"oauth", "sandboxEnabled"},
			lenient: true, harmlessKeys: []string{"gallery", "version"},
			expand: vscodeExpand, prepare: vscodePrepare, finish: vscodeFinish,
		},
		HasToolSwitches: true,
		handshakeNames:  []string{"Visual Studio Code*", "Code - OSS*", "code-server", "VSCodium*"},

		projectFiles: []string{vscodeFile},
		userFiles:    []string{"User/mcp.json"},
		sources:      func(w *Workspace) []source { return vscodeSources(w, portable) },
		switches:     vscodeSwitches,
	}
}

func vscodeSources(w *Workspace, portable *Format) []source {
	project, user := w.projectSources(vscodeFile), source{path: w.vscodeProfileFile(), scope: User}
	own := append(slices.Clone(project), user)
	// Nearly every .mcp.json is meant for another client, so it counts only where VS Code has servers of its own.
	inUse := slices.Contains(w.Options.Clients, VSCodeID) ||
		slices.ContainsFunc(own, func(source source) bool { return w.disk.exists(source.path) })
	if !inUse {
		return own
	}
	for _, shared := range w.projectSources(claudeProjectFile) {
		shared.format = portable
		project = append(project, shared)
	}
	copilot := source{path: under(w.movable("COPILOT_HOME", ".copilot"), "mcp-config.json"), scope: User, format: portable}
	return append(project, user, copilot)
}

// vscodeProfileFile returns the user's mcp.json: that of the profile which this project opens in, if it has its own.
func (w *Workspace) vscodeProfileFile() string {
	user := w.inAppData(vscodeUserDir)
	for _, profile := range w.vscodeProfiles() {
		if path := under(user, "profiles/"+profile+"/mcp.json"); w.disk.exists(path) {
			return path
		}
	}
	return under(user, "mcp.json")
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
			note(&l.server.Immovable, reason)
		}
		return l.editorVariable(reference)
	})
}

func vscodePrepare(l *launcher) {
	l.spec.Dir = l.workspaceFolder()
}

func vscodeFinish(l *launcher) {
	server, machine := l.server, l.w.machine
	if server.field("sandboxEnabled").Bool() {
		note(&server.Uneditable, "it runs in VS Code's sandbox, where a proxy cannot reach its cache")
	}
	if server.field("dev").Exists() {
		note(&server.Uneditable, `VS Code watches or debugs its process ("dev")`)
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
		note(&l.server.Unhideable, `the Copilot CLI limits it by the names in "tools"`)
		note(&l.server.Immovable, l.server.Unhideable)
	}
	if l.server.Scope == User {
		note(&l.server.Immovable, "its file belongs to the Copilot CLI")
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
