package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/paths"
)

// The limits on looking for documents.
const (
	// maxFolders is the number of folders that are entered below one folder of agents, skills, commands or rules.
	maxFolders = 5000
	// maxLinks is the length of a chain of imports, as in Claude Code.
	maxLinks = 4
)

// skillFile makes its folder a skill.
const skillFile = "SKILL.md"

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
			case entry.IsDir && s.kind == Skill && visit(filepath.Join(path, skillFile)):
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
				loader.load(site{place: linked, path: path, base: document.Base, scope: document.Scope}, path)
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
		document.Scope, document.Base, document.Foreign, document.nested = s.scope, s.base, s.foreign, s.nested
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
	document.Foreign = document.Foreign || s.kind == Agent && s.clients == GeminiID
	return document
}

// linksIn returns the Markdown files that a guide imports with @, or that a skill points to in its own folder.
func (w *Workspace) linksIn(d *Document) []string {
	if d.Kind != Guide && d.Kind != Skill {
		return nil
	}
	var linked []string
	pieces := strings.Split(d.Front.Source[d.Front.Body:], ".md")
	for _, before := range pieces[:len(pieces)-1] {
		link, imported := strings.CutPrefix(before[strings.LastIndexAny(before, " \t\n`'\"([}")+1:]+".md", "@")
		if rest, inHome := strings.CutPrefix(link, "~/"); inHome && imported {
			linked = append(linked, w.inHome(rest))
			continue
		}
		path := under(filepath.Dir(d.File.Path), link)
		if imported && paths.Within(d.Base, path) || d.Kind == Skill && paths.Within(filepath.Dir(d.File.Path), path) {
			linked = append(linked, path)
		}
	}
	return linked
}
