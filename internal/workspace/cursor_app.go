package workspace

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/vscdb"
)

// The keys in the Cursor app's databases that are read. None of them is documented.
const (
	cursorOffEverywhere = "cursor/disabledGlobalMcpServers"
	cursorOffInProject  = "cursor/disabledMcpServers"
	// cursorPreferences is a JSON object, of which only mcpDisabledTools and composerState.mcpAllowedTools are used.
	cursorPreferences = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"

	cursorGlobalState = "Cursor/User/globalStorage/state.vscdb"
)

// cursorState reads one key of one of the app's databases. ok is false when the database cannot be read.
func (w *Workspace) cursorState(path, key string) (value gjson.Result, ok bool) {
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
		w.report(Problem{Rule: UnreadableConfig, Client: CursorID, File: path,
			Message: "cannot read the Cursor app's switches: " + err.Error(), Fix: "start and quit Cursor once, so that it repairs the file"})
	}
	return gjson.Parse(values[key]), err == nil
}

// cursorDisabledIDs returns the ids of the servers that are switched off in the app, everywhere or in this project.
func (w *Workspace) cursorDisabledIDs() []string {
	everywhere, _ := w.cursorState(w.inAppData(cursorGlobalState), cursorOffEverywhere)
	ids := jsondoc.Strings(everywhere)
	storage := w.inAppData("Cursor/User/workspaceStorage")
	for _, entry := range w.ReadDir(storage) {
		about, _ := w.disk.content(under(storage, entry.Name+"/workspace.json"))
		if w.isProjectURI(gjson.GetBytes(about, "folder").Str) {
			here, _ := w.cursorState(under(storage, entry.Name+"/state.vscdb"), cursorOffInProject)
			ids = append(ids, jsondoc.Strings(here)...)
		}
	}
	return ids
}

// isProjectURI reports whether a file: URI, as editors write them, names one of the project's folders.
func (w *Workspace) isProjectURI(uri string) bool {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return false
	}
	path := parsed.Path
	if len(path) > 2 && path[2] == ':' {
		path = path[1:] // A drive letter.
	}
	path = filepath.Clean(filepath.FromSlash(path))
	return slices.ContainsFunc(w.folders, func(folder string) bool {
		return path == folder || path == w.disk.realDir(folder) || w.machine.OS != "linux" && strings.EqualFold(path, folder)
	})
}

// hasCursorID reports whether id is the app's name for server: user-NAME or project-N-FOLDER-NAME.
func (s *Server) hasCursorID(id string) bool {
	own := "user-" + s.Name
	if s.Scope == Project {
		numbered, isProject := strings.CutPrefix(id, "project-")
		if _, id, _ = strings.Cut(numbered, "-"); !isProject {
			return false
		}
		own = filepath.Base(s.source.project) + "-" + s.Name
	}
	return id == own || strings.HasPrefix(id, own+":")
}

// cursorAppRules reads the app's per-tool switches, which are ID|TOOL, and its list of tools that run unasked.
func cursorAppRules(w *Workspace) []ruleFinder {
	path := w.inAppData(cursorGlobalState)
	preferences, ok := w.cursorState(path, cursorPreferences)
	if !ok {
		return []ruleFinder{unknownRule("the Cursor app's tool switches").at(path, 0)}
	}
	var finders []ruleFinder
	for _, text := range jsondoc.Strings(jsondoc.Get(preferences, "mcpDisabledTools")) {
		finders = append(finders, cursorPermission(Toggle, text, strings.ReplaceAll(text, "|", ":")).at(path, 0))
	}
	for _, text := range jsondoc.Strings(jsondoc.Get(preferences, "composerState", "mcpAllowedTools")) {
		finders = append(finders, cursorPermission(Allow, text, text).at(path, 0))
	}
	return finders
}
