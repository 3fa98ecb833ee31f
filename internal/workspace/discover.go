package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// A source is one map of servers in one file.
type source struct {
	path string
	// keys lead to the map. When nil they are the format's Key; when empty, the file is the map.
	keys   []string
	scope  Scope
	format *Format // nil for the client's own
	// project is the folder of the project that the file belongs to, or "".
	project string
	// locked says why the file is not ours to edit.
	locked string
	// ignored says why the client does not read the file here.
	ignored string
	// plugin and pluginRoot are the name and the folder of the plugin or extension that the file is part of.
	plugin, pluginRoot string
	// rulePrefix goes before an entry's key to make its RuleName.
	rulePrefix string
	// mixed is true for a file that holds other settings too, in which an unexpected key is no mistake.
	mixed bool
	// loose is true for a given file that is in no client's place, so that no client is known to ignore its "disabled".
	loose bool
}

const managedByAdministrator = "an administrator manages this file"

// projectSources returns a source for the file at path in each of the project's folders.
func (w *Workspace) projectSources(path string) []source {
	var sources []source
	for _, folder := range w.folders {
		sources = append(sources, source{path: under(folder, path), scope: Project, project: folder})
	}
	return sources
}

// completed fills in the defaults of a source of client's.
func (s source) completed(client *Client) source {
	s.format = cmp.Or(s.format, client.Format)
	if s.keys == nil {
		s.keys = []string{s.format.Key}
	}
	return s
}

// serversOf returns what client finds by itself: its servers, its hubs, and the servers behind those.
func (w *Workspace) serversOf(client *Client) []*Server {
	servers, done := w.found[client]
	if !done {
		servers = w.read(client, client.sources(w))
		w.found[client] = servers
	}
	return servers
}

// read returns the servers in sources as client would take them.
func (w *Workspace) read(client *Client, sources []source) []*Server {
	if len(sources) == 0 {
		return nil
	}
	var entries, isolated []*Server
	seen := map[spot]bool{}
	for _, source := range sources {
		source = source.completed(client)
		if source.path == "" {
			continue
		}
		if !w.mute && !slices.Contains(w.Searched, source.path) {
			w.Searched = append(w.Searched, source.path)
		}
		file := w.config(client, source.path)
		if file != nil {
			if seen[spot{file, keyPath(source.keys)}] {
				continue
			}
			seen[spot{file, keyPath(source.keys)}] = true
			entries = append(entries, w.entries(client, source, file)...)
		}
		isolated = append(isolated, w.isolatedServers(client, source, file)...)
	}
	if client.merge != nil {
		client.merge(entries)
	}
	for _, server := range entries {
		if w.focus == nil || w.focus.mayBe(server) {
			w.interpret(server, w.machine.Environ)
		}
	}
	if w.focus != nil {
		return append(entries, isolated...)
	}
	settlePrecedence(entries)
	var servers []*Server
	for _, server := range entries {
		servers = append(servers, server)
		if server.isHub() {
			servers = append(servers, w.hubServers(server)...)
		}
	}
	shadowWithinHubs(servers)
	w.shadowMoved(inHubs(servers), slices.Concat(servers, isolated), sources)
	if client.review != nil {
		client.review(w, servers)
	}
	return append(servers, isolated...)
}

// entries returns the definitions in one source, not yet interpreted.
func (w *Workspace) entries(client *Client, source source, file *File) []*Server {
	file.Shared = file.Shared || source.scope == Project && slices.Contains(w.folders, source.project)
	members := file.members(source.keys...)
	if !w.mute {
		w.checkShape(client, source, file)
	}
	var servers []*Server
	for _, member := range members {
		name := member.Key.Str
		if len(source.keys) == 0 && !isDefinition(member.Value) {
			continue
		}
		keys := append(slices.Clone(source.keys), name)
		servers = append(servers, &Server{
			Client: client, Name: name, RuleName: source.rulePrefix + name, Scope: source.scope,
			File: file, Keys: keys, Line: file.line(member.Key, keys...), Format: source.format,
			Uneditable: source.locked, source: source, fields: member.Value,
		})
	}
	if file.JSON == nil {
		slices.SortStableFunc(servers, func(a, b *Server) int { return a.Line - b.Line })
	}
	return servers
}

// isDefinition reports whether value looks like a server's entry in any format.
func isDefinition(value gjson.Result) bool {
	return value.IsObject() && slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"},
		func(key string) bool { return value.Get(key).Type == gjson.String })
}

// serverMapKeys returns the keys under which file holds a map of servers, whatever its format; nil if there is none.
func serverMapKeys(file *File) []string {
	for _, keys := range [][]string{{"mcpServers"}, {"servers"}, {"mcp_servers"}, {"mcp", "servers"}, {"mcpservers"}} {
		if file.get(keys...).IsObject() {
			return keys
		}
	}
	for _, member := range file.members() {
		if isDefinition(member.Value) {
			return []string{}
		}
	}
	return nil
}

// interpret works out how the client, running with environ, would launch server, and whether it would.
func (w *Workspace) interpret(server *Server, environ []string) {
	entry, fault := server.Format.entry(server.fields)
	server.Entry, server.Own = entry, entry
	server.Include, server.Exclude = literals(entry.Include), literals(entry.Exclude)
	if fault == "" {
		fault = server.unwrap()
	}
	if fault == "" {
		w.resolveLaunch(server, environ)
		w.checkRuleVariables(server)
	} else if !server.partial && server.source.ignored == "" {
		w.invalid(server, fault)
	}
	if server.Proxy != nil && !server.Proxy.FromConfig() {
		server.Include = slices.DeleteFunc(server.Include, server.Proxy.OnlyForMeta)
	}
	if server.source.ignored != "" {
		server.turnOff(server.source.ignored)
		server.yields = true
	}
	for _, key := range server.Format.staysWith {
		if value := server.field(key); value.Exists() && value.Type != gjson.False && (key != "env_vars" || !server.forwardsOnlyNetwork()) {
			note(&server.Immovable, fmt.Sprintf("its %q would no longer apply", key))
		}
	}
	if (server.source.loose || slices.Contains(server.Format.reads, "disabled")) && server.field("disabled").Type == gjson.True {
		server.turnOff(`the entry has "disabled": true`)
	}
	if w.focus != nil {
		return
	}
	w.checkIgnoredKeys(server)
	server.checkRemoteKeys()
	w.checkNetwork(server)
	if server.Client.switches != nil {
		server.Client.switches(w, server)
	}
}

// settlePrecedence lets the first entry of each name shadow the rest.
func settlePrecedence(servers []*Server) {
	first, winners := map[string]*Server{}, map[string]*Server{}
	for _, server := range servers {
		if other := first[server.RuleName]; other == nil {
			first[server.RuleName] = server
		} else {
			note(&other.Immovable, "it shadows an entry of the same name")
			note(&server.Immovable, "another entry of the same name comes before it")
		}
		if winner := winners[server.RuleName]; winner == nil && !server.yields {
			winners[server.RuleName] = server
		} else if winner != nil && !winner.hosts(server) {
			server.shadowBy(winner)
		}
	}
}

func (s *Server) shadowBy(winner *Server) {
	if s.State != Off {
		s.State, s.Reason = Shadowed, fmt.Sprintf("the %s entry %q takes its place", winner.Scope, winner.Name)
	}
}
