package proxy

import (
	"cmp"
	"slices"
	"sync"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/wire"
)

// A view is what the client is shown while catalogs and rules stay as they are.
type view struct {
	*invoke.Toolset
	// servers are those that a Route's Server counts in, and catalogs what they had then.
	servers  []*backend.Server
	catalogs []*catalog.Catalog
	offered  func() *offers
	// clientInfo is that of the client that it was made for.
	clientInfo string
}

// shown returns the current view.
func (p *proxy) shown() *view {
	if info := p.pool.Client().Info; p.view == nil || p.view.clientInfo != info {
		v := &view{servers: p.pool.Servers(), clientInfo: info}
		for _, s := range v.servers {
			v.catalogs = append(v.catalogs, s.Catalog())
		}
		v.Toolset = invoke.NewToolset(p.config.Load().Surface(v.catalogs, info))
		v.offered = sync.OnceValue(func() *offers { return gatherOffers(v) })
		p.view = v
	}
	return p.view
}

// dropView follows a change of catalogs or rules.
func (p *proxy) dropView() { p.told, p.view = cmp.Or(p.told, p.view), nil }

// announceChanges tells the client of each list that is now different, once for all the servers that a hub is learning.
func (p *proxy) announceChanges() {
	before := p.told
	if before == nil || p.pool.ExpectsCatalogs() {
		return
	}
	p.told = nil
	if !p.legacy && len(p.listeners) == 0 {
		return
	}
	now := p.shown()
	if !slices.Equal(before.Tools(), now.Tools()) {
		p.announce(wire.ToolsChanged)
	}
	if slices.Equal(before.catalogs, now.catalogs) {
		return
	}
	had, has := before.offered(), now.offered()
	if !slices.Equal(had.prompts, has.prompts) {
		p.announce(wire.PromptsChanged)
	}
	if !slices.Equal(had.resources, has.resources) || !slices.Equal(had.templates, has.templates) {
		p.announce(wire.ResourcesChanged)
	}
}

// only returns the one server of a proxy that is not a hub, and nil in a hub.
func (p *proxy) only() *backend.Server {
	if p.hub || len(p.pool.Servers()) == 0 {
		return nil
	}
	return p.pool.Servers()[0]
}

// serverNamed returns a hub's server of that name, or nil.
func (p *proxy) serverNamed(name string) *backend.Server {
	for _, s := range p.pool.Servers() {
		if p.hub && s.Name == name {
			return s
		}
	}
	return nil
}
