package workspace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// CursorID is the value of --client for this client.
const CursorID = "cursor"

const cursorFile = ".cursor/mcp.json"

func cursor() *Client {
	return &Client{
		ID: CursorID, Title: "Cursor", Defers: true,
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
			Client: CursorID, Key: "mcpServers", Reference: "${env:%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"auth"},
			reads: []string{"cwd", "envFile", "disabled"}, launchKeys: []string{"auth"},
			signs:   []string{"${env:", "${workspaceFolder", "${userHome}", `"envFile"`},
			lenient: true, harmlessKeys: []string{"timeout", "startupTimeoutSec"},
			expand:  func(l *launcher, text string) string { return replaceBraced(text, l.editorVariable) },
			prepare: cursorPrepare, finish: cursorFinish,
		},
		handshakeNames: []string{"cursor-vscode*"},
		ruleVariables:  []string{"WORKSPACE_FOLDER_PATHS"},

		projectFiles: []string{cursorFile},
		marker:       "WORKSPACE_FOLDER_PATHS",
		sources: func(w *Workspace) []source {
			return append(w.projectSources(cursorFile), source{path: w.inHome(cursorFile), scope: User})
		},
		switches: cursorSwitch, rules: cursorRules,
	}
}

func cursorPrepare(l *launcher) {
	l.spec.Dir = cmp.Or(l.server.source.project, l.w.machine.Home, l.spec.Dir)
	l.export(map[string]string{"WORKSPACE_FOLDER_PATHS": l.workspaceFolder()})
}

func cursorFinish(l *launcher) {
	l.server.StartupTimeout = max(l.server.duration("startupTimeoutSec", time.Second), l.server.duration("timeout", time.Millisecond))
	if l.entry.URL == "" {
		l.w.splitCommandLine(&l.spec)
		return
	}
	l.spec.OAuth = launch.OAuth{
		ClientID:     l.expand(l.server.field("auth", "CLIENT_ID").Str),
		ClientSecret: l.expand(l.server.field("auth", "CLIENT_SECRET").Str),
		Scopes:       scopesOf(l.server.field("auth", "scopes")),
	}
}

// splitCommandLine takes apart a command that holds its arguments too, as Cursor does. A real path stays whole.
func (w *Workspace) splitCommandLine(spec *launch.Spec) {
	if !strings.Contains(spec.Command, " ") || w.disk.exists(absolute(spec.Dir, spec.Command)) {
		return
	}
	line := spec.Command
	if w.machine.OS == "windows" {
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	parser := &shellwords.Parser{}
	words, err := parser.Parse(line)
	if err != nil || parser.Position >= 0 || len(words) == 0 {
		return
	}
	if !strings.ContainsAny(words[0], `/\`) || w.disk.exists(absolute(spec.Dir, words[0])) {
		spec.Command, spec.Args = words[0], append(words[1:], spec.Args...)
	}
}

// cursorSwitches holds the servers that are off: by name in the CLI, and by internal id in the app.
type cursorSwitches struct{ names, ids []string }

func cursorSwitch(w *Workspace, server *Server) {
	if w.cursor == nil {
		w.cursor = &cursorSwitches{ids: w.cursorDisabledIDs()}
		for _, folder := range append(slices.Clone(w.folders), w.machine.Dir) {
			w.cursor.names = append(w.cursor.names, w.cursorDisabledNames(folder)...)
		}
	}
	if slices.Contains(w.cursor.names, server.Name) {
		server.turnOff("disabled with `agent mcp disable`")
	}
	if slices.ContainsFunc(w.cursor.ids, server.hasCursorID) {
		server.turnOff("switched off in Cursor's settings")
	}
}

// cursorDisabledNames reads the CLI's list for a project, which it keeps under the words of the project's path.
func (w *Workspace) cursorDisabledNames(project string) []string {
	slug := strings.Join(strings.FieldsFunc(project, func(r rune) bool { return !isAlphanumeric(r) }), "-")
	file, _ := w.ReadFile(w.inHome(".cursor/projects/" + slug + "/mcp-disabled.json"))
	if file == nil {
		return nil
	}
	doc, err := jsondoc.Parse(file.Source)
	if err != nil {
		w.report(Problem{Rule: UnreadableConfig, Client: CursorID, File: file.Path,
			Message: err.Error() + ", so servers that are off may be started", Fix: "correct the file, or remove it"})
		return nil
	}
	return jsondoc.Strings(doc.Root)
}
