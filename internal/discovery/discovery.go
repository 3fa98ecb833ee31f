// Package discovery reads a client's sources into servers, looks behind hubs and into lazy files, and settles precedence.
package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
)

// Entries returns the entries in sources, highest precedence first, and the isolated servers that have moved out of them.
// It calls interpret on each, and settles no precedence.
func Entries(e *clients.Env, client *clients.Client, sources []clients.Source, interpret clients.Interpreter) (entries, isolated []*clients.Server) {
	seen := map[clients.Spot]bool{}
	for _, source := range sources {
		if source.Path == "" {
			continue
		}
		file := e.Config(client, source.Path)
		if file != nil {
			spot := clients.Spot{File: file, Keys: disk.KeyPath(source.Keys)}
			if seen[spot] {
				continue
			}
			seen[spot] = true
			entries = append(entries, client.Entries(e, source, file)...)
		}
		isolated = append(isolated, isolatedServers(e, client, source, file, interpret)...)
	}
	if client.Merge != nil {
		client.Merge(entries)
	}
	for _, server := range entries {
		interpret(e, server, e.Machine.Environ)
	}
	return entries, isolated
}

// Servers returns what client would make of sources: its entries, each hub followed by the servers behind it,
// with every switch applied and precedence settled.
func Servers(e *clients.Env, client *clients.Client, sources []clients.Source) []*clients.Server {
	if len(sources) == 0 {
		return nil
	}
	entries, isolated := Entries(e, client, sources, clients.Examine)
	settlePrecedence(entries)
	var servers []*clients.Server
	for _, server := range entries {
		servers = append(servers, server)
		if server.IsHub() {
			servers = append(servers, examineHub(e, server)...)
		}
	}
	shadowWithinHubs(servers)
	ShadowMoved(e, inHubs(servers), slices.Concat(servers, isolated), sources)
	if client.Review != nil {
		client.Review(e, servers)
	}
	return append(servers, isolated...)
}

// examineHub returns the servers behind a hub's entry, each held to what holds for that entry.
func examineHub(e *clients.Env, hub *clients.Server) []*clients.Server {
	if hub.State == clients.Off || hub.State == clients.Shadowed {
		e = e.Logging(nil) // The faults of a hub that the client does not start take nothing from a total.
	}
	servers := HubServers(e, hub, clients.Examine)
	for _, server := range servers {
		server.Uneditable = cmp.Or(server.Uneditable, hub.Uneditable)
		if missing := MissingApproval(e, hub.RuleName, server); missing != "" {
			server.TurnOff(missing)
		}
		if hub.State != clients.Active && server.State != clients.Off {
			server.State, server.Reason = hub.State, fmt.Sprintf("its hub %q does not start: %s", hub.Name, hub.Reason)
		}
	}
	return servers
}

// settlePrecedence lets the first entry of each name shadow the rest. An override starts the winner, and takes no part.
func settlePrecedence(servers []*clients.Server) {
	first, winners := map[string]*clients.Server{}, map[string]*clients.Server{}
	for _, server := range servers {
		if server.IsOverride() {
			continue
		}
		if other := first[server.RuleName]; other == nil {
			first[server.RuleName] = server
		} else {
			other.Immovable = cmp.Or(other.Immovable, "it shadows an entry of the same name")
			server.Immovable = cmp.Or(server.Immovable, "another entry of the same name comes before it")
		}
		if winner := winners[server.RuleName]; winner == nil && !server.Yields {
			winners[server.RuleName] = server
		} else if winner != nil && !ServesToo(winner, server) {
			server.ShadowBy(winner)
		}
	}
}
