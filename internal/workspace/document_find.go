package workspace

import (
	"path/filepath"
	"slices"
	"strings"
)

// The limits on looking for documents.
const (
	// maxFolders is the number of folders that are entered below one folder of agents, skills, commands or rules.
	maxFolders = 5000
	// nestedDepth and nestedFolders bound the search for the documents of a project's subfolders.
	nestedDepth, nestedFolders = 3, 300
	// maxLinks is the length of a chain of imports, as in Claude Code.
	maxLinks = 4
)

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
}

// PersonalPath returns where a path such as .claude/CLAUDE.md is for this user, or "" if nothing personal is read.
func (w *Workspace) PersonalPath(path string) string {
	if rest, found := strings.CutPrefix(path, ".claude/"); found {
		return under(w.claudeDir(), rest)
	}
	if rest, found := strings.CutPrefix(path, ".codex/"); found {
		return under(w.movable("CODEX_HOME", ".codex"), rest)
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
			sites = append(sites, site{place, path, w.machine.Home, User})
		}
	}
	for _, plugin := range w.claudeFiles().plugins {
		for _, kind := range []Kind{Agent, Skill, Command} {
			place := place{kind: kind, clients: claudeCodeID, foreign: true}
			sites = append(sites, site{place, under(plugin.root, string(kind)+"s"), plugin.root, Plugin})
		}
	}
	return sites
}

func projectSites(folder string) []site {
	var sites []site
	for _, place := range places() {
		if place.project != "" {
			sites = append(sites, site{place, under(folder, place.project), folder, Project})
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
				site.foreign = true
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

// walk calls visit with each file that may be a document of a site. A folder is entered once, so link loops end.
func (w *Workspace) walk(s site, visit func(path string) (found bool)) {
	if name := filepath.Base(s.path); strings.HasSuffix(name, ".md") || name == ".cursorrules" {
		visit(s.path)
		return
	}
	entered := map[string]bool{}
	var enter func(dir string)
	enter = func(dir string) {
		entries := w.ReadDir(dir)
		if len(entries) == 0 || entered[w.RealPath(dir)] || len(entered) >= maxFolders {
			return
		}
		entered[w.RealPath(dir)] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name)
			switch extension := filepath.Ext(entry.Name); {
			case entry.Name == ".git" || entry.Name == "node_modules":
			case entry.IsDir && s.kind == Skill && visit(filepath.Join(path, "SKILL.md")):
			case entry.IsDir:
				enter(path)
			case s.kind != Skill && extension == ".md", s.kind == Guide && extension == ".mdc":
				visit(path)
			}
		}
	}
	enter(s.path)
}

// A documentLoader fills a Workspace's Agents and Guides.
type documentLoader struct {
	*Workspace
	known map[*File]*Document
}

// loadDocuments fills Agents and Guides. A file that cannot be read is passed over, as the clients pass over it.
func (w *Workspace) loadDocuments() {
	defer func(mute bool) { w.mute = mute }(w.mute)
	w.mute = true
	loader := documentLoader{w, map[*File]*Document{}}
	for _, site := range slices.Concat(w.sites(), w.nestedSites()) {
		w.walk(site, func(path string) bool { return loader.load(site, path) != nil })
	}
	// What a document links to comes last, so that a file that is a document in its own right is taken as one.
	linking := slices.Concat(w.Agents, w.Guides)
	for range maxLinks {
		known := len(w.Guides)
		for _, document := range linking {
			for _, path := range w.linksIn(document) {
				linked := place{kind: Guide, clients: strings.Join(document.Clients, " "), foreign: true}
				loader.load(site{linked, path, document.Base, document.Scope}, path)
			}
		}
		linking = w.Guides[known:]
	}
}

func (l documentLoader) load(s site, path string) *Document {
	personal := s.scope != Project || filepath.Base(path) == "CLAUDE.local.md"
	if personal && l.Options.SharedOnly {
		return nil
	}
	file, _ := l.ReadFile(path)
	if file == nil {
		return nil
	}
	document := l.known[file]
	if document == nil {
		document = newDocument(s.kind, file)
		if s.kind == Agent && !document.Front.Present() && (s.project != ".cursor/agents" || strings.EqualFold(document.Name, "readme")) {
			return nil
		}
		document.Scope, document.Base, document.Foreign = s.scope, s.base, s.foreign
		document.nested = s.scope == Project && !slices.Contains(l.folders, s.base)
		if l.known[file] = document; s.kind == Guide {
			l.Guides = append(l.Guides, document)
		} else {
			l.Agents = append(l.Agents, document)
		}
	}
	for client := range strings.FieldsSeq(s.clients) {
		if !document.ReadBy(client) {
			document.Clients = append(document.Clients, client)
		}
	}
	file.Shared = file.Shared || !personal
	if s.scope == User && s.kind == document.Kind {
		document.Scope = User // Through a link it serves every project.
	}
	// Gemini refuses an agent that has mcp:, by whichever path the file was edited.
	document.Foreign = document.Foreign || s.kind == Agent && s.clients == "gemini"
	return document
}

// linksIn returns the Markdown files that a guide imports with @, or that a skill points to in its own folder.
func (w *Workspace) linksIn(d *Document) []string {
	if d.Kind != Guide && d.Kind != Skill {
		return nil
	}
	var paths []string
	pieces := strings.Split(d.Front.Source[d.Front.Body:], ".md")
	for _, before := range pieces[:len(pieces)-1] {
		link, imported := strings.CutPrefix(before[strings.LastIndexAny(before, " \t\n`'\"([}")+1:]+".md", "@")
		if rest, inHome := strings.CutPrefix(link, "~/"); inHome && imported {
			paths = append(paths, w.inHome(rest))
			continue
		}
		path := under(filepath.Dir(d.File.Path), link)
		if imported && Within(d.Base, path) || d.Kind == Skill && Within(filepath.Dir(d.File.Path), path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Within reports whether path is folder or lies below it.
func Within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
