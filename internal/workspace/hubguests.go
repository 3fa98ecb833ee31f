package workspace

import "slices"

// Two hubs can come to share a name without anyone choosing so, as when a teammate commits one to a project and the
// user has a personal one. The client then starts only the first. That one, the host, serves its guests' servers too.

// hosts reports whether s, which takes the place of guest, serves guest's servers. A project's hub is a guest
// only in Claude Code, where approval goes by name and so covers both.
func (s *Server) hosts(guest *Server) bool {
	return s.servesLazyFile() && guest.servesLazyFile() && s.RuleName == guest.RuleName &&
		(guest.Scope != Project || guest.Client.ID == ClaudeCodeID)
}

func (s *Server) servesLazyFile() bool {
	return s.State == Active && s.isHub() && s.Proxy.IsHub() && isLazyPath(s.Proxy.Config)
}

// shadowWithinHubs lets the first server of each name in a hub shadow those of its guests.
func shadowWithinHubs(servers []*Server) {
	first := map[[2]string]*Server{}
	for _, server := range servers {
		if server.Via == nil || server.State == Shadowed {
			continue
		}
		if key := [2]string{server.Via.Name, server.Name}; first[key] == nil {
			first[key] = server
		} else {
			server.shadowBy(first[key])
		}
	}
}

// withGuests adds the servers of its guests to those of a running hub. A guest that would not start by itself is left out.
func (w *Workspace) withGuests(host *Server, servers []*Server) []*Server {
	entries := w.serversOf(host.Client)
	for _, guest := range entries[slices.Index(entries, host)+1:] {
		if host.hosts(guest) && guest.Client.switches != nil {
			guest.Client.switches(w, guest)
		}
		if !host.hosts(guest) {
			continue
		}
		for _, server := range w.hubServers(guest) {
			if !server.Via.Stale && !slices.ContainsFunc(servers, func(other *Server) bool { return other.Name == server.Name }) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}
