package gate

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/price"
)

// heaviestFirst returns the entries client by client, in the order of a result.
func (g *gate) heaviestFirst() []*entry {
	order := map[string]int{}
	for i, e := range g.entries {
		order[e.key.Client] = i
	}
	return slices.SortedStableFunc(slices.Values(g.entries), func(a, b *entry) int {
		return cmp.Or(order[a.key.Client]-order[b.key.Client], b.loaded()-a.loaded(), strings.Compare(a.Name, b.Name))
	})
}

func (e *entry) loaded() int {
	if e.counted == nil {
		return 0
	}
	return e.counted.Figures().Loaded
}

// clients adds up the entries.
func (g *gate) clients() []*api.CheckClient {
	totals := []*api.CheckClient{}
	for _, e := range g.heaviestFirst() {
		source := e.Client
		if len(totals) == 0 || totals[len(totals)-1].Client != source.ID {
			totals = append(totals, &api.CheckClient{Client: source.ID, Title: source.Title, Figures: price.FiguresIn(source, 0, 0), Complete: true})
		}
		client, server := totals[len(totals)-1], g.checked(e)
		client.Servers = append(client.Servers, server)
		client.Figures, client.Complete = client.Plus(server.Figures), client.Complete && e.counted != nil
	}
	for _, client := range totals {
		client.Complete = client.Complete && !slices.ContainsFunc(g.ws.Problems, func(problem clients.Problem) bool {
			return problem.Fatal && problem.Client == client.Client
		})
	}
	return totals
}

func (g *gate) checked(e *entry) *api.CheckServer {
	server := &api.CheckServer{Name: e.Name, File: g.relative(e.File.Path), Line: e.Line, Status: e.status, Mode: e.mode}
	limits := g.settings
	if budget := limits.BudgetOf(e.Name); budget.Given {
		server.Budget = new(budget.In(limits.Window))
	}
	switch {
	case e.counted == nil && e.failure == "":
		server.Status = api.Stale
	case e.counted == nil:
	case e.counted.Estimated():
		// Nothing says how much of an estimate a client would defer.
		server.Status, server.Figures = api.Estimated, price.FiguresIn(e.Client, e.counted.Estimate, e.counted.Estimate)
	default:
		server.Status, server.Tokens, server.Figures = api.Measured, e.counted.Tokens, e.counted.Current.Figures
	}
	return server
}
