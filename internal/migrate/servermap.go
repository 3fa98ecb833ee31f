package migrate

import (
	"iter"
	"path/filepath"
	"slices"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

// A serverMap is one map of servers in one config, with its part of the lazy file.
type serverMap struct {
	draft  *draft
	config *file
	keys   []string
	format *workspace.Format
	scope  workspace.Scope
	// project is the folder of the project that the config belongs to, or "".
	project string
	clients []*workspace.Client

	// servers is set by open, and lazy by lazyFile.
	servers *splice.Node
	lazy    *file
	// order remembers the marker's lazyOrder, and ordered is true once that has all the config's names.
	order   []string
	ordered bool
	// leaving names the entries that the lazy file loses once the config is written.
	leaving []string
	// hub is what the migration asks of the map's hub, if anything.
	hub *hubRequest
}

// mapOf returns the map that a server belongs to, not yet opened.
func (d *draft) mapOf(server *workspace.Server) *serverMap {
	config, keys := homeOf(server)
	m := d.mapAt(config, keys, server.Client, server.Format, server.Scope)
	if server.Launch.Project != "" {
		m.project = server.Launch.Project
	}
	return m
}

func (d *draft) mapAt(source *workspace.File, keys []string, client *workspace.Client, format *workspace.Format, scope workspace.Scope) *serverMap {
	config, id := d.configFile(source), entryID{realPath: source.RealPath, keys: joinKeys(keys...)}
	m := d.mapsByID[id]
	if m == nil {
		m = &serverMap{draft: d, config: config, keys: slices.Clip(keys), format: format, scope: scope}
		d.mapsByID[id], d.maps = m, append(d.maps, m)
	}
	m.clients = appendNew(m.clients, client)
	config.next = appendNew(config.next, client.AfterEdit(scope))
	return m
}

func (d *draft) configFile(source *workspace.File) *file {
	f := d.file(source)
	if f.config = true; workspace.IsTOML(f.path) {
		f.syntax = splice.TOML
	}
	if isClaudeState(f.path) {
		f.clientLock = f.path + ".lock"
	}
	return f
}

// isClaudeState reports whether path is the file in which Claude Code keeps its state, and each project's local servers.
func isClaudeState(path string) bool {
	return filepath.Base(path) == ".claude.json" || filepath.Base(path) == ".config.json"
}

// open prepares the map for editing. It makes one in a config that has lost its own, for servers to return to.
func (m *serverMap) open() error {
	if m.servers != nil {
		return nil
	}
	if m.config.content == nil && m.config.doc == nil {
		m.config.content, m.config.modelPath = []byte("{\n}\n"), workspace.LazyPath(m.config.path)
	}
	root, err := m.config.open()
	if err == nil {
		m.config.doc.DetachComments()
		m.servers, err = tableAt(root, m.keys)
	}
	return err
}

// keysOf returns the keys of an entry in the config, and in the lazy file.
func (m *serverMap) keysOf(name string) []string { return append(slices.Clip(m.keys), name) }

// original returns the entry as the newest backup that has it without our proxy does, or nil.
// It settles what the wrapped form no longer shows once a client has laid the file out anew.
func (m *serverMap) original(name string) *splice.Node {
	for _, saved := range m.config.migrations() {
		if entry := m.directIn(saved, name); entry != nil {
			return entry
		}
	}
	return nil
}

// hasBackupOf reports whether a backup shows the entry as it was before it first went behind our proxy.
func (m *serverMap) hasBackupOf(name string) bool {
	for _, saved := range slices.Backward(m.config.migrations()) {
		if saved.concerns(m.keysOf(name)) {
			return m.directIn(saved, name) != nil
		}
	}
	return false
}

func (b *backup) concerns(keys []string) bool {
	return slices.ContainsFunc(b.Entries, func(own []string) bool { return slices.Equal(own, keys) })
}

// directIn returns the entry that a backup's write changed, as it was before, if it did not run our proxy then.
func (m *serverMap) directIn(saved *backup, name string) *splice.Node {
	if !saved.concerns(m.keysOf(name)) {
		return nil
	}
	entry := saved.root(m.config.syntax).Get(m.keysOf(name)...)
	if proxy, err := proxyIn(entry); proxy != nil || err != nil {
		return nil
	}
	return entry
}

// wasUndoneByOthers reports whether a personal entry is back to what our last write of its file, a migration, replaced.
// A project's file is left out, since it changes with every checkout.
func (m *serverMap) wasUndoneByOthers(name string) bool {
	if m.config.shared || len(m.config.migrations()) == 0 {
		return false
	}
	replaced := m.directIn(m.config.migrations()[0], name)
	return replaced != nil && splice.Equal(replaced, m.config.read.Get(m.keysOf(name)...)) && historyOf(m.config.realPath)[0].Command == migrateCommand
}

// projectsWithProxies yields each project of Claude Code's state whose local servers run our proxy, with their number.
func projectsWithProxies(state *workspace.File) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		if state.JSON == nil {
			return
		}
		for _, project := range jsondoc.Members(jsondoc.Get(state.JSON.Root, "projects")) {
			count := 0
			for _, entry := range jsondoc.Members(jsondoc.Get(project.Value, "mcpServers")) {
				if launch.Runs(jsondoc.Get(entry.Value, "command").Str, jsondoc.Strings(jsondoc.Get(entry.Value, "args"))) {
					count++
				}
			}
			if count > 0 && !yield(project.Key.Str, count) {
				return
			}
		}
	}
}
