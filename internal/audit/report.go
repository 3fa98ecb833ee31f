package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/usage"
	"mcpbudget/internal/workspace"
)

// A Report is the result of an audit, together with what it was made from. Public leaves that out.
type Report struct {
	api.Report
	// Clients stands in for the embedded field of that name, which only Public fills in.
	Clients   []*Client            `json:"clients"`
	Workspace *workspace.Workspace `json:"-"`
	Settings  settings.Settings    `json:"-"`

	session *measure.Session
	// transcripts is nil unless the options ask for usage.
	transcripts *usage.Transcripts
	pricer      *price.Pricer
	decider     *decide.Decider
	// usagePins remembers the verdicts that pin daily tools, by each server's RuleName.
	usagePins map[decide.Choice]map[string]decide.Verdict
}

// A Client is one client's servers and their total.
type Client struct {
	publicClient
	// Servers stands in for the embedded field of that name, which only Public fills in.
	Servers []*price.Server `json:"servers"`
}

// publicClient is embedded under this name so that it does not hide its own field Client.
type publicClient = api.Client

// Options returns the options that the report was made with.
func (r *Report) Options() selection.Options { return r.session.Options }

func (r *Report) servers() []*price.Server {
	var servers []*price.Server
	for _, client := range r.Clients {
		servers = append(servers, client.Servers...)
	}
	return servers
}

// client returns the report's entry for a client, adding it if need be.
func (r *Report) client(source *clients.Client) *Client {
	at := slices.IndexFunc(r.Clients, func(client *Client) bool { return client.Client == source.ID })
	if at >= 0 {
		return r.Clients[at]
	}
	client := &Client{publicClient: api.Client{Client: source.ID, Title: source.Title, DefersWhole: source.DefersWholeDefinitions(), Complete: true}}
	if source.Defers {
		client.Deferred, client.Lazy.Deferred = new(0), new(0)
	}
	r.Clients = append(r.Clients, client)
	return client
}

func (c *Client) total() {
	for _, server := range c.Servers {
		c.Figures = c.Plus(server.Figures)
		c.Lazy = c.Lazy.Plus(server.Lazy)
		c.Complete = c.Complete && server.Status != api.Failed && server.Status != api.NeedsAuth
	}
	order := []api.Status{api.Measured, api.Failed, api.NeedsAuth, api.Off, api.Shadowed}
	slices.SortStableFunc(c.Servers, func(a, b *price.Server) int {
		return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status), b.Loaded-a.Loaded, b.Tokens-a.Tokens, strings.Compare(a.Name, b.Name))
	})
}
