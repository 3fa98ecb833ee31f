package gate

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/selection"
)

// changesFrom compares what the entries cost with a lock. An entry whose cost is unknown is left out.
func (g *gate) changesFrom(lock *lockfile.File) []api.ServerChange {
	changes, index := []api.ServerChange{}, lock.Index()
	for _, e := range g.entries {
		if e.counted == nil {
			continue
		}
		if change, differs := lockfile.Compare(index[e.key], e.counted); differs {
			changes = append(changes, change)
		}
	}
	for _, gone := range g.gone(lock) {
		change, _ := lockfile.Compare(gone, nil)
		changes = append(changes, change)
	}
	slices.SortStableFunc(changes, func(a, b api.ServerChange) int {
		return cmp.Or(strings.Compare(a.Client, b.Client), (b.After-b.Before)-(a.After-a.Before), strings.Compare(a.Server, b.Server))
	})
	return changes
}

// gone returns the servers of a lock, which may be nil, that the files no longer run.
func (g *gate) gone(lock *lockfile.File) []*lockfile.Server {
	if lock == nil || g.unreadable() {
		return nil
	}
	present := map[lockfile.Key]bool{}
	for _, e := range g.entries {
		present[e.key] = true
	}
	return slices.DeleteFunc(slices.Clone(lock.Servers), func(server *lockfile.Server) bool {
		return present[server.Key()] || !g.covers(server)
	})
}

// covers reports whether the options take in a server of a lock.
func (g *gate) covers(server *lockfile.Server) bool {
	return selection.Allows(g.session.Options.Clients, server.Client) && selection.Allows(g.only, server.Name)
}
