package clients

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/vscdb"
)

// editorPaths is the rule of VS Code and of the editors that are built on it.
var editorPaths = pathRule{anyCaseOn: []string{"windows", "darwin"}, anySlash: true}

// editorState reads one key of an editor's state.vscdb. ok is false when the database cannot be read.
func editorState(e *Env, id, title, path, key string) (value gjson.Result, ok bool) {
	if path == "" {
		return gjson.Result{}, true
	}
	e.Log.Watch(path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return gjson.Result{}, true
	}
	e.Log.Watch(path + "-wal")
	values, err := vscdb.Read(path, key)
	if err != nil {
		e.Log.Report(Problem{Rule: UnreadableConfig, Client: id, File: path,
			Message: fmt.Sprintf("cannot read %s's switches: %v", title, err),
			Fix:     fmt.Sprintf("start and quit %s once, so that it repairs the file", title)})
	}
	return gjson.Parse(values[key]), err == nil
}

// projectDatabases lists the files of state that an editor, whose User folder is user, keeps for the project's folders.
func projectDatabases(e *Env, user string) []string {
	var databases []string
	storage := paths.Under(user, "workspaceStorage")
	for _, entry := range e.ReadDir(storage) {
		about, _ := e.Content(paths.Under(storage, entry.Name+"/workspace.json"))
		if isProjectURI(e, gjson.GetBytes(about, "folder").Str) {
			databases = append(databases, paths.Under(storage, entry.Name+"/state.vscdb"))
		}
	}
	return databases
}

// isProjectURI reports whether a file: URI, as editors write them, names one of the project's folders.
func isProjectURI(e *Env, uri string) bool {
	return slices.ContainsFunc(e.Folders, func(folder string) bool {
		return namesFolder(e.Machine.OS, uri, folder) || namesFolder(e.Machine.OS, uri, e.RealDir(folder))
	})
}

func namesFolder(system, uri, folder string) bool {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return false
	}
	// The host is that of a network share. The slashes before it, or before a drive letter, play no part.
	return editorPaths.asFolder(system, parsed.Host+"/"+strings.TrimPrefix(parsed.Path, "/")) == editorPaths.asFolder(system, folder)
}

// editorVariable resolves the variables that VS Code and its forks share.
func (l *launcher) editorVariable(reference string) (string, bool) {
	if name, isEnv := strings.CutPrefix(reference, "env:"); isEnv {
		value, _ := l.variable(name)
		return value, true
	}
	switch reference {
	case "userHome":
		return l.env.Machine.Home, true
	case "workspaceFolder", "workspaceRoot":
		return l.workspaceFolder(), true
	case "workspaceFolderBasename":
		return filepath.Base(l.workspaceFolder()), true
	case "pathSeparator", "/":
		if l.env.Machine.OS == "windows" {
			return `\`, true
		}
		return "/", true
	}
	return "", false
}

func (l *launcher) workspaceFolder() string { return cmp.Or(l.server.Source.Project, l.env.Root) }

// startInWorkspace is Format.prepare for an editor that starts servers in the open folder.
func startInWorkspace(l *launcher) { l.spec.Dir = l.workspaceFolder() }

// expandSetEnv replaces each ${env:NAME} that has a value.
func expandSetEnv(l *launcher, text string) string {
	return replaceBraced(text, func(reference string) (string, bool) {
		if name, isEnv := strings.CutPrefix(reference, "env:"); isEnv {
			return l.variable(name)
		}
		return "", false
	})
}
