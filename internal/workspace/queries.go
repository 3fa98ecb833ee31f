package workspace

import (
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// The methods in this file read further files as they need them. They are safe for concurrent use.

// RulesFor returns the rules that a proxy for server would find.
func (w *Workspace) RulesFor(server *clients.Server) []policy.Rule {
	if w.book == nil {
		return nil // ForCommand reads no files.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if server.Via != nil {
		return w.book.Behind(server, server.Via.Name, server.Via.Mode == launch.Isolated || w.isFound(server))
	}
	return w.book.Around(server, w.isFound(server))
}

// isFound reports whether server's client finds it by itself, and so whether a proxy would find its entry.
func (w *Workspace) isFound(server *clients.Server) bool {
	return len(w.Options.Configs) == 0 || slices.ContainsFunc(w.serversOf(server.Client), func(found *clients.Server) bool {
		return found.File == server.File && slices.Equal(found.Keys, server.Keys)
	})
}

// MustBeFound reports whether a proxy that runs in server's place and cannot find its entry has missed rules too.
// That is not so for a file in no client's place, whose proxy goes by the rules of every client.
func (w *Workspace) MustBeFound(server *clients.Server) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return server.MisleadsProxy() || w.isFound(server)
}

// RulesForHub returns the rules under the name of a hub's own entry, which concern the names that the hub lists.
func (w *Workspace) RulesForHub(client *clients.Client, name string) []policy.Rule {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.book.ForHub(client, name)
}

// Namesakes returns every client's servers that go by this name in mcp:, whichever clients were asked about.
func (w *Workspace) Namesakes(name string) []*clients.Server {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.namesakes == nil {
		w.namesakes = map[string][]*clients.Server{}
		servers := slices.Clone(w.Servers)
		for _, client := range clients.All() {
			if !w.env.Wants(client.ID) || len(w.Options.Configs) > 0 {
				servers = append(servers, w.serversOf(client)...)
			}
		}
		for _, server := range servers {
			for _, name := range documents.DeclarableNames(server) {
				w.namesakes[name] = append(w.namesakes[name], server)
			}
		}
	}
	return w.namesakes[name]
}

// Behind returns the isolated server that an item runs, or nil if its lazy file has none of that name.
func (w *Workspace) Behind(item documents.Item) *clients.Server {
	path, err := discovery.FindConfig(w.env, item.Proxy.Config, w.Machine.Dir)
	for _, server := range w.Namesakes(item.Proxy.Name) {
		if err == nil && server.Isolated() && server.Name == item.Proxy.Name && server.File.RealPath == w.RealPath(path) {
			return server
		}
	}
	return nil
}

// ProxyLaunch returns the command, with its variables filled in, by which the client starts a wrapped entry or a hub.
func (w *Workspace) ProxyLaunch(server *clients.Server) launch.Spec {
	w.mu.Lock()
	defer w.mu.Unlock()
	return server.ProxyLaunch(w.env)
}

// TrustsAgents reports whether the user has accepted the project in the client that runs its agents' servers.
func (w *Workspace) TrustsAgents() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return clients.WithAgents().Agents.Trusted(w.env)
}

// AgentsFolder returns where a new agent goes: the user's own folder, or else that of the project at base.
func (w *Workspace) AgentsFolder(scope clients.Scope, base string) string {
	place := clients.WithAgents().Agents.Place
	if scope == clients.User {
		return place.UserPath(w.env)
	}
	return paths.Under(base, place.InProject)
}

// Transcripts returns the folder of the sessions that usage is counted in.
func (w *Workspace) Transcripts() string { return clients.WithTranscripts().Transcripts(w.env) }

// GuideFor returns the guide whose usage table lists a server, which need not exist, or "" if there is none.
func (w *Workspace) GuideFor(server *clients.Server) string { return documents.GuideFor(w.env, server) }

// ConfigsBelowRoot lists the files of servers between the launch folder and Root, which SharedOnly does not read.
func (w *Workspace) ConfigsBelowRoot() []string { return clients.ConfigsBelowRoot(w.env) }
