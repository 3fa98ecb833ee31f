package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
)

// A Change is the way in which something differs from a lock.
type Change string

// The changes. A tool is Reworded when its description, schema or hints differ and it has not grown.
// Only a server is Shrunk.
const (
	Added    Change = "added"
	Removed  Change = "removed"
	Grown    Change = "grown"
	Shrunk   Change = "shrunk"
	Reworded Change = "reworded"
)

// A ToolChange is a difference in one tool, or in the server's instructions.
type ToolChange struct {
	// Tool is "" for the instructions.
	Tool   string `json:"tool"`
	Change Change `json:"change"`
	// Before and After are in tokens.
	Before int `json:"before"`
	After  int `json:"after"`
}

// String says what happened, for a sentence about the server.
func (c ToolChange) String() string {
	subject := "instructions"
	if c.Tool != "" {
		subject = fmt.Sprintf("tool %q", plain.Shorten(c.Tool, 128))
	}
	switch c.Change {
	case Added:
		return fmt.Sprintf("%s added (%s)", subject, plain.Count(c.After, "token"))
	case Removed:
		return fmt.Sprintf("%s removed (%s)", subject, plain.Count(c.Before, "token"))
	case Grown:
		return fmt.Sprintf("%s changed and grown from %s to %s tokens", subject, plain.Number(c.Before), plain.Number(c.After))
	}
	return fmt.Sprintf("%s changed in wording (%s to %s tokens)", subject, plain.Number(c.Before), plain.Number(c.After))
}

// A ServerChange is a difference in one server, as one client sees it.
type ServerChange struct {
	Client string `json:"client"`
	Server string `json:"server"`
	Change Change `json:"change"`
	// Before and After are what the server loads.
	Before int `json:"before"`
	After  int `json:"after"`
	// Tools is empty unless both sides were measured.
	Tools []ToolChange `json:"tools"`
}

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
			changes = append(changes, ToolChange{name, Added, 0, now.Tokens})
		case now.Tokens > then.Tokens:
			changes = append(changes, ToolChange{name, Grown, then.Tokens, now.Tokens})
		case now != then:
			changes = append(changes, ToolChange{name, Reworded, then.Tokens, now.Tokens})
		}
	}
	for name, then := range old {
		changes = append(changes, ToolChange{name, Removed, then.Tokens, 0})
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
