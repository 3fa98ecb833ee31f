package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

const revertCommand = "revert"

// Revert plans the undoing of every migration of the servers that the options select. It measures nothing.
//
// A file that is as a migration left it gets back its bytes. In any other, and where there is no backup,
// our part of each entry is taken out and all else stays.
func Revert(options audit.Options) (*Plan, error) {
	ws, err := options.Load(nil)
	if err != nil {
		return nil, err
	}
	r := &reversal{draft: newDraft(revertCommand, ws), options: options, uses: map[*workspace.Server][]workspace.Use{}}
	r.noteUnreadable(options)
	for _, server := range slices.Concat(ws.Servers, ws.Hubs) {
		if options.Selects(server) && server.Scope != workspace.Plugin && server.Scope != workspace.Managed {
			r.mapOf(server)
		}
	}
	r.findOtherProjects()
	for _, f := range slices.Clone(r.files) {
		r.rewindConfig(f)
	}
	// A config that is back to its own bytes no longer has the hub that could not find its lazy file.
	r.plan.Problems = slices.DeleteFunc(r.plan.Problems, func(problem Problem) bool {
		f := r.byPath[paths.Real(problem.File)]
		return f != nil && f.rewound && !bytes.Contains(f.content, []byte(filepath.Base(workspace.LazyPath(f.path))))
	})
	for _, servers := range r.maps {
		if err := r.restore(servers); err != nil {
			r.plan.problem(servers.config.path, 0, err.Error())
		}
	}
	r.settleLazyFiles()
	if err := r.finish(); err != nil {
		return nil, err
	}
	if err := r.restoreDocuments(); err != nil {
		return nil, err
	}
	r.describe()
	return r.plan, r.keepLockTrue()
}

// A reversal is the making of one plan by Revert.
type reversal struct {
	*draft
	options audit.Options
	// uses remembers the answers of usesOf.
	uses map[*workspace.Server][]workspace.Use
}

func (r *reversal) selects(name string) bool {
	return len(r.options.Servers) == 0 || slices.Contains(r.options.Servers, name)
}

// findOtherProjects looks at the local servers that Claude Code keeps for other folders.
// They are reverted only when their file is named.
func (r *reversal) findOtherProjects() {
	client, _ := workspace.ClientByID(workspace.ClaudeCodeID)
	for _, path := range r.workspace.Searched {
		source, _ := r.workspace.ReadFile(path)
		if source == nil || !isClaudeState(path) || r.options.Scope == "project" || !bytes.Contains(source.Source, []byte(`"proxy"`)) {
			continue
		}
		left := 0
		for project, proxies := range projectsWithProxies(source) {
			keys := []string{"projects", project, client.Format.Key}
			if len(r.options.Configs) > 0 {
				r.mapAt(source, keys, client, client.Format, workspace.Local)
			} else if r.mapsByID[entryID{realPath: source.RealPath, keys: joinKeys(keys...)}] == nil {
				left += proxies
			}
		}
		if left > 0 && len(r.options.Servers) == 0 {
			r.plan.note(fmt.Sprintf("Other projects keep %s behind the proxy; `mcpbudget revert --config %s` covers every project.",
				plain.Count(left, "local server"), plain.Word(path)))
		}
	}
}

// rewindConfig steps back through the migrations that left a config as it is, as far as they concern only
// what is to be reverted. Its lazy file steps back with it, or neither does.
func (r *reversal) rewindConfig(config *file) {
	var lazy *file
	var mapKeys [][]string
	for _, servers := range r.maps {
		if servers.config == config {
			mapKeys = append(mapKeys, servers.keys)
			lazy, _ = servers.lazyFile()
		}
	}
	if lazy == nil {
		return
	}
	rewind(config, lazy, func(keys []string) bool {
		return r.selects(keys[len(keys)-1]) && slices.ContainsFunc(mapKeys, func(own []string) bool { return slices.Equal(own, keys[:len(keys)-1]) })
	})
}

// rewind undoes, from their backups, the latest migrations of f whose every entry is selected.
// companion, which may be nil, is a file that must be undone in step with it.
func rewind(f, companion *file, selected func(keys []string) bool) {
	for _, saved := range f.migrations() {
		if saved.After != f.digest() {
			continue
		}
		if slices.ContainsFunc(saved.Entries, func(keys []string) bool { return !selected(keys) }) {
			return
		}
		steps := map[*file][]*backup{f: {saved}}
		if companion != nil {
			steps[companion] = slices.DeleteFunc(slices.Clone(companion.migrations()), func(other *backup) bool { return other.Run != saved.Run })
		}
		if !stepBack(steps) {
			return
		}
	}
}

