package migrate

import (
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/price"
	"mcpbudget/internal/workspace"
)

// A candidate is one entry that the migration considers. Several clients may read it.
type candidate struct {
	id servermap.ID
	// in is the map that the entry belongs to.
	in *servermap.Map
	// audited holds the report's rows for the entry, and readers every client's view of it, even that of one left out of the audit.
	audited []*price.Server
	readers []*clients.Server
	// lead is the row whose verdict counts.
	lead *price.Server

	// now is the entry's mode, and goal the one that it is to get. With no goal it keeps its mode and its options.
	now, goal launch.Mode
	pins      []string
	reason    string
	// limited is true when its results are to have a limit.
	limited bool
	// failed is true once this attempt has restricted the entry.
	failed bool
	// adjustable is true when the budget may give it a lighter goal.
	adjustable bool
	// owners are the agents and the forking skills that have it to themselves, if it is to be isolated.
	owners []*documents.Document
}

// inLazyFile reports whether an entry in this mode stands in the lazy file, not in its config.
func inLazyFile(mode launch.Mode) bool { return mode == launch.Hub || mode == launch.Isolated }

// edited reports whether the finished plan changes the entry.
func (c *candidate) edited() bool { return c.in.Changed(c.id.Name) }

// allReaders finds the clients that read each entry, since a shared file must go on working for those left out of the audit.
func allReaders(report *audit.Report) (map[servermap.ID][]*clients.Server, error) {
	ws := report.Workspace
	if options := ws.Options; len(options.Clients) > 0 && len(options.Configs) == 0 &&
		slices.ContainsFunc(ws.Servers, func(server *clients.Server) bool { return server.File.Shared }) {
		options.Clients = nil
		var err error
		ws, err = workspace.Load(options)
		if err != nil {
			return nil, err
		}
	}
	readers := map[servermap.ID][]*clients.Server{}
	for _, server := range ws.Servers {
		if !server.HasNoSay() {
			readers[servermap.IDOf(server)] = append(readers[servermap.IDOf(server)], server)
		}
	}
	return readers, nil
}

// collect lists the audited entries in the order in which they are written.
func (a *attempt) collect() {
	rows := map[*clients.Server]*price.Server{}
	for _, row := range a.report.Rows() {
		rows[row.Source] = row
	}
	for _, server := range a.workspace.Servers {
		row, id := rows[server], servermap.IDOf(server)
		if row == nil || server.HasNoSay() {
			continue
		}
		in := a.maps.Of(server)
		c := a.byID[id]
		if c == nil {
			c = &candidate{id: id, in: in, readers: a.readers[id], lead: row, now: launch.Mode(row.Mode)}
			a.byID[id] = c
			a.candidates = append(a.candidates, c)
		}
		// A run that was killed can leave a copy in the lazy file. The one in the config is the one that runs.
		if inLazyFile(c.now) && server.Via == nil {
			c.lead, c.now = row, launch.Mode(row.Mode)
		}
		c.audited = append(c.audited, row)
		// With --client, a client reads another's file although nothing else shows that it is used.
		if !slices.ContainsFunc(c.readers, func(reader *clients.Server) bool { return reader.Client == server.Client }) {
			c.readers = append(slices.Clip(c.readers), server)
		}
	}
}

// decide sets the entry's goal as if there were no lazy files.
func (a *attempt) decide(c *candidate) {
	if a.isFrozen(c) {
		c.reason = a.restrictions[c.id].reason
		return
	}
	if a.options.Local && inLazyFile(c.now) {
		c.reason = "already in a lazy file"
		return
	}
	for _, row := range c.audited {
		verdict := a.report.Decide(row, a.choice())
		if c.goal == "" && (verdict.Mode != "" || verdict.Adjustable || row == c.lead) {
			c.lead, c.goal, c.reason, c.adjustable = row, verdict.Mode, verdict.Reason, verdict.Adjustable
		}
		c.pins, c.limited = lists.AppendNew(c.pins, verdict.Pin...), c.limited || verdict.Limited
	}
	if lighter, needed := a.forBudget[c.id]; needed {
		c.goal, c.reason = lighter.Mode, lighter.Reason
	}
	for _, reader := range c.readers {
		switch {
		case !c.goal.Wrapped() || (reader.State == clients.Off && reader.Client != c.lead.Source.Client):
		case reader.Uneditable != "" && reader.Via == nil:
			c.goal, c.reason, c.adjustable = "", "in "+reader.Client.Title+", "+reader.Uneditable, false
		case reader.Unhideable != "" && c.goal == launch.ToolSearch:
			c.goal, c.reason = launch.Outline, c.reason+", but in "+reader.Client.Title+", "+reader.Unhideable
		}
	}
}
