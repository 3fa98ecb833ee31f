package workspace

import (
	"slices"

	"mcpbudget/internal/launch"
)

// The client no longer sees the name of a server that has moved to a hub, so it cannot let another entry of that name
// take its place. The hub has to: each of its servers keeps the precedence of the config that it came from.

// shadowMoved shadows each of moved that loses to one of rivals. sources are the client's, highest precedence first.
func (w *Workspace) shadowMoved(moved, rivals []*Server, sources []source) {
	rank := func(server *Server) int {
		return slices.IndexFunc(sources, func(source source) bool {
			if source = source.completed(server.Client); source.path == "" || !slices.Equal(source.keys, server.source.keys) {
				return false
			}
			return source.path == server.source.path || w.RealPath(LazyPath(source.path)) == server.File.RealPath
		})
	}
	byName := map[string][]*Server{}
	for _, rival := range rivals {
		if !rival.yields && !rival.isHub() {
			byName[rival.RuleName] = append(byName[rival.RuleName], rival)
		}
	}
	for _, server := range moved {
		for _, rival := range byName[server.RuleName] {
			if rival == server || server.State == Shadowed || !isLazyPath(server.source.path) {
				continue
			}
			own, theirs := rank(server), rank(rival)
			addedAgain := theirs == own && rival.Via == nil
			if theirs >= 0 && (theirs < own || addedAgain) {
				server.shadowBy(rival)
			}
		}
	}
}

// inHubs returns those of servers that a hub serves.
func inHubs(servers []*Server) []*Server {
	return slices.DeleteFunc(slices.Clone(servers), func(server *Server) bool { return server.Via == nil || server.Via.Mode != launch.Hub })
}

// rivalsOf returns what else client has under the names of a running hub's servers. hub is its entry, or nil.
func (w *Workspace) rivalsOf(client *Client, hub *Server, servers []*Server) []*Server {
	var rivals []*Server
	for _, entry := range w.serversOf(client) {
		switch {
		case entry == hub:
		case entry.isHub():
			rivals = append(rivals, w.hubServers(entry)...)
		case slices.ContainsFunc(servers, func(server *Server) bool { return server.RuleName == entry.RuleName }):
			entry.yields = entry.source.ignored != ""
			rivals = append(rivals, entry)
		}
	}
	for _, rival := range rivals {
		if client.switches != nil {
			client.switches(w, rival)
		}
	}
	return rivals
}
