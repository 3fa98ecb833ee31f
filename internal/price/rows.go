package price

import (
	"cmp"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/surface"
)

// A Server is a row of a report, together with what it was priced from.
type Server struct {
	api.Server
	Offer
	// Uses are the agents, skills, commands and guides that use the server.
	Uses []documents.Use `json:"-"`
}

// Rows prices the offers and returns a row for each, in their order. They must include the whole of any hub.
// A row's Status and Reason are left to the caller.
func (p *Pricer) Rows(offers []Offer) []*Server {
	rows, bySource := make([]*Server, len(offers)), map[*clients.Server]*Server{}
	for i, offer := range offers {
		rows[i] = p.row(offer)
		bySource[offer.Source] = rows[i]
	}
	for _, members := range Hubs(offers) {
		p.priceHub(members, bySource)
	}
	return rows
}

// row leaves a server of a lazy file at no cost: a hub is priced as a whole, and an isolated server loads nothing.
func (p *Pricer) row(offer Offer) *Server {
	source, nothing := offer.Source, FiguresIn(offer.Source.Client, 0, 0)
	row := &Server{Offer: offer, Server: api.Server{
		Name: source.Name, Scope: api.Scope(source.Scope), File: source.File.Path, Line: source.Line,
		Mode: p.Mode(source), Figures: nothing, Lazy: nothing, Tools: []api.Tool{},
	}}
	if offer.Catalog == nil {
		row.Uses = p.ws.UsesOf(source, []string{})
		return row
	}
	row.StartMS, row.MemoryBytes, row.Learned = offer.Catalog.Start.Milliseconds(), offer.Catalog.Memory, offer.Catalog.Learned
	row.Direct = p.Cost(offer, nil)
	namespace := offer.Namespace()
	for _, route := range p.Surface(offer, nil).Listed {
		shown := p.toolCost(source.Client, namespace, *route.Tool)
		tokens := p.counter.Tool(route.Name, route.Tool.Description, route.Tool.Schema)
		row.Tokens += tokens
		row.Tools = append(row.Tools, api.Tool{Name: route.Name, Tokens: tokens, Listed: shown.loaded, Dropped: shown.Dropped, Truncated: shown.Truncated})
	}
	slices.SortStableFunc(row.Tools, func(a, b api.Tool) int { return b.Tokens - a.Tokens })
	names := make([]string, len(row.Tools))
	for i, tool := range row.Tools {
		names[i] = tool.Name
	}
	row.Uses = p.ws.UsesOf(source, names)
	if source.Via == nil {
		proxy := p.Complete(source.Proxy, source.Name)
		row.Figures = p.Cost(offer, proxy)
		row.Lazy = row.Figures
		p.noteListing(row, p.Surface(offer, proxy), 0, namespace)
		explainPins(row)
	}
	return row
}

// Facts returns what a decision on the row's server needs, with prices from its catalog.
func (p *Pricer) Facts(row *Server) decide.Facts {
	facts := decide.FactsOf(row.Server, row.Source, row.Uses)
	if row.Catalog != nil {
		facts.Start, facts.Pushes = row.Catalog.Start, row.Catalog.Pushes()
		facts.Price = func(proxy *launch.Proxy) api.Figures { return p.Cost(row.Offer, proxy) }
	}
	return facts
}

// Predict records in a row what its server and each of its tools would load under a verdict.
func (p *Pricer) Predict(row *Server, verdict decide.Verdict) {
	if row.Catalog == nil || row.Source.Via != nil {
		return
	}
	row.Lazy = verdict.Figures
	proxy := p.Complete(verdict.Proxy(p.Facts(row)), row.Name)
	loaded := p.toolCosts(row, p.Surface(row.Offer, proxy), 0, row.Namespace())
	for i, tool := range row.Tools {
		row.Tools[i].Lazy = loaded[tool.Name]
	}
}

// noteListing records how the surface lists the tools of its server at this index.
func (p *Pricer) noteListing(server *Server, offered *surface.Surface, index int, namespace clients.Namespace) {
	listed, refused := routesOf(offered.Listed, index), routesOf(offered.Refused, index)
	loaded := p.toolCosts(server, offered, index, namespace)
	server.Fallback = offered.Fallback
	for i := range server.Tools {
		tool := &server.Tools[i]
		route, isListed := listed[tool.Name]
		tool.Pinned, tool.Refused, tool.Loaded, tool.Lazy = route.Why, refused[tool.Name].Why, loaded[tool.Name], loaded[tool.Name]
		tool.Named, tool.Whole = isListed, isListed && route.Form == surface.Whole
	}
}

// toolCosts returns what each listed tool of the surface's server at this index loads, by its own name.
func (p *Pricer) toolCosts(server *Server, offered *surface.Surface, index int, namespace clients.Namespace) map[string]int {
	costs := map[string]int{}
	for name, route := range routesOf(offered.Listed, index) {
		costs[name] = p.toolCost(server.Source.Client, namespace, route.Described()).loaded
	}
	return costs
}

func routesOf(routes []surface.Route, server int) map[string]surface.Route {
	byTool := map[string]surface.Route{}
	for _, route := range routes {
		if route.Server == server {
			byTool[route.Tool.Name] = route
		}
	}
	return byTool
}

// explainPins names the document that is behind each --pin, where one is.
func explainPins(server *Server) {
	namedIn := map[string]*documents.Document{}
	for _, use := range server.Uses {
		for _, tool := range use.Tools {
			namedIn[tool] = cmp.Or(namedIn[tool], use.Document)
		}
	}
	for i, tool := range server.Tools {
		if document := namedIn[tool.Name]; document != nil && tool.Pinned == surface.PinnedByGlob {
			server.Tools[i].Pinned = "named in " + plain.Line(document.Title())
		}
	}
}
