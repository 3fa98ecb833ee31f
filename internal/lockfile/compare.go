package lockfile

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
)

// Compare compares two records, of which one may be nil. It reports false if they are the same to the model.
func Compare(before, after *Server) (api.ServerChange, bool) {
	either := cmp.Or(after, before)
	change := api.ServerChange{Client: either.Client, Server: either.Name, Change: api.Reworded, Tools: []api.ToolChange{}}
	switch {
	case before == nil:
		change.Change, change.After = api.Added, after.Figures().Loaded
		return change, true
	case after == nil:
		change.Change, change.Before = api.Removed, before.Figures().Loaded
		return change, true
	case !before.Estimated() && !after.Estimated():
		change.Tools = CompareTools(before, after)
	}
	change.Before, change.After = before.Figures().Loaded, after.Figures().Loaded
	if change.After > change.Before {
		change.Change = api.Grown
	} else if change.After < change.Before {
		change.Change = api.Shrunk
	}
	return change, change.Before != change.After || len(change.Tools) > 0
}

// CompareTools compares what two measured records tell the model.
func CompareTools(before, after *Server) []api.ToolChange {
	texts := func(server *Server) map[string]Tool {
		byName := make(map[string]Tool, len(server.Tools)+1)
		for _, tool := range server.Tools {
			tool.Marked = false
			byName[tool.Name] = tool
		}
		if server.Instructions.Digest != "" {
			byName[""] = Tool{Text: server.Instructions}
		}
		return byName
	}
	changes, old := []api.ToolChange{}, texts(before)
	for name, now := range texts(after) {
		then, existed := old[name]
		delete(old, name)
		switch {
		case !existed:
			changes = append(changes, api.ToolChange{Tool: name, Change: api.Added, After: now.Tokens})
		case now.Tokens > then.Tokens:
			changes = append(changes, api.ToolChange{Tool: name, Change: api.Grown, Before: then.Tokens, After: now.Tokens})
		case now != then:
			changes = append(changes, api.ToolChange{Tool: name, Change: api.Reworded, Before: then.Tokens, After: now.Tokens})
		}
	}
	for name, then := range old {
		changes = append(changes, api.ToolChange{Tool: name, Change: api.Removed, Before: then.Tokens})
	}
	slices.SortFunc(changes, func(a, b api.ToolChange) int { return strings.Compare(a.Tool, b.Tool) })
	return changes
}
