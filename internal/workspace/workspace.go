// Package workspace reads the clients' files into servers, rules, agents and skills.
// It starts nothing and writes nothing.
package workspace

import (
	"slices"
	"sync"
)

// Options say what Load reads. With only Machine set, it reads everything.
type Options struct {
	Machine Machine
	// Clients limits the result to these client ids.
	Clients []string
	// Configs are read in place of the clients' own server files. The client is told from Clients, the path or the shape.
	Configs []string
	// SharedOnly reads only the files that a project commits, from its root, and nothing personal:
	// no home, no local settings, no approvals. Its result is the same on every machine.
	SharedOnly bool
	// Overlay stands in for the disk, by path with links resolved. Nil bytes mean that the file is gone.
	Overlay map[string][]byte
}

// A Workspace is everything that the clients would read.
type Workspace struct {
	Options Options
	// Root is the project's top folder.
	Root string
	// Servers are in a fixed order: by client, then by precedence, then as written.
	// An entry in a file that two clients read appears once for each, with the same File.
	Servers []*Server
	// Hubs holds the entries that run our proxy on a file of servers. Those servers are in Servers, with Via set.
	Hubs []*Server
	// Agents holds agents, skills and commands; Guides holds CLAUDE.md, AGENTS.md and Cursor's rules.
	Agents, Guides []*Document
	Problems       []Problem
	// Searched lists every path that was tried for servers, found or not.
	Searched []string

	// machine is Options.Machine as the reading sees it: under SharedOnly it has no home and stands at Root.
	machine Machine
	// folders are those whose project files apply: the launch folder and its parents up to Root, never the home.
	folders []string
	disk    *disk
	// focus is set in a running proxy.
	focus *focus
	// mute is true while files are read that the caller did not ask about, so that their problems are not reported.
	mute     bool
	reported map[Problem]bool

	indexOnce     sync.Once
	documentIndex *documentIndex

	// mu guards what follows, which is read on first use.
	mu      sync.Mutex
	found   map[*Client][]*Server
	names   map[*Client]map[string]bool
	finders map[*Client][]ruleFinder
	unread  map[*Client][]ruleFinder
	claude  *claudeFiles
	cursor  *cursorSwitches
	// vscodeEnabled holds VS Code's switches, by server id.
	vscodeEnabled map[string]bool

	documentRules *documentRules
	namesakes     map[string][]*Server
}

// Load reads the workspace. A bad file is a Problem; the error is for bad Options.
func Load(options Options) (*Workspace, error) {
	for _, id := range options.Clients {
		if _, err := ClientByID(id); err != nil {
			return nil, err
		}
	}
	w := newWorkspace(options)
	given, err := w.givenSources()
	if err != nil {
		return nil, err
	}
	for _, client := range clients {
		switch {
		case len(options.Configs) > 0:
			w.add(client, w.read(client, given[client]))
		case w.wants(client):
			w.add(client, w.serversOf(client))
		}
	}
	w.reportUnsupported()
	w.loadDocuments()
	w.mute = true
	w.shareLimits()
	return w, nil
}

// shareLimits holds an entry that several clients read to what all of them can bear, asked about or not.
func (w *Workspace) shareLimits() {
	readers := map[spot][]*Server{}
	for _, client := range clients {
		for _, server := range w.serversOf(client) {
			readers[server.spot()] = append(readers[server.spot()], server)
		}
	}
	for _, server := range w.Servers {
		for _, other := range readers[server.spot()] {
			if other.Client != server.Client {
				note(&server.Uneditable, other.Uneditable)
				server.needsDirect(other.Unwrappable)
				server.limitCalls(other.CallTimeout)
				note(&server.Unhideable, other.Unhideable)
				note(&server.Immovable, other.Immovable)
			}
			if other.Format.Client != server.Format.Client {
				note(&server.Immovable, other.Client.Title+" reads the same file by other rules")
			}
		}
	}
}

func newWorkspace(options Options) *Workspace {
	options.Machine.Dir = launchDir(options.Machine)
	w := &Workspace{
		Options:  options,
		machine:  options.Machine,
		disk:     newDisk(options.Overlay),
		reported: map[Problem]bool{},
		found:    map[*Client][]*Server{},
		names:    map[*Client]map[string]bool{},
		finders:  map[*Client][]ruleFinder{},
		unread:   map[*Client][]ruleFinder{},
	}
	w.Root = w.rootOf(w.machine.Dir)
	w.folders = w.projectFolders(w.machine.Dir, w.Root)
	if options.SharedOnly {
		w.machine.Dir, w.folders = w.Root, nil
		if !w.isHome(w.Root) || w.holdsAny(w.Root, rootMarks) {
			w.folders = []string{w.Root}
		}
	}
	return w
}

// ServerNames returns the name of each of Servers.
func (w *Workspace) ServerNames() []string {
	var names []string
	for _, server := range w.Servers {
		names = append(names, server.Name)
	}
	return names
}

// wants reports whether the caller asked about client.
func (w *Workspace) wants(client *Client) bool {
	return len(w.Options.Clients) == 0 || slices.Contains(w.Options.Clients, client.ID)
}

func (w *Workspace) add(client *Client, servers []*Server) {
	for _, server := range servers {
		if server.isHub() {
			w.Hubs = append(w.Hubs, server)
		} else {
			w.Servers = append(w.Servers, server)
		}
	}
	if len(servers) > 0 {
		w.findersOf(client) // Reading the rule files reports those that are broken.
	}
}
