package gate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/price"
)

// measure starts the servers with these names, and returns a new record of each one that answered or has an estimate.
// names must take in the whole of any hub.
func (g *gate) measure(ctx context.Context, names []string) (map[*entry]*lockfile.Server, error) {
	if len(names) == 0 {
		return nil, nil
	}
	g.session.Options.Servers = names
	if err := g.session.Measure(ctx, g.ws); err != nil {
		return nil, err
	}
	defer g.session.SaveCounts()
	entries := slices.DeleteFunc(slices.Clone(g.entries), func(e *entry) bool { return !slices.Contains(names, e.Name) })
	offers, folders := make([]price.Offer, len(entries)), lockfile.FolderStandIns(g.ws)
	for i, e := range entries {
		result := g.session.Result(e.Server)
		if result.Declined {
			return nil, errors.New(result.Reason)
		}
		e.status, e.failure, offers[i].Source = result.Status, result.Reason, e.Server
		if result.Catalog != nil {
			offers[i].Catalog = lockfile.Portable(result.Catalog, e.Launch, folders, e.locked)
		}
	}
	return g.records(entries, g.pricer.Rows(offers)), nil
}

// records makes the lock's record of each entry from its row.
func (g *gate) records(entries []*entry, rows []*price.Server) map[*entry]*lockfile.Server {
	records, skeletons := map[*entry]*lockfile.Server{}, make([]price.Offer, len(entries))
	for i, e := range entries {
		row := rows[i]
		skeletons[i].Source = e.Server
		if row.Catalog == nil {
			records[e] = g.estimatedRecord(e)
			continue
		}
		record := &lockfile.Server{Name: e.key.Name, Client: e.key.Client, Digest: e.digest, Mode: e.mode, Tokens: row.Tokens}
		record.Instructions, record.Tools = lockfile.Texts(row.Catalog, g.session.Counter)
		skeletons[i].Catalog = record.Skeleton()
		for _, proxy := range g.alternatives(row) {
			*record.InMode(proxy.Mode) = lockfile.CostAt(g.ownView(skeletons[i], proxy), g.pricer.Cost(row.Offer, proxy))
		}
		records[e] = record
	}
	views := g.views(skeletons)
	for i, e := range entries {
		if rows[i].Catalog != nil {
			records[e].Current = lockfile.CostAt(views[e.Server], rows[i].Figures)
		}
	}
	return records
}

// alternatives returns a proxy for each mode, as a migration would write it. None depends on how the entry is wrapped now.
func (g *gate) alternatives(row *price.Server) []*launch.Proxy {
	var proxies []*launch.Proxy
	for _, mode := range launch.Modes() {
		proxy := &launch.Proxy{Mode: launch.Mode(mode)}
		if source := row.Source; source.Proxy != nil && source.Via == nil && (source.Own.Include != nil || source.Own.Exclude != nil) {
			// The client's own filters may have moved to the proxy's command line.
			proxy.Include, proxy.Exclude = source.Proxy.Include, source.Proxy.Exclude
		}
		if proxy.Mode == launch.ToolSearch {
			proxy.Pin = g.pricer.Facts(row).WithNamedTools(nil)
		}
		proxies = append(proxies, g.pricer.Complete(proxy, row.Name))
	}
	return proxies
}

// ownView returns the view of a skeleton under its own entry, behind proxy or, with nil, started by the client.
func (g *gate) ownView(skeleton price.Offer, proxy *launch.Proxy) string {
	return lockfile.View(g.pricer.Surface(skeleton, proxy), skeleton.Source.RuleName)
}

// views returns the view that the files give of each server that has a skeleton, and of each member of a hub.
func (g *gate) views(skeletons []price.Offer) map[*clients.Server]string {
	views := map[*clients.Server]string{}
	for _, skeleton := range skeletons {
		switch source := skeleton.Source; {
		case skeleton.Catalog == nil:
		case source.Via == nil:
			views[source] = g.ownView(skeleton, g.pricer.Complete(source.Proxy, source.Name))
		case source.Via.Mode == launch.Isolated:
			views[source] = lockfile.IsolatedView()
		}
	}
	for _, members := range price.Hubs(skeletons) {
		// The measured members share what the meta-tools cost, in this order.
		var sharers []string
		for _, member := range members {
			if member.Catalog != nil {
				sharers = append(sharers, member.Source.Name)
			}
		}
		view := lockfile.View(g.pricer.HubSurface(members), members[0].Source.Via.Name, sharers...)
		for _, member := range members {
			views[member.Source] = view
		}
	}
	return views
}

// namesWhere returns the names of the entries that pass test, and of the others in their hubs.
func (g *gate) namesWhere(test func(*entry) bool) []string {
	chosen, hubs := map[string]bool{}, map[price.HubID]bool{}
	for grew := true; grew; {
		grew = false
		for _, e := range g.entries {
			hub, inHub := price.HubOf(e.Server)
			if test(e) || chosen[e.Name] || hubs[hub] {
				grew = grew || !chosen[e.Name] || (inHub && !hubs[hub])
				chosen[e.Name] = true
				if inHub {
					hubs[hub] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(chosen))
}
