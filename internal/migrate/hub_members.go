package migrate

import (
	"fmt"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// A lazy file can hold more than its config's hub should serve: git may have replaced the config and left the lazy
// file, or the user may have removed the hub or added a server again. Such a leftover is kept, and never served.

// isLeftover reports whether the lazy file's entry of this name no longer belongs to the config. hub is the name of the
// config's hub, or "", and current its command line. An entry that was written into the lazy file by hand is no leftover.
func (m *serverMap) isLeftover(name, hub string, current launch.Proxy) bool {
	switch {
	case slices.Contains(m.isolated(), name):
		return false
	case hub == "":
		return true
	}
	return !lists(current, name) && slices.Contains(m.marker().Get(lazyOrder).Strings(), name)
}

// addedAgain reports whether an entry is both in its config and in that config's hub.
func (e *entry) addedAgain() bool {
	return !isLazy(e.now) && slices.ContainsFunc(e.audited, func(row *audit.Server) bool { return inOwnHub(row.Source) })
}

// inOwnHub reports whether a server is served by a hub that migrate wrote, from the lazy file of that hub's config.
func inOwnHub(server *workspace.Server) bool {
	via := server.Via
	return via != nil && via.Mode == launch.Hub && server.Uneditable == "" &&
		server.File.RealPath == paths.Real(workspace.LazyPath(via.Origin.Path))
}

// lists reports whether a hub with this command line serves the lazy file's entry of this name.
func lists(hub launch.Proxy, name string) bool {
	return len(hub.Servers) == 0 || slices.Contains(hub.Servers, name)
}

// hubMembers divides the lazy file's entries that stay there and are not isolated into those that the hub is to serve
// and the rest. Without a request to refresh, the hub gains none.
func (m *serverMap) hubMembers(hub string, current launch.Proxy) (members, unserved []string) {
	request, isolated := m.hub, m.isolated()
	if request == nil {
		request = &hubRequest{}
	}
	for _, name := range appendNew(nil, m.moved().Keys()...) {
		joins := slices.ContainsFunc(request.members, func(e *entry) bool { return e.id.name == name && e.goal == launch.Hub })
		stays := !m.isLeftover(name, hub, current) && (request.refresh || lists(current, name))
		switch {
		case slices.Contains(m.leaving, name) || slices.Contains(isolated, name):
		case m.servers.Get(name) == nil && (joins || stays):
			members = append(members, name)
		default:
			unserved = append(unserved, name)
		}
	}
	return members, unserved
}

// markLeftovers keeps a later migration from taking these entries for ones that were added by hand.
func (m *serverMap) markLeftovers(names []string) {
	if len(names) == 0 || m.marker() == nil {
		return
	}
	order := m.marker().Get(lazyOrder).Strings()
	for _, name := range names {
		if !slices.Contains(order, name) {
			order = append(order, name)
			m.lazy.touch(m.keysOf(name)...)
		}
		m.draft.plan.note(fmt.Sprintf("%s keeps an old definition of %s, which the hub does not serve: remove it there, or copy it into the config.",
			m.draft.shortPath(m.lazy.path), plain.Line(name)))
	}
	setList(m.marker(), lazyOrder, order)
}
