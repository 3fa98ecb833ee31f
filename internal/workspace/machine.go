package workspace

import (
	"cmp"
	"path/filepath"
	"strings"

	"mcpbudget/internal/host"
)

// Machine is a temporary alias.
type Machine = host.Machine

// ThisMachine is a temporary alias.
func ThisMachine() (Machine, error) { return host.This() }

// The functions below give "" for a path that is not to be read, and reading "" finds no file.

// under joins a slash-separated path to base.
func under(base, path string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.FromSlash(path))
}

// inHome returns a path in the user's home.
func (w *Workspace) inHome(path string) string {
	return w.personal(under(w.machine.Home, path))
}

// personal marks a path as one that teammates do not share.
func (w *Workspace) personal(path string) string {
	if w.Options.SharedOnly {
		return ""
	}
	return path
}

// movable returns the folder that a variable names, or else the path in the home.
func (w *Workspace) movable(variable, path string) string {
	withheld, _ := w.machine.Lookup(w.machine.Withheld, variable)
	if dir := w.personal(cmp.Or(w.machine.Getenv(variable), withheld)); dir != "" {
		return absolute(w.machine.Dir, dir)
	}
	return w.inHome(path)
}

// inAppData returns a path in the folder where desktop programs keep a user's settings.
func (w *Workspace) inAppData(path string) string {
	switch w.machine.OS {
	case "darwin":
		return under(w.inHome("Library/Application Support"), path)
	case "windows":
		return under(w.movable("APPDATA", "AppData/Roaming"), path)
	}
	return under(w.movable("XDG_CONFIG_HOME", ".config"), path)
}

// inSystem returns the administrator's folder for this system, out of the three given.
func (w *Workspace) inSystem(linux, mac, windows string) string {
	dir := cmp.Or(map[string]string{"darwin": mac, "windows": windows}[w.machine.OS], linux)
	return w.personal(filepath.Join(w.machine.SystemRoot, filepath.FromSlash(dir)))
}

// inFolders returns a path in each of the project's folders, nearest first.
func (w *Workspace) inFolders(path string) []string {
	paths := make([]string, len(w.folders))
	for i, folder := range w.folders {
		paths[i] = under(folder, path)
	}
	return paths
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// userPath resolves a path that a user wrote, which may start with ~/.
func (w *Workspace) userPath(base, path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return under(w.machine.Home, rest)
	}
	return absolute(base, path)
}
