package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/usage"
	"mcpbudget/internal/workspace"
)

// A Report is the result of an audit, together with what it was made from. Only the embedded part may be shown.
type Report struct {
	api.Report
	Workspace *workspace.Workspace `json:"-"`
	Settings  settings.Settings    `json:"-"`

	// rows holds the servers of each client, in the order of its Servers, which point into them.
	rows    map[*api.Client][]*price.Server
	session *measure.Session
	// transcripts is nil unless the options ask for usage.
	transcripts *usage.Transcripts
	pricer      *price.Pricer
	decider     *decide.Decider
	// usagePins remembers the verdicts that pin daily tools, by each server's RuleName.
	usagePins map[decide.Choice]map[string]decide.Verdict
}

// Options returns the options that the report was made with.
func (r *Report) Options() selection.Options { return r.session.Options }

// Fresh returns what a server offered when this audit started it, or nil.
func (r *Report) Fresh(server *clients.Server) *catalog.Catalog { return r.session.Fresh(server) }

// RowsOf returns a client's servers together with their entries and catalogs.
func (r *Report) RowsOf(client *api.Client) []*price.Server { return r.rows[client] }

// Rows returns the rows of every client.
func (r *Report) Rows() []*price.Server {
	var rows []*price.Server
	for _, client := range r.Clients {
		rows = append(rows, r.rows[client]...)
	}
	return rows
}

// client returns the report's entry for a client, adding it if need be.
func (r *Report) client(source *clients.Client) *api.Client {
	at := slices.IndexFunc(r.Clients, func(client *api.Client) bool { return client.Client == source.ID })
	if at >= 0 {
		return r.Clients[at]
	}
	nothing := price.FiguresIn(source, 0, 0)
	client := &api.Client{
		Client: source.ID, Title: source.Title, DefersWhole: source.DefersWholeDefinitions(),
		Figures: nothing, Lazy: nothing, Complete: true, Servers: []*api.Server{},
	}
	r.Clients = append(r.Clients, client)
	return client
}

// addUp sorts a client's rows, heaviest first, and fills in its servers and its total from them.
func addUp(client *api.Client, rows []*price.Server) {
	order := []api.Status{api.Measured, api.Failed, api.NeedsAuth, api.Off, api.Shadowed}
	slices.SortStableFunc(rows, func(a, b *price.Server) int {
		return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status), b.Loaded-a.Loaded, b.Tokens-a.Tokens, strings.Compare(a.Name, b.Name))
	})
	for _, row := range rows {
		client.Servers = append(client.Servers, &row.Server)
		client.Figures, client.Lazy = client.Plus(row.Figures), client.Lazy.Plus(row.Lazy)
		client.Complete = client.Complete && row.Status != api.Failed && row.Status != api.NeedsAuth
	}
}
