package workspace

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// The keys in the Cursor app's databases that are read. None of them is documented.
const (
	cursorOffEverywhere = "cursor/disabledGlobalMcpServers"
	cursorOffInProject  = "cursor/disabledMcpServers"
	// cursorPreferences is a JSON object, of which only mcpDisabledTools and composerState.mcpAllowedTools are used.
	cursorPreferences = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"

	cursorGlobalState = "Cursor/User/globalStorage/state.vscdb"
)

func (w *Workspace) cursorState(path, key string) (value gjson.Result, ok bool) {
	return w.editorState(ownClient(CursorID), path, key)
}

// cursorDisabledIDs returns the ids of the servers that are switched off in the app, everywhere or in this project.
func (w *Workspace) cursorDisabledIDs() []string {
	everywhere, _ := w.cursorState(w.inAppData(cursorGlobalState), cursorOffEverywhere)
	ids := jsondoc.Strings(everywhere)
	for _, database := range w.projectDatabases(w.inAppData("Cursor/User")) {
		here, _ := w.cursorState(database, cursorOffInProject)
		ids = append(ids, jsondoc.Strings(here)...)
	}
	return ids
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
