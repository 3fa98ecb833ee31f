package workspace

import (
	"path/filepath"
	"slices"

	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
)

// rootMarks make a folder a project's root.
var rootMarks = []string{".git", "mcpbudget.lock", ".mcpbudget.json"}

// rootOf returns the nearest folder at or above dir, below the home, that has a root mark.
// Where there is none, or it configures no client, the nearest folder that does is the root.
func (w *Workspace) rootOf(dir string) string {
	var below []string
	marked := ""
	for folder := range paths.Upward(dir) {
		if w.isHome(folder) {
			break
		}
		if w.holdsAny(folder, rootMarks) {
			marked = folder
			break
		}
		below = append(below, folder)
	}
	if len(below) == 0 {
		return dir
	}
	configs := ProjectFiles()
	if marked != "" && (w.holdsAny(marked, rootMarks[1:]) || w.holdsAny(marked, configs)) {
		return marked
	}
	// A client's folder of settings marks a project too, but less surely than a file of servers.
	for _, signs := range [][]string{configs, {".claude", ".cursor"}} {
		if at := slices.IndexFunc(below, func(folder string) bool { return w.holdsAny(folder, signs) }); at >= 0 {
			return below[at]
		}
		if marked != "" {
			return marked
		}
	}
	return dir
}

func (w *Workspace) isHome(dir string) bool {
	home := w.machine.Home
	return home != "" && (dir == home || w.disk.realDir(dir) == w.disk.realDir(filepath.Clean(home)))
}

func (w *Workspace) holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return w.disk.exists(under(dir, name)) })
}

// projectFolders lists dir and its parents up to root, or up to the top of the git checkout if that is higher.
func (w *Workspace) projectFolders(dir, root string) []string {
	var folders []string
	inProject := 0
	for folder := range paths.Upward(dir) {
		if w.isHome(folder) {
			break
		}
		folders = append(folders, folder)
		if w.disk.exists(under(folder, ".git")) {
			return folders
		}
		if folder == root {
			inProject = len(folders)
		}
	}
	return folders[:inProject:inProject]
}

// checkout returns the top of the git checkout around the launch folder, with links resolved, or "".
func (w *Workspace) checkout() string {
	for folder := range paths.Upward(w.disk.realDir(w.machine.Dir)) {
		if w.disk.exists(under(folder, ".git")) {
			return folder
		}
	}
	return ""
}

// InCheckout reports whether the project is in a git checkout.
func (w *Workspace) InCheckout() bool { return len(w.folders) > 0 && w.checkout() != "" }

// mainCheckout is checkout, but for a linked worktree it is the top of the main one.
func (w *Workspace) mainCheckout() string {
	return git.MainCheckout(w.checkout())
}
