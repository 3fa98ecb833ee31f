package proxy

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/search"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
	"mcpbudget/internal/workspace"
)

// The notifications of a changed list.
const (
	toolsChanged     = "notifications/tools/list_changed"
	promptsChanged   = "notifications/prompts/list_changed"
	resourcesChanged = "notifications/resources/list_changed"
)

// A view is what the client is shown while catalogs and rules stay as they are.
type view struct {
	*surface.Surface
	// servers are those that a Route's Server counts in, and catalogs what they had then.
	servers  []*server
	catalogs []*catalog.Catalog
	// clientInfo is that of the client that it was made for.
	clientInfo string
	// index may be called without the lock.
	index   func() *search.Index
	offered func() *offers
}

// shown returns the current view.
func (p *proxy) shown() *view {
	if p.view != nil && p.view.clientInfo == p.client.Info {
		return p.view
	}
	v := &view{servers: p.servers, clientInfo: p.client.Info}
	launcher := wire.Unquote(wire.Get(p.client.Info, "name"))
	launcherRules := workspace.LauncherRules(launcher, p.ownClients)
	inputs := make([]surface.Server, len(p.servers))
	for at, s := range p.servers {
		v.catalogs = append(v.catalogs, s.catalog)
		inputs[at] = surface.Server{
			Name: s.Name, Catalog: s.catalog, Rules: slices.Concat(s.Rules, p.interim[s.Name], launcherRules), Pin: s.settings.Pin,
			Filters: []surface.Filter{
				{Include: s.settings.Include, Exclude: s.settings.Exclude},
				{Include: s.Include, Exclude: s.Exclude},
			},
		}
	}
	v.Surface = surface.Build(inputs, surface.Options{
		Mode: p.command.Mode, Hub: p.hub, PrefixTools: p.command.PrefixTools,
		ClientDefers: workspace.LauncherDefers(launcher, p.options.Machine),
		HubRules:     slices.Concat(p.hubRules, p.interim[launch.Program], launcherRules),
	})
	v.index = sync.OnceValue(func() *search.Index { return v.Index(inputs) })
	v.offered = sync.OnceValue(func() *offers { return gatherOffers(v) })
	p.view = v
	return v
}

// reshape follows a change of catalogs or rules.
func (p *proxy) reshape() {
	p.told, p.view = cmp.Or(p.told, p.view), nil
	p.tellChanges()
}

// tellChanges tells the client of each list that is now different, once for all the servers that a hub is learning.
func (p *proxy) tellChanges() {
	if p.learning() && time.Now().Before(p.learnUntil) {
		return
	}
	before := p.told
	p.told = nil
	if before == nil || !p.legacy && len(p.listeners) == 0 {
		return
	}
	now := p.shown()
	if !slices.Equal(before.Tools(), now.Tools()) {
		p.announce(toolsChanged)
	}
	if slices.Equal(before.catalogs, now.catalogs) {
		return
	}
	had, has := before.offered(), now.offered()
	if !slices.Equal(had.prompts, has.prompts) {
		p.announce(promptsChanged)
	}
	if !slices.Equal(had.resources, has.resources) || !slices.Equal(had.templates, has.templates) {
		p.announce(resourcesChanged)
	}
}