// stepBack undoes the backups, given newest first, in all the files or in none.
func stepBack(steps map[*file][]*backup) bool {
	contents := map[*file][]byte{}
	for f, backups := range steps {
		if len(backups) == 0 {
			continue
		}
		content, intact := backups[len(backups)-1].content()
		// A lazy file that is gone has no edits to lose.
		gone := f.lazy && f.content == nil
		if !intact || !gone && backups[0].After != f.digest() {
			return false
		}
		contents[f] = content
	}
	for f, content := range contents {
		f.content, f.doc, f.contentDigest, f.rewound = content, nil, "", true
		for _, saved := range steps[f] {
			for _, keys := range saved.Entries {
				f.touch(keys...)
			}
		}
	}
	return true
}

// restore takes out of one map whatever of ours the backups have not.
func (r *reversal) restore(servers *serverMap) error {
	lazy, err := servers.lazyRoot()
	if err != nil {
		// What is wrapped in place does not depend on the lazy file.
		r.plan.problem(servers.config.path, 0, err.Error())
	}
	if lazy == nil && !bytes.Contains(servers.config.content, []byte("proxy")) {
		return nil
	}
	if err := servers.open(); err != nil {
		return err
	}
	for _, name := range appendNew(nil, servers.servers.Keys()...) {
		if proxy, err := proxyIn(servers.servers.Get(name)); r.selects(name) && (err != nil || proxy != nil && !proxy.FromConfig()) {
			r.report(servers, name, servers.edit(name).unwrap())
		}
	}
	if lazy == nil {
		return nil
	}
	hub, proxy := servers.findHub()
	for _, name := range appendNew(nil, servers.moved().Keys()...) {
		// An entry that nothing runs, and that the config lacks, was removed by the user.
		switch {
		case !r.selects(name):
		case !servers.isLeftover(name, hub, proxy) || servers.servers.Get(name) != nil:
			r.report(servers, name, servers.moveBack(name))
		default:
			r.plan.note(r.shortPath(servers.lazy.path) + " stays, with servers that no hub runs: copy those that you want into the config.")
		}
	}
	members, _ := servers.hubMembers(hub, proxy)
	if hub == "" || len(servers.leaving) == 0 && len(members) > 0 {
		return nil
	}
	return servers.setHub(hub, servers.servers.Get(hub, "command").Text(), proxy, members, false)
}

func (r *reversal) report(servers *serverMap, name string, err error) {
	if message := fmt.Sprintf("%s is left as it is: %v", name, err); errors.Is(err, errNoURLForm) {
		r.plan.note(message + ".")
	} else if err != nil {
		r.plan.problem(servers.config.path, 0, message)
	}
}

// describe lists the entries that go back to their clients.
func (r *reversal) describe() {
	known := map[entryID]*workspace.Server{}
	for _, server := range r.workspace.Servers {
		known[idOf(server)] = server
	}
	for _, client := range workspace.Clients() {
		part := &Client{Client: client.ID, Title: client.Title}
		for _, servers := range r.maps {
			if slices.Contains(servers.clients, client) {
				part.Servers = append(part.Servers, restored(servers, known)...)
			}
		}
		if len(part.Servers) > 0 {
			r.plan.Clients = append(r.plan.Clients, part)
		}
	}
	r.plan.Next = r.plan.nextSteps()
}

func restored(servers *serverMap, known map[entryID]*workspace.Server) []*Server {
	var rows []*Server
	for _, keys := range servers.config.entries {
		id := entryID{servers.config.realPath, joinKeys(keys[:len(keys)-1]...), keys[len(keys)-1]}
		source := known[id]
		if id.keys != joinKeys(servers.keys...) || !servers.config.changed[joinKeys(keys...)] || source == nil && isHubName(id.name) {
			continue
		}
		row := &Server{Name: id.name, Scope: string(servers.scope), File: servers.config.path, Action: Restore, Mode: string(launch.Direct)}
		if row.Reason = "no longer behind the proxy"; source != nil && source.Via != nil {
			row.Reason = "back from the lazy file"
		} else if source != nil {
			row.Line = source.Line
		}
		rows = append(rows, row)
	}
	return rows
}
