package audit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
)

// measure starts the servers with these names, and returns a new record of each one that answered or has an estimate.
// names must take in the whole of any hub.
func (g *gate) measure(ctx context.Context, names []string) (map[*entry]*lockedServer, error) {
	if len(names) == 0 {
		return nil, nil
	}
	a, ws := g.report.audit, g.report.Workspace
	a.options.Servers = names
	if a.measure(ctx, ws); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	defer a.saveCounts()
	folders := folderStandIns(ws)
	measured := map[*entry]*Server{}
	var rows []*Server
	for _, e := range g.entries {
		if !a.options.Selects(e.Source) {
			continue
		}
		row := a.row(e.Source)
		if errors.Is(a.outcomes[catalog.Key(e.Source.Launch)].err, errDeclined) {
			return nil, errDeclined
		}
		if e.Status, e.failure = row.Status, row.Reason; row.Status == Measured {
			row.Catalog = portable(row.Catalog, e.Source.Launch, folders, e.locked)
		}
		measured[e], rows = row, append(rows, row)
	}
	g.report.price(&Client{Servers: rows})
	return g.record(measured, rows), nil
}

// record prices each row in every form that the lock holds, and then swaps its catalog for the skeleton to get the views.
func (g *gate) record(measured map[*entry]*Server, rows []*Server) map[*entry]*lockedServer {
	r, records := g.report, map[*entry]*lockedServer{}
	for e, row := range measured {
		if row.Status != Measured {
			if record := g.estimated(e); record != nil {
				records[e] = record
			}
			continue
		}
		record := &lockedServer{Name: e.key.name, Client: e.key.client, Digest: e.digest, Mode: e.Mode, Tokens: row.Tokens}
		record.Instructions, record.Tools = lockTexts(row.Catalog, r.audit.counter)
		alternatives := r.alternatives(row)
		for _, proxy := range alternatives {
			record.inMode(proxy.Mode).Figures = r.Cost(row, &proxy)
		}
		row.Catalog = record.skeleton()
		for _, proxy := range alternatives {
			cost := record.inMode(proxy.Mode)
			*cost = costAt(r.ownView(row, &proxy), cost.Figures)
		}
		records[e] = record
	}
	views := r.views(rows)
	for e, record := range records {
		if row := measured[e]; !record.estimated() {
			record.Current = costAt(views[row], row.Figures)
		}
	}
	return records
}

// alternatives returns a proxy for each mode, as a migration would write it. None depends on how the entry is wrapped now.
func (r *Report) alternatives(server *Server) []launch.Proxy {
	var proxies []launch.Proxy
	for _, mode := range launch.Modes() {
		proxy := launch.Proxy{Mode: launch.Mode(mode)}
		if source := server.Source; source.Proxy != nil && source.Via == nil && (source.Own.Include != nil || source.Own.Exclude != nil) {
			// The client's own filters may have moved to the proxy's command line.
			proxy.Include, proxy.Exclude = source.Proxy.Include, source.Proxy.Exclude
		}
		if proxy.Mode == launch.ToolSearch {
			proxy.Pin = r.withNamedTools(server, nil)
		}
		proxies = append(proxies, proxy)
	}
	return proxies
}

// namesWhere returns the names of the entries that pass test, and of the others in their hubs.
func (g *gate) namesWhere(test func(*entry) bool) []string {
	chosen, hubs := map[string]bool{}, map[hubKey]bool{}
	for grew := true; grew; {
		grew = false
		for _, e := range g.entries {
			hub, inHub := hubOf(e.Source)
			if test(e) || chosen[e.Name] || hubs[hub] {
				grew = grew || !chosen[e.Name] || inHub && !hubs[hub]
				if chosen[e.Name] = true; inHub {
					hubs[hub] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(chosen))
}
