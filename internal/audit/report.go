// Package audit measures what the configured MCP servers cost, and holds a project to a budget.
package audit

import (
	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

// Options are the public options, with the methods that apply them.
type Options api.Options

// A Report is the result of an audit.
type Report struct {
	api.Report
	Clients   []*Client            `json:"clients"`
	Workspace *workspace.Workspace `json:"-"`
	Settings  settings.Settings    `json:"-"`

	audit   *audit
	byUsage usagePins
}

// A Client is one client's servers and their total.
type Client struct {
	clientData
	Servers []*Server `json:"servers"`
}

// clientData keeps the embedded field from hiding api.Client's own field Client.
type clientData = api.Client

// A Server is one entry as one client sees it.
type Server struct {
	api.Server
	Source  *workspace.Server `json:"-"`
	Catalog *catalog.Catalog  `json:"-"`

	record   *lockedServer
	surfaces map[surfaceKey]*surface.Surface
	rules    []workspace.Rule
	uses     []workspace.Use
	listed   map[string]*Tool
	toAgent  int
}

// DecideInPlace is Decide, but takes a server in a lazy file for one that is wrapped in its config.
func (r *Report) DecideInPlace(row *Server, choice Choice) Verdict {
	if row.Source.Via == nil || row.Status != Measured {
		return r.Decide(row, choice)
	}
	inPlace, source := *row, *row.Source
	source.Via, source.Proxy = nil, &launch.Proxy{Name: row.Name}
	inPlace.Source = &source
	return r.Decide(&inPlace, choice)
}
