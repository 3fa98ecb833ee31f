package migrate

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// describe fills in what the plan does to each client's servers.
func (m *migration) describe(after *audit.Report) {
	entries, planned := map[*audit.Server]*entry{}, map[readerID][]*audit.Server{}
	for _, e := range m.entries {
		for _, row := range e.audited {
			entries[row] = e
		}
	}
	totals := map[string]*audit.Figures{}
	for _, client := range after.Clients {
		totals[client.Client] = &client.Figures
		for _, row := range client.Servers {
			planned[readerOf(row.Source)] = append(planned[readerOf(row.Source)], row)
		}
	}
	for _, client := range m.report.Clients {
		if len(client.Servers) == 0 {
			continue
		}
		part := &Client{Client: client.Client, Title: client.Title, Before: &client.Figures, After: totals[client.Client]}
		part.Budget, part.Complete, part.DefersWhole = m.report.Budget, client.Complete, client.DefersWhole
		for _, row := range client.Servers {
			next := successor(row, planned[readerOf(row.Source)])
			part.Servers = append(part.Servers, m.describeServer(entries[row], row, next))
			if row.Status == audit.Measured && row.Source.Proxy == nil && next.Source.Proxy != nil && !row.Source.Launch.Remote() {
				part.Spared.add(row)
			}
		}
		m.plan.Clients = append(m.plan.Clients, part)
	}
	for _, finding := range m.report.Findings {
		if finding.IsUnsupportedConfig() {
			m.plan.note(m.shortPath(finding.File) + ": " + finding.Message)
		}
	}
	if len(m.report.Clients) == 0 && !slices.ContainsFunc(m.report.Findings, audit.Finding.IsUnsupportedConfig) {
		m.plan.note("No MCP server is configured; `mcpbudget audit` says where it looked.")
	}
}

// successor picks the planned row for a server. There are two when a config and its lazy file both have its name.
func successor(row *audit.Server, planned []*audit.Server) *audit.Server {
	return planned[max(0, slices.IndexFunc(planned, func(other *audit.Server) bool { return other.Source.File.RealPath == row.Source.File.RealPath }))]
}

func (m *migration) describeServer(e *entry, before, after *audit.Server) *Server {
	server := newServer(before.Source, Keep, launch.Mode(after.Mode), e.reason)
	if before.Status == audit.Measured {
		server.Before = &before.Figures
	}
	if after.Status == audit.Measured {
		server.After = &after.Figures
	}
	if after.Fallback != "" {
		server.Reason += "; for now it lists outlines: " + after.Fallback
	}
	for _, tool := range after.Tools {
		if tool.Pinned != "" {
			server.Pinned = append(server.Pinned, Pin{tool.Name, tool.Pinned})
		}
	}
	if after.Source.Via != nil && before.Source.Via != nil && !isLazy(e.now) {
		server.Reason = "the config has another server of this name: remove or rename one"
		return server
	}
	if !m.edited(e) {
		return server
	}
	switch {
	case isLazy(e.goal):
		server.Action = Move
	case e.goal == launch.Direct:
		server.Action = Restore
	case isWrapped(e.now):
		server.Action = Update
	default:
		server.Action = Wrap
	}
	if servers := m.mapOf(before.Source); e.now == launch.Direct && servers.wasUndoneByOthers(before.Name) {
		m.plan.note(m.shortPath(servers.config.path) + " has lost an earlier migration. A client that was running may have written its own copy back: quit it before you apply this one.")
	}
	if after.Source.Proxy != nil && after.Source.Via == nil {
		m.noteCommand(m.byPath[e.id.realPath], after.Source.Entry.Command)
	}
	return server
}

func newServer(source *workspace.Server, action Action, mode launch.Mode, reason string) *Server {
	return &Server{
		Name: source.Name, Scope: string(source.Scope), File: source.File.Path, Line: source.Line,
		Action: action, Mode: string(mode), Reason: reason,
	}
}

// noteCommand says what the command written into a project's file asks of teammates.
func (d *draft) noteCommand(f *file, command string) {
	if f.shared && filepath.IsAbs(command) {
		d.plan.note("The project's files name " + command + ", which teammates may not have. With mcpbudget on PATH, migrate writes the bare name.")
	} else if f.shared {
		d.plan.note("The project's files run mcpbudget: teammates need it installed.")
	}
}

// nextSteps says what the clients need for the files that are, or are to be, written.
func (p *Plan) nextSteps() []string {
	steps := []string{}
	for _, change := range p.Changes {
		if change.Written || !p.Applied && p.Refusal == "" {
			steps = appendNew(steps, change.file.next...)
		}
	}
	// "Restart Cursor." goes without saying beside "Restart Cursor, and approve…".
	return slices.DeleteFunc(slices.Clone(steps), func(step string) bool {
		return slices.ContainsFunc(steps, func(other string) bool { return strings.HasPrefix(other, strings.TrimSuffix(step, ".")+",") })
	})
}
