package locate

import (
	"cmp"
	"fmt"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
)

// serveFile describes the servers in the file that a proxy running in dir is given.
func (s *search) serveFile(proxy launch.Proxy, dir string) (*Serving, error) {
	hub, _ := s.entryOf(proxy)
	client, sources, err := discovery.HubSources(s.env, proxy, hub, dir)
	if err != nil {
		return nil, fmt.Errorf("find the servers to serve: %w; give --config FILE, or one server as -- COMMAND", err)
	}
	hubName := cmp.Or(proxy.Name, launch.Program)
	if hub != nil {
		client, hubName = hub.Client, hub.RuleName
	}
	servers, err := discovery.FileServers(s.env, proxy, client, sources)
	if err != nil {
		return nil, err
	}
	if hub != nil {
		// The client would have started each server where it started the hub, which we know better than its rules.
		for _, server := range servers {
			if server.Own.Cwd == "" && hub.Entry.Cwd == "" && lazyfile.Is(server.File.Path) {
				server.Launch.Dir = dir
			}
		}
		servers = s.withNamesakeHubs(hub, servers)
	}
	if proxy.IsHub() {
		discovery.ShadowMoved(s.env, servers, s.rivalsOf(client, hub, servers), client.Sources(s.env))
	}
	var served []Served
	for _, server := range servers {
		server.ApplySwitches(s.env)
		if (server.State == clients.Off || server.State == clients.Shadowed) && proxy.IsHub() {
			continue
		}
		one := Served{Name: server.Name, Launch: server.Launch, Located: true, Unavailable: server.Reason,
			Include: server.Include, Exclude: server.Exclude, Rules: s.book.Behind(server, hubName, hub != nil || !proxy.IsHub())}
		one.Launch.ClientTimeout = server.ClientTimeout()
		if proxy.IsHub() {
			one.Unavailable = cmp.Or(one.Unavailable, discovery.MissingApproval(s.env, hubName, server))
		}
		if server.Proxy != nil {
			one.keepFiltersOf(*server.Proxy)
		}
		if !proxy.IsHub() && client.Agents != nil {
			one.Exclude = append(one.Exclude, client.Agents.DeniedTools(server.RuleName, one.Rules)...)
		}
		served = append(served, one)
	}
	serving := &Serving{Servers: served}
	if proxy.IsHub() {
		serving.Approval = discovery.FirstApproval(s.env, hubName, servers)
		if hub != nil {
			serving.HubRules, serving.OwnClients = s.book.Around(hub, true), s.book.OwnClients(hub)
		} else {
			serving.HubRules = s.book.OfEveryClient(hubName)
		}
	}
	s.env.Log.Include(s.entriesLog)
	serving.Watched = s.env.Log.Watched()
	return serving, nil
}

// keepFiltersOf holds a server that was unwrapped to the filters of the proxy that its entry runs.
func (s *Served) keepFiltersOf(proxy launch.Proxy) {
	s.Exclude = slices.Concat(s.Exclude, proxy.Exclude)
	if s.Include == nil {
		s.Include = proxy.Include
	} else if proxy.Include != nil {
		// An entry's own filter holds exact names, which can be tested against the globs.
		s.Include = slices.DeleteFunc(slices.Clone(s.Include), func(name string) bool { return !launch.Match(proxy.Include, name) })
	}
}

// rivalsOf returns what else client has under the names of a running hub's servers. hub is its entry, or nil.
func (s *search) rivalsOf(client *clients.Client, hub *clients.Server, servers []*clients.Server) []*clients.Server {
	var rivals []*clients.Server
	for _, entry := range s.entriesOf(client) {
		switch {
		case entry == hub:
		case entry.IsHub():
			rivals = append(rivals, discovery.HubServers(s.env, entry, clients.Interpret)...)
		case slices.ContainsFunc(servers, func(server *clients.Server) bool { return server.RuleName == entry.RuleName }):
			entry.Yields = entry.Source.Ignored != ""
			rivals = append(rivals, entry)
		}
	}
	for _, rival := range rivals {
		rival.ApplySwitches(s.env)
	}
	return rivals
}

// withNamesakeHubs adds the servers of the hubs that a running hub takes the place of.
// One that would not start by itself is left out.
func (s *search) withNamesakeHubs(hub *clients.Server, servers []*clients.Server) []*clients.Server {
	entries := s.entriesOf(hub.Client)
	for _, namesake := range entries[slices.Index(entries, hub)+1:] {
		if discovery.ServesToo(hub, namesake) {
			namesake.ApplySwitches(s.env)
		}
		if !discovery.ServesToo(hub, namesake) {
			continue
		}
		for _, server := range discovery.HubServers(s.env, namesake, clients.Interpret) {
			if !server.Via.Stale && !slices.ContainsFunc(servers, func(other *clients.Server) bool { return other.Name == server.Name }) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}
