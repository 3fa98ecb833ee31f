package servermap

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/splice"
)

// A Hub is the entry of a config that serves the config's lazy file. Its Name is "" if the config has none.
type Hub struct {
	Name, Command string
	proxy         launch.Proxy
}

// A HubUpdate is what a migration asks of a map's hub.
type HubUpdate struct {
	// Name and Command are those that the hub is to have. Mode is "" to keep the one that it has.
	Name, Command string
	Mode          launch.Mode
	// MaxResult is nil to keep the limit on results that it has.
	MaxResult *int
	// Joining names the entries that have just moved out for the hub.
	Joining []string
	// Reviewed is true when the user has asked for hubs, which accepts all that the lazy file holds now.
	// Otherwise the hub serves no entry that it did not serve before.
	Reviewed bool
}

func isHubName(name string) bool {
	return name == launch.Program || strings.HasPrefix(name, launch.Program+"-")
}

// Hub returns the hub that the map has now.
func (m *Map) Hub() (Hub, error) {
	if err := m.openBoth(); err != nil {
		return Hub{}, err
	}
	return m.findHub(), nil
}

func (m *Map) findHub() Hub {
	lazyName := filepath.Base(lazyfile.Path(m.Config.Path))
	for at, name := range m.servers.Keys() {
		proxy, _ := entry.ProxyIn(m.servers.At(at))
		if proxy != nil && proxy.IsHub() && proxy.Config[strings.LastIndexAny(proxy.Config, `/\`)+1:] == lazyName {
			return Hub{name, m.servers.Get(name, "command").Text(), *proxy}
		}
	}
	return Hub{}
}

// Has reports whether the config has an entry of this name. It follows Hub.
func (m *Map) Has(name string) bool { return m.servers.Get(name) != nil }

// serves reports whether the hub's command line admits the lazy file's entry of this name.
func (h Hub) serves(name string) bool {
	return len(h.proxy.Servers) == 0 || slices.Contains(h.proxy.Servers, name)
}

// UpdateHub brings the entry of the hub, as Hub returned it, in line with the lazy file.
func (m *Map) UpdateHub(hub Hub, update HubUpdate) error {
	members, unserved := m.hubMembers(hub, update)
	if update.Reviewed {
		m.markLeftovers(unserved)
	}
	hub.Name, hub.Command, hub.proxy.Mode = update.Name, update.Command, cmp.Or(update.Mode, hub.proxy.Mode)
	hub.proxy.MaxResult.All = *cmp.Or(update.MaxResult, &hub.proxy.MaxResult.All)
	return m.setHub(hub, members, len(unserved) > 0, update.Reviewed)
}

// isLeftover reports whether the lazy file's entry of this name no longer belongs to the config: git may have replaced
// the config and left the lazy file, or the user may have removed the hub. A leftover is kept, and never served.
// An entry that was written into the lazy file by hand is not a leftover.
func (m *Map) isLeftover(name string, hub Hub) bool {
	switch {
	case slices.Contains(m.isolated(), name):
		return false
	case hub.Name == "":
		return true
	}
	return !hub.serves(name) && slices.Contains(m.marker().Get(orderKey).Strings(), name)
}

// hubMembers takes the entries that stay in the lazy file and are not isolated,
// and divides them into those that the hub is to serve and the rest.
func (m *Map) hubMembers(hub Hub, update HubUpdate) (members, unserved []string) {
	isolated := m.isolated()
	for _, name := range lists.AppendNew(nil, m.moved().Keys()...) {
		stays := !m.isLeftover(name, hub) && (update.Reviewed || hub.serves(name))
		switch {
		case slices.Contains(m.leaving, name) || slices.Contains(isolated, name):
		case !m.Has(name) && (stays || slices.Contains(update.Joining, name)):
			members = append(members, name)
		default:
			unserved = append(unserved, name)
		}
	}
	return members, unserved
}

// markLeftovers keeps a later migration from taking these entries for ones that were added by hand.
func (m *Map) markLeftovers(names []string) {
	if len(names) == 0 || m.marker() == nil {
		return
	}
	order := m.marker().Get(orderKey).Strings()
	for _, name := range names {
		if !slices.Contains(order, name) {
			order = append(order, name)
			m.lazy.Touch(m.keysOf(name)...)
		}
		m.set.draft.Note(fmt.Sprintf("%s keeps an old definition of %s, which the hub does not serve: remove it there, or copy it into the config.",
			m.set.workspace.ShortPath(m.lazy.Path), plain.Line(name)))
	}
	m.marker().SetList(orderKey, order)
}

// setHub writes a hub's entry, keeping the options that were added by hand, or removes a hub that has no members.
//
// A project's hub names its servers. Its digest then holds while the lazy file gains or loses others,
// so that the two files need not change at the same moment. A partial hub, which leaves some out, names them too.
func (m *Map) setHub(hub Hub, members []string, partial, reviewed bool) error {
	if len(members) == 0 {
		m.Config.Touch(m.keysOf(hub.Name)...)
		m.servers.Delete(hub.Name)
		return nil
	}
	proxy := hub.proxy
	var listed []string
	if m.Scope == clients.Project || partial || len(proxy.Servers) > 0 {
		listed = members
	}
	fresh, err := m.LazyProxy(hub.Name, listed)
	if err != nil {
		return err
	}
	if reviewed || !slices.Equal(proxy.Servers, listed) {
		proxy.Name, proxy.Config, proxy.Client, proxy.Servers, proxy.Digest = hub.Name, fresh.Config, fresh.Client, listed, fresh.Digest
	}
	var definitions []*splice.Node
	moved := m.moved().Members()
	for _, name := range members {
		definitions = append(definitions, moved[name])
	}
	args := proxy.Args(hub.Command)
	if !m.Has(hub.Name) {
		m.servers.Add(m.servers.Len(), hub.Name, entry.NewHub(m.format, hub.Command, args, definitions))
	}
	written := m.edit(hub.Name)
	written.SetList("args", args)
	if written.Get("command").Text() != hub.Command {
		written.Replace("command", written.String(hub.Command))
	}
	if reviewed {
		written.PassVariables(definitions)
	}
	return nil
}
