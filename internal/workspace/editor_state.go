package workspace

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/vscdb"
)

// editorPaths is the rule of VS Code and of the editors that are built on it.
var editorPaths = pathRule{anyCaseOn: []string{"windows", "darwin"}, anySlash: true}

// editorState reads one key of an editor's state.vscdb. ok is false when the database cannot be read.
func (w *Workspace) editorState(editor *Client, path, key string) (value gjson.Result, ok bool) {
	if path == "" {
		return gjson.Result{}, true
	}
	w.disk.watch(path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return gjson.Result{}, true
	}
	w.disk.watch(path + "-wal")
	values, err := vscdb.Read(path, key)
	if err != nil {
		w.report(Problem{Rule: UnreadableConfig, Client: editor.ID, File: path,
			Message: fmt.Sprintf("cannot read %s's switches: %v", editor.Title, err),
			Fix:     fmt.Sprintf("start and quit %s once, so that it repairs the file", editor.Title)})
	}
	return gjson.Parse(values[key]), err == nil
}

// projectDatabases lists the files of state that an editor, whose User folder is user, keeps for the project's folders.
func (w *Workspace) projectDatabases(user string) []string {
	var databases []string
	storage := under(user, "workspaceStorage")
	for _, entry := range w.ReadDir(storage) {
		about, _ := w.disk.content(under(storage, entry.Name+"/workspace.json"))
		if w.isProjectURI(gjson.GetBytes(about, "folder").Str) {
			databases = append(databases, under(storage, entry.Name+"/state.vscdb"))
		}
	}
	return databases
}

// isProjectURI reports whether a file: URI, as editors write them, names one of the project's folders.
func (w *Workspace) isProjectURI(uri string) bool {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return false
	}
	// The host is that of a network share. The slashes before it, or before a drive letter, play no part.
	named := editorPaths.asFolder(w.machine.OS, parsed.Host+"/"+strings.TrimPrefix(parsed.Path, "/"))
	return slices.ContainsFunc(w.folders, func(folder string) bool {
		return named == editorPaths.asFolder(w.machine.OS, folder) || named == editorPaths.asFolder(w.machine.OS, w.disk.realDir(folder))
	})
}
