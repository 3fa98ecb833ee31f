package workspace

import (
	"path/filepath"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// ShortPath writes a path for a sentence: from the project's top folder, or else from ~.
func (w *Workspace) ShortPath(path string) string {
	home := w.Options.Machine.Home
	inProject, isProjects := paths.Below(w.Root, path)
	inHome, isPersonal := paths.Below(home, path)
	switch {
	case path == "":
	case isPersonal && home != "" && (!isProjects || paths.Within(w.Root, home)):
		path = "~/" + filepath.ToSlash(inHome)
	case isProjects:
		path = filepath.ToSlash(inProject)
	}
	return plain.Line(path)
}
