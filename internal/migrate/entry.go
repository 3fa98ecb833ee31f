package migrate

import (
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// An entry is one definition, with every client that reads it.
type entry struct {
	id entryID
	// audited holds the report's rows for it, and readers every client's view, even of one that was not asked about.
	audited []*audit.Server
	readers []*workspace.Server
	// lead is the row whose verdict counts.
	lead *audit.Server

	// now is where it stands, and goal where it is to stand. With no goal it keeps its mode and its options.
	now, goal launch.Mode
	pins      []string
	reason    string
	heldBack  bool
	// adjustable is true when the budget may give it a lighter goal.
	adjustable bool
	// holders are the agents and the forking skills that have it to themselves, if it is to be isolated.
	holders []*workspace.Document
}

func isLazy(mode launch.Mode) bool { return mode == launch.Hub || mode == launch.Isolated }

func isWrapped(mode launch.Mode) bool { return mode.Wrapped() }

// outcome is where the entry stands once the plan is applied.
func (e *entry) outcome() launch.Mode {
	if e.goal == "" {
		return e.now
	}
	return e.goal
}

// An entryID names a definition by the config that it belongs to, even while it is in a lazy file.
type entryID struct{ realPath, keys, name string }

// joinKeys returns a path of keys as one string, to serve as the key of a map.
func joinKeys(keys ...string) string { return strings.Join(keys, "\x00") }

// homeOf returns the config that a server belongs to, and the keys of the server map in it.
func homeOf(server *workspace.Server) (*workspace.File, []string) {
	if server.Via != nil {
		return server.Via.Origin, server.Via.Keys
	}
	return server.File, server.Keys[:max(len(server.Keys)-1, 0)]
}

func idOf(server *workspace.Server) entryID {
	config, keys := homeOf(server)
	return entryID{config.RealPath, joinKeys(keys...), server.Name}
}

// allReaders finds the clients that read each entry, since a shared file must go on working for those left out of the audit.
func allReaders(report *audit.Report) (map[entryID][]*workspace.Server, error) {
	ws := report.Workspace
	if options := ws.Options; len(options.Clients) > 0 && len(options.Configs) == 0 &&
		slices.ContainsFunc(ws.Servers, func(server *workspace.Server) bool { return server.File.Shared }) {
		options.Clients = nil
		var err error
		if ws, err = workspace.Load(options); err != nil {
			return nil, err
		}
	}
	readers := map[entryID][]*workspace.Server{}
	for _, server := range ws.Servers {
		readers[idOf(server)] = append(readers[idOf(server)], server)
	}
	return readers, nil
}

// collect lists the audited entries in the order in which they are written.
func (m *migration) collect(readers map[entryID][]*workspace.Server) {
	rows := map[*workspace.Server]*audit.Server{}
	for _, client := range m.report.Clients {
		for _, row := range client.Servers {
			rows[row.Source] = row
		}
	}
	byID := map[entryID]*entry{}
	for _, server := range m.workspace.Servers {
		row, id := rows[server], idOf(server)
		if row == nil {
			continue
		}
		e := byID[id]
		if e == nil {
			e = &entry{id: id, readers: readers[id], lead: row, now: launch.Mode(row.Mode)}
			byID[id], m.entries = e, append(m.entries, e)
		}
		// A run that was killed can leave a copy in the lazy file. The one in the config is the one that runs.
		if isLazy(e.now) && server.Via == nil {
			e.lead, e.now = row, launch.Mode(row.Mode)
		}
		e.audited = append(e.audited, row)
		m.mapOf(server)
	}
}
