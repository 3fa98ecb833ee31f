package clients

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/paths"
)

// A Source is one map of servers in one file.
type Source struct {
	Path string
	// Keys lead to the map. When nil they are the format's Key; when empty, the file is the map.
	Keys   []string
	Scope  Scope
	Format *Format // nil for the client's own
	// Project is the folder of the project that the file belongs to, or "".
	Project string
	// Locked says why the file is not ours to edit.
	Locked string
	// Ignored says why the client does not read the file here.
	Ignored string
	// Sign is set for another client's file, and says what shows that this client is used on it.
	Sign Sign
	// skips, which may be nil, reports whether a key of the map is a setting and not a server's name.
	skips func(file *disk.File, key string) bool
	// plugin and pluginRoot are the name and the folder of the plugin or extension that the file is part of.
	plugin, pluginRoot string
	// rulePrefix goes before an entry's key to make its RuleName.
	rulePrefix string
	// mixed is true for a file that holds other settings too, in which an unexpected key is no mistake.
	mixed bool
	// loose is true for a given file that is in no client's place, so that no client is known to ignore its "disabled".
	loose bool
}

// A Sign shows that a client is in use.
type Sign int

// A SharedSign is one of the project's files, or --client outside the gate. A PersonalSign is in the home, so teammates may not have it:
// what a client reads on such a sign is reported, and has no say in what is written.
const (
	SharedSign Sign = iota + 1
	PersonalSign
)

// signOf returns the sign that the client with this id is in use, or 0. shared holds paths in a project's folder.
func signOf(e *Env, id string, shared []string, personal ...string) Sign {
	inProject := func(path string) bool { return slices.ContainsFunc(e.InFolders(path), e.Exists) }
	switch {
	case (slices.Contains(e.Clients, id) && !e.SharedOnly) || slices.ContainsFunc(shared, inProject):
		return SharedSign
	case slices.ContainsFunc(personal, e.Exists):
		return PersonalSign
	}
	return 0
}

// borrowedSources returns the project's .mcp.json files as a client reads them in this format, if there is a sign of it.
// Nearly every such file is meant for Claude Code alone.
func borrowedSources(e *Env, format *Format, sign func() Sign) []Source {
	sources := slices.DeleteFunc(projectSources(e, claudeProjectFile), func(source Source) bool { return !e.Exists(source.Path) })
	for at := range sources {
		sources[at].Format, sources[at].Sign = format, sign()
	}
	return slices.DeleteFunc(sources, func(source Source) bool { return source.Sign == 0 })
}

// HasNoSay reports whether the server is read on a PersonalSign.
func (s *Server) HasNoSay() bool { return s.Source.Sign == PersonalSign }

const managedByAdministrator = "an administrator manages this file"

// projectSources returns a source for the file at path in each of the project's folders.
func projectSources(e *Env, path string) []Source {
	var sources []Source
	for _, folder := range e.Folders {
		sources = append(sources, Source{Path: paths.Under(folder, path), Scope: Project, Project: folder})
	}
	return sources
}

// completed fills in the defaults of a source of client's.
func (s Source) completed(client *Client) Source {
	s.Format = cmp.Or(s.Format, client.Format)
	if s.Keys == nil {
		s.Keys = []string{s.Format.Key}
	}
	return s
}

// Entries returns the definitions in one source, not yet interpreted.
func (c *Client) Entries(e *Env, source Source, file *disk.File) []*Server {
	file.Shared = file.Shared || (source.Scope == Project && slices.Contains(e.Folders, source.Project))
	members := file.Members(source.Keys...)
	checkShape(e, c, source, file)
	var servers []*Server
	for _, member := range members {
		name := member.Key.Str
		if (len(source.Keys) == 0 && !isDefinition(member.Value)) || (source.skips != nil && source.skips(file, name)) {
			continue
		}
		keys := append(slices.Clone(source.Keys), name)
		servers = append(servers, &Server{
			Client: c, Name: name, RuleName: source.rulePrefix + name, Scope: source.Scope,
			File: file, Keys: keys, Line: file.Line(member.Key, keys...), Format: source.Format,
			Uneditable: source.Locked, Source: source, fields: member.Value,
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
func serverMapKeys(file *disk.File) []string {
	for _, keys := range [][]string{{"mcpServers"}, {"servers"}, {"mcp_servers"}, {"mcp", "servers"}, {"mcpservers"}} {
		if file.Get(keys...).IsObject() {
			return keys
		}
	}
	for _, member := range file.Members() {
		if isDefinition(member.Value) {
			return []string{}
		}
	}
	return nil
}
