package price

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/surface"
)

// A HubID identifies a hub in one client. Hubs of one name run as one.
type HubID struct{ client, name string }

// HubOf returns the hub that serves a server, if one does.
func HubOf(source *clients.Server) (HubID, bool) {
	if source.Via == nil || source.Via.Mode != launch.Hub {
		return HubID{}, false
	}
	return HubID{source.Client.ID, source.Via.Name}, true
}

// Hubs groups the servers that hubs would start. Each group is sorted, so that no figure depends on the order of a file.
func Hubs(offers []Offer) map[HubID][]Offer {
	hubs := map[HubID][]Offer{}
	for _, offer := range offers {
		id, inHub := HubOf(offer.Source)
		if state := offer.Source.State; inHub && state != clients.Off && state != clients.Shadowed {
			hubs[id] = append(hubs[id], offer)
		}
	}
	for _, members := range hubs {
		slices.SortStableFunc(members, func(a, b Offer) int { return strings.Compare(a.Source.Name, b.Source.Name) })
	}
	return hubs
}

// AsMember returns a server as a hub would serve it, with its pins and filters and without its permission rules.
func (p *Pricer) AsMember(offer Offer) surface.Server {
	return offer.behind(p.Complete(cmp.Or(offer.Source.Proxy, &launch.Proxy{}), offer.Source.Name))
}

// HubSurface returns what the client is shown of one of the groups from Hubs. Its servers are in the same order.
func (p *Pricer) HubSurface(members []Offer) *surface.Surface {
	first := members[0].Source
	proxy := p.Complete(first.Proxy, first.Via.Name)
	servers := make([]surface.Server, len(members))
	for i, member := range members {
		servers[i] = p.AsMember(member)
		servers[i].Rules = p.Rules(member.Source)
	}
	return surface.Build(servers, surface.Options{
		Mode: proxy.Mode, Hub: true, PrefixTools: proxy.PrefixTools, HubRules: p.ws.RulesForHub(first.Client, first.Via.Name),
	})
}

// priceHub gives each member its own listed tools and an equal part of the rest, so that the rows add up to the hub.
func (p *Pricer) priceHub(members []Offer, rows map[*clients.Server]*Server) {
	shown, first := p.HubSurface(members), members[0].Source
	namespace := clients.Namespace{Name: first.Via.Name, Title: launch.Program, AlwaysLoad: first.Via.Entry.AlwaysLoad}
	listed := make([][]catalog.Tool, len(members))
	for _, route := range shown.Listed {
		listed[route.Server] = append(listed[route.Server], route.Described())
	}
	common := p.figures(first.Client, namespace, shown.Meta, shown.Instructions)
	loadedLeft, deferredLeft := common.Loaded, *cmp.Or(common.Deferred, new(0))
	sharers := len(slices.DeleteFunc(slices.Clone(members), func(member Offer) bool { return member.Catalog == nil }))
	for i, member := range members {
		if member.Catalog == nil {
			continue
		}
		loaded, deferred := loadedLeft/sharers, deferredLeft/sharers
		loadedLeft, deferredLeft, sharers = loadedLeft-loaded, deferredLeft-deferred, sharers-1
		row := rows[member.Source]
		row.Figures = p.figures(first.Client, namespace, listed[i], "").Plus(FiguresIn(first.Client, loaded, deferred))
		row.Lazy = row.Figures
		p.noteListing(row, shown, i, namespace)
	}
}
