package project

import (
	"cmp"
	"path/filepath"
	"strings"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// The functions below give "" for a path that is not to be read, and reading "" finds no file.

// InHome returns a path in the user's home.
func (p *Project) InHome(path string) string {
	return p.Personal(paths.Under(p.Machine.Home, path))
}

// Personal marks a path as one that teammates do not share.
func (p *Project) Personal(path string) string {
	if p.SharedOnly {
		return ""
	}
	return path
}

// Movable returns the folder that a variable names, or else the path in the home.
func (p *Project) Movable(variable, path string) string {
	withheld, _ := p.Machine.Lookup(p.Machine.Withheld, variable)
	if dir := p.Personal(cmp.Or(p.Machine.Getenv(variable), withheld)); dir != "" {
		return paths.Absolute(p.Machine.Dir, dir)
	}
	return p.InHome(path)
}

// InAppData returns a path in the folder where desktop programs keep a user's settings.
func (p *Project) InAppData(path string) string {
	switch p.Machine.OS {
	case "darwin":
		return paths.Under(p.InHome("Library/Application Support"), path)
	case "windows":
		return paths.Under(p.Movable("APPDATA", "AppData/Roaming"), path)
	}
	return paths.Under(p.Movable("XDG_CONFIG_HOME", ".config"), path)
}

// InSystem returns the administrator's folder for this system, out of the three given.
func (p *Project) InSystem(linux, mac, windows string) string {
	dir := cmp.Or(map[string]string{"darwin": mac, "windows": windows}[p.Machine.OS], linux)
	if p.Machine.SystemRoot != "" {
		dir = strings.Replace(dir, ":", "", 1) // The drive becomes a folder, whose name may hold no colon.
	}
	return p.Personal(filepath.Join(p.Machine.SystemRoot, filepath.FromSlash(dir)))
}

// InFolders returns a path in each of the project's folders, nearest first.
func (p *Project) InFolders(path string) []string {
	found := make([]string, len(p.Folders))
	for i, folder := range p.Folders {
		found[i] = paths.Under(folder, path)
	}
	return found
}

// UserPath resolves a path that a user wrote, which may start with ~/.
func (p *Project) UserPath(base, path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return paths.Under(p.Machine.Home, rest)
	}
	return paths.Absolute(base, path)
}

// ShortPath writes a path for a sentence: from the project's top folder, or else from ~.
func (p *Project) ShortPath(path string) string {
	home := p.Machine.Home
	inProject, isProjects := paths.Below(p.Root, path)
	inHome, isPersonal := paths.Below(home, path)
	switch {
	case path == "":
	case isPersonal && home != "" && (!isProjects || paths.Within(p.Root, home)):
		path = "~/" + filepath.ToSlash(inHome)
	case isProjects:
		path = filepath.ToSlash(inProject)
	}
	return plain.Line(path)
}
