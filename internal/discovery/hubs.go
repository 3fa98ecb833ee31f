package discovery

import (
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
)

// The client no longer sees the name of a server that has moved to a hub, so it cannot let another entry of that name
// take its place. The hub has to: each of its servers keeps the precedence of the config that it came from.

// ShadowMoved shadows each of moved that loses to one of rivals. sources are the client's, highest precedence first.
func ShadowMoved(e *clients.Env, moved, rivals []*clients.Server, sources []clients.Source) {
	rank := func(server *clients.Server) int {
		return slices.IndexFunc(sources, func(source clients.Source) bool {
			if source.Path == "" || !slices.Equal(source.Keys, server.Source.Keys) {
				return false
			}
			return source.Path == server.Source.Path || e.RealPath(lazyfile.Path(source.Path)) == server.File.RealPath
		})
	}
	byName := map[string][]*clients.Server{}
	for _, rival := range rivals {
		if !rival.Yields && !rival.IsHub() && !rival.IsOverride() {
			byName[rival.RuleName] = append(byName[rival.RuleName], rival)
		}
	}
	for _, server := range moved {
		for _, rival := range byName[server.RuleName] {
			if rival == server || server.State == clients.Shadowed || !lazyfile.Is(server.Source.Path) {
				continue
			}
			own, theirs := rank(server), rank(rival)
			addedAgain := theirs == own && rival.Via == nil
			if theirs >= 0 && (theirs < own || addedAgain) {
				server.ShadowBy(rival)
			}
		}
	}
}

// inHubs returns those of servers that a hub serves.
func inHubs(servers []*clients.Server) []*clients.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(server *clients.Server) bool { return server.Via == nil || server.Via.Mode != launch.Hub })
}

// Two hubs can come to share a name without anyone choosing so, as when a teammate commits one to a project and the
// user has a personal one. The client then starts only the first. That one serves the other's servers too.

// ServesToo reports whether hub, which takes the place of other, serves other's servers. It serves a project's
// only where approval goes by name and so covers both.
func ServesToo(hub, other *clients.Server) bool {
	return servesLazyFile(hub) && servesLazyFile(other) && hub.RuleName == other.RuleName &&
		(other.Scope != clients.Project || other.Client.Approves != nil)
}

func servesLazyFile(s *clients.Server) bool {
	return s.State == clients.Active && s.IsHub() && s.Proxy.IsHub() && lazyfile.Is(s.Proxy.Config)
}

// shadowWithinHubs lets the first server of each name in a hub shadow those of the hubs that it serves too.
func shadowWithinHubs(servers []*clients.Server) {
	first := map[[2]string]*clients.Server{}
	for _, server := range servers {
		if server.Via == nil || server.State == clients.Shadowed {
			continue
		}
		if key := [2]string{server.Via.Name, server.Name}; first[key] == nil {
			first[key] = server
		} else {
			server.ShadowBy(first[key])
		}
	}
}
