package documents

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/paths"
)

// The limits on looking for documents.
const (
	// maxFolders is the number of folders that are entered below one folder of agents, skills, commands or rules.
	maxFolders = 5000
	// maxLinks is the length of a chain of imports that clients follow.
	maxLinks = 4
)

// walk calls visit with each file that may be a document of a location. A folder is entered once, so link loops end.
func walk(e *clients.Env, s clients.Location, visit func(path string) (found bool)) {
	if strings.HasSuffix(s.Path, ".md") || s.IsFile {
		visit(s.Path)
		return
	}
	entered := map[string]bool{}
	var enter func(dir string)
	enter = func(dir string) {
		entries := e.ReadDir(dir)
		if len(entries) == 0 || entered[e.RealPath(dir)] || len(entered) >= maxFolders {
			return
		}
		entered[e.RealPath(dir)] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name)
			switch extension := filepath.Ext(entry.Name); {
			case entry.Name == ".git" || entry.Name == "node_modules":
			case entry.IsDir && s.Kind == clients.Skill && visit(filepath.Join(path, clients.SkillFile)):
			case entry.IsDir:
				enter(path)
			case s.Kind != clients.Skill && extension == ".md", s.Kind == clients.Guide && extension == ".mdc":
				visit(path)
			}
		}
	}
	enter(s.Path)
}

// A Set holds the documents that apply in a project. It is safe for concurrent use.
type Set struct {
	// Agents holds agents, skills and commands; Guides holds the files of instructions.
	Agents, Guides []*Document

	servers   []*clients.Server
	namesakes func(name string) []*clients.Server

	indexOnce     sync.Once
	documentIndex *documentIndex
}

// A loader fills a Set.
type loader struct {
	*Set
	env   *clients.Env
	known map[*disk.File]*Document
}

// Load reads the documents. A file that cannot be read is passed over, as the clients pass over it.
// UsesOf may be asked about servers, and namesakes returns every client's servers that go by a name.
func Load(e *clients.Env, servers []*clients.Server, namesakes func(name string) []*clients.Server) *Set {
	set := &Set{servers: servers, namesakes: namesakes}
	l := loader{set, e, map[*disk.File]*Document{}}
	for _, location := range slices.Concat(clients.Locations(e), nestedLocations(e)) {
		walk(e, location, func(path string) bool { return l.load(location, path) != nil })
	}
	// What a document links to comes last, so that a file that is a document in its own right is taken as one.
	linking := slices.Concat(set.Agents, set.Guides)
	for range maxLinks {
		known := len(set.Guides)
		for _, document := range linking {
			for _, path := range linksIn(e, document) {
				linked := clients.Place{Kind: clients.Guide, Foreign: true}
				l.load(clients.Location{Place: linked, Clients: document.Clients, Path: path, Base: document.Base, Scope: document.Scope}, path)
			}
		}
		linking = set.Guides[known:]
	}
	return set
}

func (l loader) load(s clients.Location, path string) *Document {
	personal := s.Scope != clients.Project || clients.IsPersonalGuide(path)
	if personal && l.env.SharedOnly {
		return nil
	}
	file, _ := l.env.ReadFile(path)
	if file == nil {
		return nil
	}
	document := l.known[file]
	if document == nil {
		document = newDocument(s.Kind, file)
		if s.Kind == clients.Agent && !document.Front.Present() && (!s.FrontmatterOptional || strings.EqualFold(document.Name, "readme")) {
			return nil
		}
		document.Scope, document.Base, document.Foreign, document.nested = s.Scope, s.Base, s.Foreign, s.Nested
		l.known[file] = document
		if s.Kind == clients.Guide {
			l.Guides = append(l.Guides, document)
		} else {
			l.Agents = append(l.Agents, document)
		}
	}
	for _, client := range s.Clients {
		if !document.ReadBy(client) {
			document.Clients = append(document.Clients, client)
		}
	}
	file.Shared = file.Shared || !personal
	if s.Scope == clients.User && s.Kind == document.Kind {
		document.Scope = clients.User // Through a link it serves every project.
	}
	// Such a client refuses a file that has mcp:, by whichever path it was edited.
	document.Foreign = document.Foreign || s.RejectsUnknownKeys
	return document
}

// linksIn returns the Markdown files that a guide imports with @, or that a skill points to in its own folder.
func linksIn(e *clients.Env, d *Document) []string {
	if d.Kind != clients.Guide && d.Kind != clients.Skill {
		return nil
	}
	var linked []string
	pieces := strings.Split(d.Front.Source[d.Front.Body:], ".md")
	for _, before := range pieces[:len(pieces)-1] {
		link, imported := strings.CutPrefix(before[strings.LastIndexAny(before, " \t\n`'\"([}")+1:]+".md", "@")
		if rest, inHome := strings.CutPrefix(link, "~/"); inHome && imported {
			linked = append(linked, e.InHome(rest))
			continue
		}
		path := paths.Under(filepath.Dir(d.File.Path), link)
		if (imported && paths.Within(d.Base, path)) || (d.Kind == clients.Skill && paths.Within(filepath.Dir(d.File.Path), path)) {
			linked = append(linked, path)
		}
	}
	return linked
}
