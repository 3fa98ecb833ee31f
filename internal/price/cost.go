package price

import (
	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
)

// Cost returns what a measured server puts in its client's context under its own entry. proxy is as for Surface.
func (p *Pricer) Cost(offer Offer, proxy *launch.Proxy) api.Figures {
	client, namespace := offer.Source.Client, offer.Namespace()
	shown := p.Surface(offer, proxy)
	figures := p.figures(client, namespace, shown.Tools(), shown.Instructions)
	if shown.Mode.Shortens() && client.DefersWholeDefinitions() {
		whole := p.surface(offer, proxy, true)
		figures.Deferred = p.figures(client, namespace, whole.Tools(), whole.Instructions).Deferred
	}
	return figures
}

// figures counts what a client sends its model for one entry.
func (p *Pricer) figures(client *clients.Client, namespace clients.Namespace, tools []catalog.Tool, instructions string) api.Figures {
	counter := p.counter
	loaded, deferred := 0, 0
	if instructions != "" || len(tools) > 0 {
		whenLoaded, whenDeferred := client.Instructions(namespace, instructions)
		loaded, deferred = counter.Count(whenLoaded), counter.Count(whenDeferred)
	}
	taken := map[string]bool{}
	for _, tool := range tools {
		shown := Show(client, namespace, tool)
		if shown.Dropped != "" || taken[shown.Name] {
			continue
		}
		taken[shown.Name] = true
		count := p.count(shown)
		loaded += count
		if !shown.AlwaysLoaded {
			count = counter.Count(shown.Deferred)
		}
		deferred += count
	}
	return FiguresIn(client, loaded, deferred)
}

// count returns what a tool loads, which is nothing if the client drops it.
func (p *Pricer) count(shown clients.Shown) int {
	if shown.Dropped != "" {
		return 0
	}
	return p.counter.Tool(shown.Name, shown.Description, shown.Schema)
}

// Show returns a tool as a client gives it to its model.
func Show(client *clients.Client, namespace clients.Namespace, tool catalog.Tool) clients.Shown {
	return client.Show(namespace, clients.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema, Meta: tool.Meta})
}

// FiguresIn returns figures for a client, which has no deferred one if it cannot defer.
func FiguresIn(client *clients.Client, loaded, deferred int) api.Figures {
	if !client.Defers {
		return api.Figures{Loaded: loaded}
	}
	return api.Figures{Loaded: loaded, Deferred: &deferred}
}
