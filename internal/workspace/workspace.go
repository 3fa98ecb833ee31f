// Package workspace loads everything that the clients would read in one project: servers, rules, agents and skills.
// It starts nothing and writes nothing.
package workspace

import (
	"cmp"
	"slices"
	"sync"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/host"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/project"
	"mcpbudget/internal/rulebook"
)

// Options say what Load reads. With only Machine set, it reads everything.
type Options struct {
	Machine host.Machine
	// Clients limits the result to these client ids.
	Clients []string
	// Configs are read in place of the clients' own server files. The client is told from Clients, the path or the shape.
	Configs []string
	// SharedOnly reads only the files that a project commits, from its root, and nothing personal:
	// no home, no local settings, no approvals. Its result is the same on every machine.
	SharedOnly bool
	// Package has SharedOnly take the working folder for the root.
	Package bool
	// Overlay stands in for the disk, by path with links resolved. Nil bytes mean that the file is gone.
	Overlay map[string][]byte
	View    View
}

// A Workspace is everything that the clients would read.
type Workspace struct {
	Options Options
	*project.Project
	*documents.Set
	// Servers are in a fixed order: by client, then by precedence, then as written.
	// An entry in a file that two clients read appears once for each, with the same File.
	Servers []*clients.Server
	// Hubs holds the entries that run our proxy on a file of servers. Those servers are in Servers, with Via set.
	Hubs []*clients.Server
	// Overrides holds the entries that `migrate --local` wrote for this project.
	Overrides []*clients.Server
	Problems  []clients.Problem
	// Searched lists every path that was tried for servers, found or not.
	Searched []string

	// env keeps no log, so what is read after Load adds no problem.
	env *clients.Env

	// mu guards env and what follows, which is read on first use.
	mu        sync.Mutex
	book      *rulebook.Book
	found     map[*clients.Client][]*clients.Server
	namesakes map[string][]*clients.Server
}

// Load reads the workspace. A bad file is a Problem; the error is for bad Options.
func Load(options Options) (*Workspace, error) {
	for _, id := range options.Clients {
		if _, err := clients.ByID(id); err != nil {
			return nil, err
		}
	}
	options.Machine.Dir = options.Machine.LaunchDir()
	w := &Workspace{Options: options, found: map[*clients.Client][]*clients.Server{}}
	w.Project = project.Open(options.Machine, disk.New(options.Overlay), clients.ProjectSigns(), options.SharedOnly)
	if options.SharedOnly && options.Package {
		w.RootAtLaunchDir()
	}
	w.env = clients.NewEnv(w.Project, clients.Request{Clients: options.Clients, GivenConfigs: len(options.Configs) > 0})
	if err := w.readServers(); err != nil {
		return nil, err
	}
	w.Set = documents.Load(w.env, w.Servers, w.Namesakes)
	w.book = rulebook.New(w.env, w.serversOf, w.Rules)
	w.shareLimits()
	w.applyView()
	return w, nil
}

// readServers reads the clients and the files that the caller asked about, and keeps their problems.
func (w *Workspace) readServers() error {
	env := w.env.Logging(&clients.Log{})
	var configs []string
	for _, path := range w.Options.Configs {
		configs = append(configs, paths.Absolute(w.Options.Machine.Dir, path))
	}
	given, err := clients.GivenSources(env, configs)
	if err != nil {
		return err
	}
	for _, client := range clients.All() {
		switch {
		case env.GivenConfigs:
			w.read(env, client, given[client])
		case env.Wants(client.ID):
			w.found[client] = w.read(env, client, client.Sources(env))
		}
	}
	w.Problems = slices.DeleteFunc(env.Log.Problems, func(problem clients.Problem) bool { return !env.Wants(problem.Client) })
	w.Problems = append(w.Problems, clients.Unsupported(w.env, configs, w.Searched)...)
	return nil
}

// read adds the servers and hubs in sources to the workspace, and returns them.
func (w *Workspace) read(env *clients.Env, client *clients.Client, sources []clients.Source) []*clients.Server {
	for _, source := range sources {
		if source.Path != "" && !slices.Contains(w.Searched, source.Path) {
			w.Searched = append(w.Searched, source.Path)
		}
	}
	servers := discovery.Servers(env, client, sources)
	for _, server := range servers {
		switch {
		case server.IsHub():
			w.Hubs = append(w.Hubs, server)
		case server.IsOverride():
			w.Overrides = append(w.Overrides, server)
		default:
			w.Servers = append(w.Servers, server)
		}
	}
	if len(servers) > 0 {
		client.Rules(env) // Reading the rule files reports those that are broken.
	}
	return servers
}

// serversOf returns what client finds by itself, whether or not the caller asked about it.
func (w *Workspace) serversOf(client *clients.Client) []*clients.Server {
	if _, done := w.found[client]; !done {
		w.found[client] = discovery.Servers(w.env, client, client.Sources(w.env))
	}
	return w.found[client]
}

// shareLimits holds an entry that several clients read to what all of them can bear, asked about or not.
func (w *Workspace) shareLimits() {
	readers := map[clients.Spot][]*clients.Server{}
	for _, client := range clients.All() {
		for _, server := range w.serversOf(client) {
			if !server.HasNoSay() {
				readers[server.Spot()] = append(readers[server.Spot()], server)
			}
		}
	}
	for _, server := range w.Servers {
		for _, other := range readers[server.Spot()] {
			if other.Client != server.Client {
				server.ShareLimitsOf(other)
			}
			if other.Format.Client != server.Format.Client {
				server.Immovable = cmp.Or(server.Immovable, other.Client.Title+" reads the same file by other rules")
			}
		}
	}
}

// ServerNames returns the name of each of Servers.
func (w *Workspace) ServerNames() []string {
	var names []string
	for _, server := range w.Servers {
		names = append(names, server.Name)
	}
	return names
}

// Incomplete reports whether servers may be missing, because a file could not be read.
func (w *Workspace) Incomplete() bool {
	return slices.ContainsFunc(w.Problems, func(problem clients.Problem) bool { return problem.Fatal })
}
