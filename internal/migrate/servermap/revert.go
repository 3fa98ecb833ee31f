package servermap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/lists"
)

// Rewind restores each config and its lazy file from their backups,
// as far back as the migrations concern only the set's maps and the selected names.
func (s *Set) Rewind(selects func(name string) bool) {
	var done []*edit.File
	for _, m := range s.All {
		lazy, err := m.lazyFile()
		if err != nil || slices.Contains(done, m.Config) {
			continue
		}
		done = append(done, m.Config)
		m.Config.Rewind(lazy, func(keys []string) bool {
			last := len(keys) - 1
			return selects(keys[last]) && s.byID[idOfMap(m.Config.RealPath, keys[:last])] != nil
		})
	}
}

// Restore unwraps the selected entries and brings them back from the lazy file, where Rewind has not.
func (m *Map) Restore(selects func(name string) bool) error {
	draft := m.set.draft
	lazy, err := m.openLazy()
	if err != nil {
		// The entries that are wrapped in place can be restored all the same.
		draft.Problem(m.Config.Path, 0, err.Error())
	}
	if lazy == nil && !bytes.Contains(m.Config.Text(), []byte("proxy")) {
		return nil
	}
	if err := m.open(); err != nil {
		return err
	}
	for _, name := range lists.AppendNew(nil, m.servers.Keys()...) {
		proxy, err := entry.ProxyIn(m.servers.Get(name))
		wrapped := err != nil || (proxy != nil && !proxy.FromConfig())
		if proxy != nil && proxy.FromProject && selects(name) {
			m.reportFailure(name, m.Remove(name))
		} else if wrapped && selects(name) {
			m.reportFailure(name, m.edit(name).Unwrap())
		}
	}
	if lazy == nil {
		return nil
	}
	hub := m.findHub()
	for _, name := range lists.AppendNew(nil, m.moved().Keys()...) {
		switch {
		case !selects(name):
		case !m.isLeftover(name, hub) || m.Has(name):
			m.reportFailure(name, m.MoveBack(name))
		default:
			// Nothing runs the entry and the config lacks it, so the user has removed the server.
			draft.Note(m.set.workspace.ShortPath(m.lazy.Path) + " stays, with servers that no hub runs: copy those that you want into the config.")
		}
	}
	members, _ := m.hubMembers(hub, HubUpdate{})
	if hub.Name == "" || (len(m.leaving) == 0 && len(members) > 0) {
		return nil
	}
	return m.setHub(hub, members, false, false)
}

func (m *Map) reportFailure(name string, err error) {
	message := fmt.Sprintf("%s is left as it is: %v", name, err)
	if errors.Is(err, entry.ErrNoURLForm) {
		m.set.draft.Note(message + ".")
	} else if err != nil {
		m.set.draft.Problem(m.Config.Path, 0, message)
	}
}

// Restored returns the entries that the finished draft changes in this map. It leaves out a hub, unless isServer says
// that a server has its name.
func (m *Map) Restored(isServer func(ID) bool) []ID {
	var ids []ID
	for _, keys := range m.Config.Touched() {
		id := ID{idOfMap(m.Config.RealPath, m.keys), keys[len(keys)-1]}
		if slices.Equal(keys, m.keysOf(id.Name)) && m.Changed(id.Name) && (isServer(id) || !isHubName(id.Name)) {
			ids = append(ids, id)
		}
	}
	return ids
}
