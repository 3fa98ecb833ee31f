package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

// nestedDepth and nestedFolders bound the search for the documents of a project's subfolders.
const nestedDepth, nestedFolders = 3, 300

// A place is a file, or a folder of files, where clients look for one kind of document.
type place struct {
	kind Kind
	// project is the path in a project's folder and user the path in the home. Either may be "".
	project, user string
	// clients holds ids, with spaces between them.
	clients string
	foreign bool
}

func places() []place {
	return []place{
		{kind: Agent, project: ".claude/agents", user: ".claude/agents", clients: "claude-code cursor vscode"},
		{kind: Agent, project: ".cursor/agents", user: ".cursor/agents", clients: "cursor"},
		{kind: Agent, project: ".github/agents", user: ".copilot/agents", clients: "vscode", foreign: true},
		{kind: Agent, project: ".gemini/agents", user: ".gemini/agents", clients: "gemini", foreign: true},
		{kind: Skill, project: ".claude/skills", user: ".claude/skills", clients: "claude-code cursor"},
		{kind: Skill, project: ".cursor/skills", user: ".cursor/skills", clients: "cursor"},
		{kind: Skill, project: ".agents/skills", user: ".agents/skills", clients: "cursor codex gemini"},
		{kind: Skill, project: ".codex/skills", user: ".codex/skills", clients: "cursor codex"},
		{kind: Skill, project: ".gemini/skills", user: ".gemini/skills", clients: "gemini", foreign: true},
		{kind: Command, project: ".claude/commands", user: ".claude/commands", clients: "claude-code"},
		{kind: Command, project: ".cursor/commands", user: ".cursor/commands", clients: "cursor"},
		{kind: Guide, project: "CLAUDE.md", user: ".claude/CLAUDE.md", clients: "claude-code cursor vscode"},
		{kind: Guide, project: ".claude/CLAUDE.md", clients: "claude-code"},
		{kind: Guide, project: "CLAUDE.local.md", clients: "claude-code"},
		{kind: Guide, project: ".claude/rules", user: ".claude/rules", clients: "claude-code"},
		{kind: Guide, project: "AGENTS.md", clients: "claude-code cursor vscode codex windsurf"},
		{kind: Guide, user: ".codex/AGENTS.md", clients: "codex"},
		{kind: Guide, project: "GEMINI.md", user: ".gemini/GEMINI.md", clients: "gemini"},
		{kind: Guide, project: ".github/copilot-instructions.md", clients: "vscode"},
		{kind: Guide, project: ".cursor/rules", user: ".cursor/rules", clients: "cursor"},
		{kind: Guide, project: ".cursorrules", clients: "cursor"},
	}
}

// A site is a place in one folder.
type site struct {
	place
	path, base string
	scope      Scope
	// nested is true when a client reads it only once it works in base.
	nested bool
}

// PersonalPath returns where a path such as .claude/CLAUDE.md is for this user, or "" if nothing personal is read.
func (w *Workspace) PersonalPath(path string) string {
	if rest, found := strings.CutPrefix(path, ".claude/"); found {
		return under(w.claudeDir(), rest)
	}
	if rest, found := strings.CutPrefix(path, ".codex/"); found {
		return under(w.codexDir(), rest)
	}
	return w.inHome(path)
}

// sites lists where the clients look, in their order of precedence.
func (w *Workspace) sites() []site {
	var sites []site
	for _, folder := range w.folders {
		sites = append(sites, projectSites(folder)...)
	}
	for _, place := range places() {
		if path := w.PersonalPath(place.user); place.user != "" && path != "" {
			sites = append(sites, site{place: place, path: path, base: w.machine.Home, scope: User})
		}
	}
	if !w.Options.SharedOnly {
		sites = append(sites, w.outlyingSites()...)
	}
	for _, plugin := range w.claudeFiles().plugins {
		sites = append(sites, w.pluginSites(plugin)...)
	}
	return sites
}

// outlyingSites lists the places outside the project's folders that Claude Code reads too.
func (w *Workspace) outlyingSites() []site {
	var sites []site
	add := func(folder string, scope Scope, wanted func(place) bool) {
		for _, s := range projectSites(folder) {
			if strings.Contains(s.clients, ClaudeCodeID) && wanted(s.place) {
				s.scope, s.clients, s.foreign = scope, ClaudeCodeID, true
				sites = append(sites, s)
			}
		}
	}
	files, checkout := w.claudeFiles(), w.checkout()
	// It takes guides from every folder above, and the rest too where there is no checkout to stop at.
	for folder := range paths.Upward(w.machine.Dir) {
		if !slices.Contains(w.folders, folder) {
			add(folder, Project, func(p place) bool { return p.kind == Guide || checkout == "" && !w.isHome(folder) })
		}
	}
	// A linked worktree borrows from the main checkout each folder that it lacks.
	if checkout != "" && checkout != files.project {
		add(files.project, Project, func(p place) bool { return p.kind != Guide && !w.disk.exists(under(checkout, p.project)) })
	}
	for _, folder := range files.commandLine.addedFolders {
		add(folder, Project, func(p place) bool { return p.kind != Guide })
	}
	add(files.managed, Managed, func(place) bool { return true })
	return sites
}

// pluginSites lists a plugin's usual folders, and the files and folders that its manifest names.
func (w *Workspace) pluginSites(plugin claudePlugin) []site {
	var sites []site
	for _, kind := range []Kind{Agent, Skill, Command} {
		key := string(kind) + "s"
		paths := []string{key}
		for _, named := range w.pluginValues(plugin, key) {
			paths = append(append(paths, named.Str), jsondoc.Strings(named)...)
			for _, member := range jsondoc.Members(named) {
				paths = append(paths, jsondoc.Get(member.Value, "source").Str)
			}
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
		if kind == Skill {
			// A folder of skills may be one itself, and so may the plugin.
			for _, folder := range append(slices.Clone(paths), ".") {
				paths = append(paths, folder+"/"+skillFile)
			}
		}
		for _, path := range paths {
			place := place{kind: kind, clients: ClaudeCodeID, foreign: true}
			sites = append(sites, site{place: place, path: under(plugin.root, path), base: plugin.root, scope: Plugin})
		}
	}
	return sites
}

func projectSites(folder string) []site {
	var sites []site
	for _, place := range places() {
		if place.project != "" {
			sites = append(sites, site{place: place, path: under(folder, place.project), base: folder, scope: Project})
		}
	}
	return sites
}

// nestedSites lists the places in the project's other folders. They apply when a client works there.
func (w *Workspace) nestedSites() []site {
	if len(w.folders) == 0 || w.Options.SharedOnly {
		return nil
	}
	var sites []site
	queue := []string{w.Root}
	for at := 0; at < min(len(queue), nestedFolders); at++ {
		folder := queue[at]
		depth := strings.Count(strings.TrimPrefix(folder, w.Root), string(filepath.Separator))
		entries := w.ReadDir(folder)
		for _, entry := range entries {
			skipped := entry.Name[0] == '.' || entry.Name == "node_modules" || entry.Name == "vendor" || entry.Name == "testdata"
			if entry.IsDir && !skipped && depth < nestedDepth {
				queue = append(queue, filepath.Join(folder, entry.Name))
			}
		}
		for _, site := range projectSites(folder) {
			first, _, _ := strings.Cut(site.project, "/")
			if !slices.Contains(w.folders, folder) && hasName(entries, first) {
				site.foreign, site.nested = true, true
				sites = append(sites, site)
			}
		}
	}
	return sites
}

func hasName(entries []DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, func(entry DirEntry, name string) int { return strings.Compare(entry.Name, name) })
	return found
}
