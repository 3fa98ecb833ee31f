// Package project finds the project around a working folder, and the places in it, the home and the system where files may be.
package project

import (
	"path/filepath"
	"slices"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/git"
	"mcpbudget/internal/host"
	"mcpbudget/internal/paths"
)

// A Project is the folder that a client is launched in, with the folders whose files apply there.
type Project struct {
	*disk.Disk
	// Machine is as the reading sees it: under SharedOnly it stands at Root.
	Machine host.Machine
	// Root is the project's top folder.
	Root string
	// Folders are those whose project files apply: the launch folder and its parents up to Root, never the home.
	Folders []string
	// SharedOnly is true when only the files that a project commits are read, from its root.
	SharedOnly bool

	launchDir string
	signs     Signs
}

// Signs are the paths, with slashes, that show that a client is configured in a folder.
type Signs struct{ Configs, SettingsFolders []string }

// Open finds the project around the machine's working folder.
func Open(machine host.Machine, files *disk.Disk, signs Signs, sharedOnly bool) *Project {
	p := &Project{Disk: files, Machine: machine, SharedOnly: sharedOnly, launchDir: machine.Dir, signs: signs}
	p.Root = p.rootOf(machine.Dir)
	p.Folders = p.projectFolders(machine.Dir, p.Root)
	if sharedOnly {
		p.Machine.Dir, p.Folders = p.Root, nil
		if !p.IsHome(p.Root) || p.holdsAny(p.Root, rootMarks) {
			p.Folders = []string{p.Root}
		}
	}
	return p
}

// RootAtLaunchDir makes the launch folder the root of a project that was opened with sharedOnly.
func (p *Project) RootAtLaunchDir() {
	p.Root, p.Machine.Dir, p.Folders = p.launchDir, p.launchDir, []string{p.launchDir}
}

// rootMarks make a folder a project's root.
var rootMarks = []string{".git", "mcpbudget.lock", ".mcpbudget.json"}

// rootOf returns the nearest folder at or above dir, below the home, that has a root mark.
// Where there is none, or it configures no client, the nearest folder that does is the root.
func (p *Project) rootOf(dir string) string {
	var below []string
	marked := ""
	for folder := range paths.Upward(dir) {
		if p.IsHome(folder) {
			break
		}
		if p.holdsAny(folder, rootMarks) {
			marked = folder
			break
		}
		below = append(below, folder)
	}
	if len(below) == 0 {
		return dir
	}
	configs := p.signs.Configs
	if marked != "" && (p.holdsAny(marked, rootMarks[1:]) || p.holdsAny(marked, configs)) {
		return marked
	}
	// A client's folder of settings marks a project too, but less surely than a file of servers.
	for _, signs := range [][]string{configs, p.signs.SettingsFolders} {
		if at := slices.IndexFunc(below, func(folder string) bool { return p.holdsAny(folder, signs) }); at >= 0 {
			return below[at]
		}
		if marked != "" {
			return marked
		}
	}
	return dir
}

// IsHome reports whether dir is the user's home, by any path.
func (p *Project) IsHome(dir string) bool {
	home := p.Machine.Home
	return home != "" && (dir == home || p.RealDir(dir) == p.RealDir(filepath.Clean(home)))
}

func (p *Project) holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return p.Exists(paths.Under(dir, name)) })
}

// projectFolders lists dir and its parents up to root, or up to the top of the git checkout if that is higher.
func (p *Project) projectFolders(dir, root string) []string {
	var folders []string
	inProject := 0
	for folder := range paths.Upward(dir) {
		if p.IsHome(folder) {
			break
		}
		folders = append(folders, folder)
		if p.Exists(paths.Under(folder, ".git")) {
			return folders
		}
		if folder == root {
			inProject = len(folders)
		}
	}
	return folders[:inProject:inProject]
}

// Checkout returns the top of the git checkout around the launch folder, with links resolved, or "".
func (p *Project) Checkout() string {
	for folder := range paths.Upward(p.RealDir(p.Machine.Dir)) {
		if p.Exists(paths.Under(folder, ".git")) {
			return folder
		}
	}
	return ""
}

// InCheckout reports whether the project is in a git checkout.
func (p *Project) InCheckout() bool { return len(p.Folders) > 0 && p.Checkout() != "" }

// MainCheckout is Checkout, but for a linked worktree it is the top of the main one.
func (p *Project) MainCheckout() string {
	return git.MainCheckout(p.Checkout())
}

// FoldersBelowRoot lists the launch folder and its parents, short of Root.
func (p *Project) FoldersBelowRoot() []string {
	var folders []string
	for folder := range paths.Upward(p.launchDir) {
		if folder == p.Root {
			break
		}
		folders = append(folders, folder)
	}
	return folders
}

// AddFolders makes the files of the project around dir apply too.
func (p *Project) AddFolders(dir string) {
	for _, folder := range p.projectFolders(dir, p.rootOf(dir)) {
		if !slices.Contains(p.Folders, folder) {
			p.Folders = append(p.Folders, folder)
		}
	}
}
