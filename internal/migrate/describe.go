package migrate

import (
	"fmt"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/price"
	"mcpbudget/rewrite/plans"
)

// describe fills in what the plan does to each client's servers.
func (a *attempt) describe(after *audit.Report) {
	planned := map[readerID][]*price.Server{}
	totals := map[string]*api.Figures{}
	for _, client := range after.Clients {
		totals[client.Client] = &client.Figures
		for _, row := range after.RowsOf(client) {
			planned[readerOf(row.Source)] = append(planned[readerOf(row.Source)], row)
		}
	}
	for _, client := range a.report.Clients {
		if len(client.Servers) == 0 {
			continue
		}
		part := &plans.Client{Client: client.Client, Title: client.Title, Before: &client.Figures, After: totals[client.Client]}
		part.Budget, part.Complete, part.DefersWhole = a.report.Budget, client.Complete, client.DefersWhole
		for _, row := range a.report.RowsOf(client) {
			next := successor(row, planned[readerOf(row.Source)])
			part.Servers = append(part.Servers, a.describeServer(a.byID[servermap.IDOf(row.Source)], row, next))
			if row.Status == api.Measured && row.Source.Proxy == nil && next.Source.Proxy != nil && !row.Source.Launch.Remote() {
				part.Spared.Servers++
				part.Spared.MemoryBytes += row.MemoryBytes
				part.Spared.StartMS = max(part.Spared.StartMS, row.StartMS)
			}
		}
		a.plan.Clients = append(a.plan.Clients, part)
	}
	for _, finding := range a.report.Findings {
		if finding.IsUnsupportedConfig() {
			a.plan.Note(a.workspace.ShortPath(finding.File) + ": " + finding.Message)
		} else if finding.Rule == "stale-reference" && finding.Severity == api.Error && a.options.Mode != api.Mode(launch.ToolSearch) {
			a.plan.Note(fmt.Sprintf("%s:%d: %s %s", a.workspace.ShortPath(finding.File), finding.Line, finding.Message, finding.Fix))
		}
	}
	if len(a.report.Clients) == 0 && !slices.ContainsFunc(a.report.Findings, api.Finding.IsUnsupportedConfig) {
		a.plan.Note("No MCP server is configured; `mcpbudget audit` says where it looked.")
	}
}

// successor picks the planned row for a server. There are two when a config and its lazy file both have its name.
func successor(row *price.Server, planned []*price.Server) *price.Server {
	return planned[max(0, slices.IndexFunc(planned, func(other *price.Server) bool { return other.Source.File.RealPath == row.Source.File.RealPath }))]
}

func (a *attempt) describeServer(c *candidate, before, after *price.Server) *plans.Server {
	source := before.Source
	server := &plans.Server{
		Name: source.Name, Scope: api.Scope(source.Scope), File: source.File.Path, Line: source.Line,
		Action: plans.Keep, Mode: after.Mode, Reason: c.reason,
	}
	if before.Status == api.Measured {
		server.Before = &before.Figures
	}
	if after.Status == api.Measured {
		server.After = &after.Figures
	}
	if after.Fallback != "" {
		server.Reason += "; for now it lists outlines: " + after.Fallback
	}
	for _, tool := range after.Tools {
		if tool.Pinned != "" {
			server.Pinned = append(server.Pinned, plans.Pin{Tool: tool.Name, Reason: tool.Pinned})
		}
	}
	if after.Source.Via != nil && before.Source.Via != nil && !inLazyFile(c.now) {
		server.Reason = "the config has another server of this name: remove or rename one"
		return server
	}
	if !c.edited() {
		return server
	}
	switch {
	case inLazyFile(c.goal):
		server.Action = plans.Move
	case c.goal == launch.Direct:
		server.Action = plans.Restore
	case c.now.Wrapped():
		server.Action = plans.Update
	default:
		server.Action = plans.Wrap
	}
	if source.EditedAt != nil {
		server.Scope, server.File, server.Line = api.LocalScope, c.in.Config.Path, 0
		return server
	}
	if c.now == launch.Direct && c.in.LostMigration(before.Name) {
		a.plan.Note(a.workspace.ShortPath(c.in.Config.Path) + " has lost an earlier migration. A client that was running may have written its own copy back: quit it before you apply this one.")
	}
	if after.Source.Proxy != nil && after.Source.Via == nil {
		a.noteCommand(c.in.Config, after.Source.Entry.Command)
	}
	return server
}
