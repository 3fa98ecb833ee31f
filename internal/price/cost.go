package price

import (
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/surface"
)

// Cost returns what a measured server puts in its client's context under its own entry. proxy is as for Surface.
func (p *Pricer) Cost(offer Offer, proxy *launch.Proxy) api.Figures {
	shown := p.Surface(offer, proxy)
	figures := p.surfaceFigures(offer, shown)
	if shown.Mode.Shortens() && offer.Source.Client.DefersWholeDefinitions() {
		figures.Deferred = p.surfaceFigures(offer, p.surface(offer, proxy, true)).Deferred
	}
	return figures
}

func (p *Pricer) surfaceFigures(offer Offer, shown *surface.Surface) api.Figures {
	figures, known := p.costs[shown]
	if !known {
		tools := append(slices.Clone(shown.Meta), described(shown.Listed)...)
		figures = p.figures(offer.Source.Client, offer.Namespace(), tools, shown.Instructions)
		p.costs[shown] = figures
	}
	return figures
}

func described(routes []surface.Route) []catalog.Tool {
	tools := make([]catalog.Tool, len(routes))
	for i, route := range routes {
		tools[i] = route.Described()
	}
	return tools
}

// figures counts what a client sends its model for one entry.
func (p *Pricer) figures(client *clients.Client, namespace clients.Namespace, tools []catalog.Tool, instructions string) api.Figures {
	loaded, deferred := 0, 0
	if instructions != "" || len(tools) > 0 {
		whenLoaded, whenDeferred := client.Instructions(namespace, instructions)
		loaded, deferred = p.counter.Count(whenLoaded), p.counter.Count(whenDeferred)
	}
	taken := map[string]bool{}
	for _, tool := range tools {
		if cost := p.toolCost(client, namespace, tool); cost.Dropped == "" && !taken[cost.Name] {
			taken[cost.Name] = true
			loaded, deferred = loaded+cost.loaded, deferred+cost.deferred
		}
	}
	return FiguresIn(client, loaded, deferred)
}

// A toolCost is a tool as a client shows it, with its tokens. A tool that the client drops has none.
type toolCost struct {
	clients.Shown
	loaded, deferred int
}

type toolKey struct {
	client    *clients.Client
	namespace clients.Namespace
	tool      clients.Tool
}

func (p *Pricer) toolCost(client *clients.Client, namespace clients.Namespace, tool catalog.Tool) *toolCost {
	key := toolKey{client, namespace, forClient(tool)}
	if cost := p.tools[key]; cost != nil {
		return cost
	}
	cost := &toolCost{Shown: client.Show(namespace, key.tool)}
	if cost.Dropped == "" {
		cost.loaded = p.counter.Tool(cost.Name, cost.Description, cost.Schema)
		cost.deferred = cost.loaded
		if !cost.AlwaysLoaded {
			cost.deferred = p.counter.Count(cost.Deferred)
		}
	}
	p.tools[key] = cost
	return cost
}

func forClient(tool catalog.Tool) clients.Tool {
	return clients.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema, Meta: tool.Meta}
}

// Show returns a tool as a client gives it to its model.
func Show(client *clients.Client, namespace clients.Namespace, tool catalog.Tool) clients.Shown {
	return client.Show(namespace, forClient(tool))
}

// FiguresIn returns figures for a client, which has no deferred one if it cannot defer.
func FiguresIn(client *clients.Client, loaded, deferred int) api.Figures {
	if !client.Defers {
		return api.Figures{Loaded: loaded}
	}
	return api.Figures{Loaded: loaded, Deferred: &deferred}
}
