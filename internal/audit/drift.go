package audit

import (
	"cmp"
	"slices"
	"strings"
)

// serverChange compares two records, of which one may be nil. It reports false if they are the same to the model.
func serverChange(before, after *lockedServer) (ServerChange, bool) {
	either := cmp.Or(after, before)
	change := ServerChange{Client: either.Client, Server: either.Name, Change: Reworded, Tools: []ToolChange{}}
	switch {
	case before == nil:
		change.Change, change.After = Added, after.figures().Loaded
		return change, true
	case after == nil:
		change.Change, change.Before = Removed, before.figures().Loaded
		return change, true
	case !before.estimated() && !after.estimated():
		change.Tools = toolChanges(before, after)
	}
	if change.Before, change.After = before.figures().Loaded, after.figures().Loaded; change.After > change.Before {
		change.Change = Grown
	} else if change.After < change.Before {
		change.Change = Shrunk
	}
	return change, change.Before != change.After || len(change.Tools) > 0
}

func toolChanges(before, after *lockedServer) []ToolChange {
	texts := func(server *lockedServer) map[string]lockedTool {
		byName := make(map[string]lockedTool, len(server.Tools)+1)
		for _, tool := range server.Tools {
			tool.Marked = false
			byName[tool.Name] = tool
		}
		if server.Instructions.Digest != "" {
			byName[""] = lockedTool{lockedText: server.Instructions}
		}
		return byName
	}
	changes, old := []ToolChange{}, texts(before)
	for name, now := range texts(after) {
		then, existed := old[name]
		delete(old, name)
		switch {
		case !existed:
			changes = append(changes, ToolChange{Tool: name, Change: Added, After: now.Tokens})
		case now.Tokens > then.Tokens:
			changes = append(changes, ToolChange{Tool: name, Change: Grown, Before: then.Tokens, After: now.Tokens})
		case now != then:
			changes = append(changes, ToolChange{Tool: name, Change: Reworded, Before: then.Tokens, After: now.Tokens})
		}
	}
	for name, then := range old {
		changes = append(changes, ToolChange{Tool: name, Change: Removed, Before: then.Tokens})
	}
	slices.SortFunc(changes, func(a, b ToolChange) int { return strings.Compare(a.Tool, b.Tool) })
	return changes
}

// changesFrom compares what the entries cost with a lock. An entry whose cost is unknown is left out.
func (g *gate) changesFrom(lock *lockFile) []ServerChange {
	changes, index := []ServerChange{}, lock.index()
	for _, e := range g.entries {
		if e.held == nil {
			continue
		}
		if change, differs := serverChange(index[e.key], e.held); differs {
			changes = append(changes, change)
		}
	}
	for _, gone := range g.gone(lock) {
		change, _ := serverChange(gone, nil)
		changes = append(changes, change)
	}
	slices.SortStableFunc(changes, func(a, b ServerChange) int {
		return cmp.Or(strings.Compare(a.Client, b.Client), (b.After-b.Before)-(a.After-a.Before), strings.Compare(a.Server, b.Server))
	})
	return changes
}

// gone returns the servers of a lock, which may be nil, that the files no longer run.
func (g *gate) gone(lock *lockFile) []*lockedServer {
	if lock == nil || g.report.Unreadable {
		return nil
	}
	present := map[lockKey]bool{}
	for _, e := range g.entries {
		present[e.key] = true
	}
	return slices.DeleteFunc(slices.Clone(lock.Servers), func(server *lockedServer) bool {
		return present[server.key()] || !g.covers(server)
	})
}

// covers reports whether the options take in a server of a lock.
func (g *gate) covers(server *lockedServer) bool {
	return allows(g.report.audit.options.Clients, server.Client) && allows(g.only, server.Name)
}
