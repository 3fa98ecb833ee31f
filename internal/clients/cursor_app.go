package clients

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/policy"
)

// The keys in the Cursor app's databases that are read. None of them is documented.
const (
	cursorOffEverywhere = "cursor/disabledGlobalMcpServers"
	cursorOffInProject  = "cursor/disabledMcpServers"
	// cursorPreferences is a JSON object, of which only mcpDisabledTools and composerState.mcpAllowedTools are used.
	cursorPreferences = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"

	cursorGlobalState = "Cursor/User/globalStorage/state.vscdb"
)

func cursorState(e *Env, path, key string) (value gjson.Result, ok bool) {
	return editorState(e, cursorID, "Cursor", path, key)
}

// cursorDisabledIDs returns the ids of the servers that are switched off in the app, everywhere or in this project.
func cursorDisabledIDs(e *Env) []string {
	everywhere, _ := cursorState(e, e.InAppData(cursorGlobalState), cursorOffEverywhere)
	ids := jsondoc.Strings(everywhere)
	for _, database := range projectDatabases(e, e.InAppData("Cursor/User")) {
		here, _ := cursorState(e, database, cursorOffInProject)
		ids = append(ids, jsondoc.Strings(here)...)
	}
	return ids
}

// hasCursorID reports whether id is the app's name for server: user-NAME or project-N-FOLDER-NAME.
func (s *Server) hasCursorID(id string) bool {
	own := "user-" + s.Name
	if s.Scope == Project {
		numbered, isProject := strings.CutPrefix(id, "project-")
		_, id, _ = strings.Cut(numbered, "-")
		if !isProject {
			return false
		}
		own = filepath.Base(s.Source.Project) + "-" + s.Name
	}
	return id == own || strings.HasPrefix(id, own+":")
}

// cursorAppRules reads the app's per-tool switches, which are ID|TOOL, and its list of tools that run unasked.
func cursorAppRules(e *Env) []policy.Finder {
	path := e.InAppData(cursorGlobalState)
	preferences, ok := cursorState(e, path, cursorPreferences)
	if !ok {
		return []policy.Finder{policy.Unreadable("the Cursor app's tool switches").At(path, 0)}
	}
	var finders []policy.Finder
	for _, text := range jsondoc.Strings(jsondoc.Get(preferences, "mcpDisabledTools")) {
		finders = append(finders, cursorPermission(policy.Toggle, text, strings.ReplaceAll(text, "|", ":")).At(path, 0))
	}
	for _, text := range jsondoc.Strings(jsondoc.Get(preferences, "composerState", "mcpAllowedTools")) {
		finders = append(finders, cursorPermission(policy.Allow, text, text).At(path, 0))
	}
	return finders
}
