// Package servermap edits a config's map of servers together with its lazy file: the file beside the config that
// holds the entries which only a hub or an agent runs. It moves entries between the two, and keeps the hub's entry right.
package servermap

import (
	"errors"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

// An ID names an entry by the config and the map that it belongs to, even while it is in the lazy file.
type ID struct {
	in   mapID
	Name string
}

type mapID struct{ realPath, keys string }

func idOfMap(realPath string, keys []string) mapID {
	return mapID{realPath, strings.Join(keys, "\x00")}
}

// IDOf returns the ID of a server's entry.
func IDOf(server *clients.Server) ID {
	config, keys := Home(server)
	return ID{idOfMap(config.RealPath, keys), server.Name}
}

// Home returns the config that a server belongs to, and the keys of its map in that config.
func Home(server *clients.Server) (*disk.File, []string) {
	if at := server.EditedAt; at != nil {
		return at.File, at.Keys
	}
	if server.Via != nil {
		return server.Via.Origin, server.Via.Keys
	}
	return server.File, server.Keys[:max(len(server.Keys)-1, 0)]
}

// A Set holds the maps that one draft edits. Settle has to follow the edits.
type Set struct {
	// All lists the maps in the order in which they were first asked for.
	All []*Map

	draft     *edit.Draft
	workspace *workspace.Workspace
	byID      map[mapID]*Map
}

// NewSet returns a set with no maps.
func NewSet(draft *edit.Draft, ws *workspace.Workspace) *Set {
	return &Set{draft: draft, workspace: ws, byID: map[mapID]*Map{}}
}

// A Map is one map of servers in one config, with its part of the lazy file.
type Map struct {
	Config *edit.File
	Scope  clients.Scope
	// Clients are those that read the map.
	Clients []*clients.Client

	set    *Set
	keys   []string
	format *clients.Format
	// project is the folder of the project that the config belongs to, or "".
	project string
	// servers is set by open, and lazy by lazyFile.
	servers *splice.Node
	lazy    *edit.File
	// order remembers the marker's orderKey, and ordered is true once that has all the config's names.
	order   []string
	ordered bool
	// leaving names the entries that the lazy file loses once the config is written.
	leaving []string
}

// Of returns the map that a server belongs to, adding it to the set.
func (s *Set) Of(server *clients.Server) *Map {
	config, keys := Home(server)
	scope := server.Scope
	if server.EditedAt != nil {
		scope = clients.Local
	}
	m := s.at(config, keys, server.Client, server.Format, scope)
	if server.Launch.Project != "" {
		m.project = server.Launch.Project
	}
	return m
}

func (s *Set) at(source *disk.File, keys []string, client *clients.Client, format *clients.Format, scope clients.Scope) *Map {
	id := idOfMap(source.RealPath, keys)
	m := s.byID[id]
	if m == nil {
		m = &Map{Config: s.configFile(source), Scope: scope, set: s, keys: slices.Clip(keys), format: format}
		s.byID[id] = m
		s.All = append(s.All, m)
	}
	m.Clients = lists.AppendNew(m.Clients, client)
	m.Config.AddNextStep(client.AfterEdit(scope))
	return m
}

func (s *Set) configFile(source *disk.File) *edit.File {
	f := s.draft.File(source)
	if f.Format == nil {
		f.Format = &edit.Format{}
	}
	if disk.IsTOML(f.Path) {
		f.Format.Syntax = splice.TOML
	}
	if clients.WithStateFile(f.Path) != nil {
		f.Format.ClientLock = f.Path + ".lock"
		f.Private = true
	}
	return f
}

var errNoTable = errors.New("its map of servers is not a table")

// open prepares the map for editing. It makes one in a config that has lost its own, for servers to return to.
func (m *Map) open() error {
	if m.servers != nil {
		return nil
	}
	if !m.Config.Exists() {
		m.Config.SetText([]byte("{\n}\n"), edit.Configs)
		m.Config.ModelPath = lazyfile.Path(m.Config.Path)
	}
	doc, err := m.Config.Open()
	if err != nil {
		return err
	}
	doc.DetachComments()
	m.servers = doc.Root.TableAt(m.keys...)
	if m.servers == nil {
		return errNoTable
	}
	return nil
}

// keysOf returns the keys of an entry, which are the same in the config and in the lazy file.
func (m *Map) keysOf(name string) []string { return append(slices.Clip(m.keys), name) }

// Edit returns the config's entry of this name, and records that it may change.
func (m *Map) Edit(name string) (entry.Entry, error) {
	if err := m.open(); err != nil {
		return entry.Entry{}, err
	}
	return m.edit(name), nil
}

// edit is Edit for a map that is open.
func (m *Map) edit(name string) entry.Entry {
	m.Config.Touch(m.keysOf(name)...)
	return m.entry(name, m.servers.Get(name))
}

func (m *Map) entry(name string, node *splice.Node) entry.Entry {
	return entry.Entry{
		Node: entry.LaunchIn(node), Format: m.format, Shared: m.Config.Shared,
		Original: func() *splice.Node { return entry.LaunchIn(m.original(name)) },
	}
}

// Changed reports whether the finished draft changes the config's entry of this name.
func (m *Map) Changed(name string) bool {
	_, changed := m.Config.Changed(m.keysOf(name)...)
	return changed
}

// original returns the entry from the newest backup in which it does not run our proxy, or nil.
func (m *Map) original(name string) *splice.Node {
	for _, saved := range m.Config.Migrations() {
		if was, _ := m.Config.EntryBefore(saved, m.keysOf(name)); isDirect(was) {
			return was
		}
	}
	return nil
}

// HasBackupOf reports whether a backup shows the entry as it was before it first went behind our proxy.
func (m *Map) HasBackupOf(name string) bool {
	for _, saved := range slices.Backward(m.Config.Migrations()) {
		if was, changed := m.Config.EntryBefore(saved, m.keysOf(name)); changed {
			return isDirect(was)
		}
	}
	return false
}

// LostMigration reports whether another program has put a personal entry back to what it was before our last write
// of its file, a migration. A project's file is left out, since it changes with every checkout. The draft is finished.
func (m *Map) LostMigration(name string) bool {
	if m.Config.Shared || len(m.Config.Migrations()) == 0 {
		return false
	}
	replaced, _ := m.Config.EntryBefore(m.Config.Migrations()[0], m.keysOf(name))
	read, _ := m.Config.Changed(m.keysOf(name)...)
	return isDirect(replaced) && splice.Equal(replaced, read) && m.set.draft.History(m.Config.RealPath)[0].Command == edit.Migrate
}

// isDirect reports whether there is an entry, and it does not run our proxy.
func isDirect(node *splice.Node) bool {
	proxy, err := entry.ProxyIn(node)
	return node != nil && proxy == nil && err == nil
}
