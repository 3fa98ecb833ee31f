package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mcpbudget/internal/launch"
)

// serveFile describes the servers in the file that a proxy running in dir is given.
func (w *Workspace) serveFile(proxy launch.Proxy, dir string) (*Serving, error) {
	hub, _ := w.entryOf(proxy)
	client, sources, err := w.hubSources(proxy, hub, dir)
	if err != nil {
		return nil, fmt.Errorf("find the servers to serve: %w; give --config FILE, or one server as -- COMMAND", err)
	}
	hubName := cmp.Or(proxy.Name, launch.Program)
	if hub != nil {
		client, hubName = hub.Client, hub.RuleName
	}
	servers, err := w.fileServers(proxy, client, sources)
	if err != nil {
		return nil, err
	}
	if hub != nil {
		// The client would have started each server where it started the hub, which we know better than its rules.
		for _, server := range servers {
			if server.Own.Cwd == "" && hub.Entry.Cwd == "" && isLazyPath(server.File.Path) {
				server.Launch.Dir = dir
			}
		}
		servers = w.withGuests(hub, servers)
	}
	if proxy.IsHub() {
		w.shadowMoved(servers, w.rivalsOf(client, hub, servers), client.sources(w))
	}
	var served []Served
	for _, server := range servers {
		if client.switches != nil {
			client.switches(w, server)
		}
		if (server.State == Off || server.State == Shadowed) && proxy.IsHub() {
			continue
		}
		one := Served{Name: server.Name, Launch: server.Launch, Located: true, Unavailable: server.Reason,
			Include: server.Include, Exclude: server.Exclude, Rules: w.rulesBehind(server, hubName, hub != nil || !proxy.IsHub())}
		one.Launch.ClientTimeout = server.clientTimeout()
		if proxy.IsHub() {
			note(&one.Unavailable, w.missingApproval(hubName, server))
		}
		if server.Proxy != nil {
			one.keepFiltersOf(*server.Proxy)
		}
		if !proxy.IsHub() && client.ID == ClaudeCodeID {
			one.Exclude = append(one.Exclude, deniedTools(server.RuleName, one.Rules)...)
		}
		served = append(served, one)
	}
	if !proxy.IsHub() {
		return w.serving(served...), nil
	}
	rules, own := w.hubRules(hub, hubName)
	serving := w.serving(served...)
	serving.HubRules, serving.OwnClients, serving.Approval = rules, own, w.firstApproval(hubName, servers)
	return serving, nil
}

// hubRules returns the rules under a hub's own name, and the clients whose own files hold it. hub is its entry, or nil.
func (w *Workspace) hubRules(hub *Server, name string) ([]Rule, []*Client) {
	if hub != nil {
		return w.rulesAround(hub, true), w.ownClientsOf(hub)
	}
	return w.rulesOf(clients, []string{name}), nil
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

// fileServers returns the servers that proxy asks for. Of several maps, the first to have a name defines it.
func (w *Workspace) fileServers(proxy launch.Proxy, client *Client, sources []source) ([]*Server, error) {
	w.mute = false
	defer func() { w.mute = true }()
	path := sources[0].path
	var servers []*Server
	taken := map[string]bool{}
	for _, source := range sources {
		file := w.lazyConfig(client, source)
		if file == nil {
			break
		}
		found, digest := w.behind(client, source, file, proxy.Servers, w.machine.Environ)
		if proxy.Digest != "" && proxy.Digest != digest && len(found) > 0 {
			return nil, fmt.Errorf("%s: its servers have changed since this entry was written; %s", path, staleDigestFix)
		}
		for _, server := range found {
			if !taken[server.Name] {
				taken[server.Name] = true
				servers = append(servers, server)
			}
		}
	}
	var faults []error
	for _, problem := range w.Problems {
		if problem.Fatal {
			return nil, problem
		}
	}
	for _, name := range proxy.Servers {
		if !taken[name] {
			faults = append(faults, fmt.Errorf("%s: there is no server %q; add it, or correct --server", path, name))
		}
	}
	return servers, errors.Join(faults...)
}
