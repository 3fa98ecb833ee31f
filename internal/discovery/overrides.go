package discovery

import (
	"slices"

	"mcpbudget/internal/clients"
)

// overridden returns the server that an override of this name starts: the one of a client's servers that would run
// without it. It returns nil if there is none. Precedence has been settled among servers.
func overridden(servers []*clients.Server, name string) *clients.Server {
	at := slices.IndexFunc(servers, func(server *clients.Server) bool {
		runs := server.State == clients.Active || server.State == clients.Broken
		return runs && server.RuleName == name && server.Via == nil && !server.IsOverride()
	})
	if at < 0 {
		return nil
	}
	return servers[at]
}

// ApplyOverride joins an override to the one of servers that it starts. If there is none, it turns the override off.
func ApplyOverride(e *clients.Env, override *clients.Server, servers []*clients.Server) (joined bool) {
	own := slices.DeleteFunc(slices.Clone(servers), func(server *clients.Server) bool { return server.Client != override.Client })
	server := overridden(own, override.RuleName)
	if server == nil || override.State != clients.Active {
		override.TurnOff("it follows the project's entry of this name, and none runs here")
		return false
	}
	server.OverrideWith(e, override)
	return true
}

// OverriddenByProxy returns the server that a running override starts, or nil. It reads only the entries of its own name.
func OverriddenByProxy(e *clients.Env, client *clients.Client, name string) *clients.Server {
	_, sources := client.OverrideSource(e)
	entries, _ := Entries(e, client, sources, func(e *clients.Env, server *clients.Server, environ []string) {
		if server.RuleName == name {
			clients.Examine(e, server, client.OwnEnviron(environ))
		}
	})
	entries = slices.DeleteFunc(entries, func(server *clients.Server) bool { return server.RuleName != name })
	settlePrecedence(entries)
	return overridden(entries, name)
}
