// Package price works out what a client is shown of each server, with the proxy's own code, and what that costs in tokens.
package price

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// An Offer is an entry together with what its server offers.
type Offer struct {
	Source *clients.Server `json:"-"`
	// Catalog is nil for a server that was not measured.
	Catalog *catalog.Catalog `json:"-"`
}

// Namespace returns the names under which the client shows a measured server's tools.
func (o Offer) Namespace() clients.Namespace {
	title := cmp.Or(gjson.Get(o.Catalog.ServerInfo, "title").Str, gjson.Get(o.Catalog.ServerInfo, "name").Str)
	return clients.Namespace{Name: o.Source.RuleName, Title: title, AlwaysLoad: o.Source.Entry.AlwaysLoad}
}

// A Pricer prices the servers of one workspace. It is not safe for concurrent use.
type Pricer struct {
	ws       *workspace.Workspace
	settings settings.Settings
	counter  *tokencount.Counter
	// These remember what has been worked out, because fitting a budget asks for each mode many times.
	surfaces map[surfaceKey]*surface.Surface
	costs    map[*surface.Surface]api.Figures
	tools    map[toolKey]*toolCost
	rules    map[*clients.Server][]policy.Rule
}

type surfaceKey struct {
	offer     Offer
	options   string
	deferring bool
}

// New returns a pricer. It counts nothing, and so loads no vocabulary, until it is asked for a cost.
func New(ws *workspace.Workspace, settings settings.Settings, counter *tokencount.Counter) *Pricer {
	return &Pricer{
		ws: ws, settings: settings, counter: counter,
		surfaces: map[surfaceKey]*surface.Surface{}, costs: map[*surface.Surface]api.Figures{},
		tools: map[toolKey]*toolCost{}, rules: map[*clients.Server][]policy.Rule{},
	}
}

// Complete fills in what a server's proxy takes from the settings. It keeps nil, which stands for no proxy.
func (p *Pricer) Complete(proxy *launch.Proxy, name string) *launch.Proxy {
	if proxy == nil {
		return nil
	}
	return new(p.settings.Complete(*proxy, name))
}

// Mode returns the way in which the client reaches a server now.
func (p *Pricer) Mode(source *clients.Server) api.Mode {
	switch {
	case source.Via != nil:
		return api.Mode(source.Via.Mode)
	case source.Proxy != nil:
		return api.Mode(p.Complete(source.Proxy, source.Name).Mode)
	}
	return api.Direct
}

// Rules returns the permission rules that bear on hiding a server's tools.
func (p *Pricer) Rules(source *clients.Server) []policy.Rule {
	rules, known := p.rules[source]
	if !known {
		// An entry's include filter does not stand against tool search, since the migration to it would admit the meta-tools.
		rules = slices.DeleteFunc(slices.Clone(p.ws.RulesFor(source)), func(rule policy.Rule) bool {
			return rule.Effect == policy.Toggle && rule.Text == source.Format.IncludeKey && p.Mode(source) != api.ToolSearch
		})
		p.rules[source] = rules
	}
	return rules
}

// Surface returns what the client is shown of a measured server under its own entry: behind proxy, which is complete,
// or started by the client itself when proxy is nil.
func (p *Pricer) Surface(offer Offer, proxy *launch.Proxy) *surface.Surface {
	return p.surface(offer, proxy, false)
}

func (p *Pricer) surface(offer Offer, proxy *launch.Proxy, deferring bool) *surface.Surface {
	proxy = cmp.Or(proxy, &launch.Proxy{Mode: launch.Passthrough})
	key := surfaceKey{offer, fmt.Sprintf("%s %q %q %q %v", proxy.Mode, proxy.Pin, proxy.Include, proxy.Exclude, proxy.MaxResult), deferring}
	if p.surfaces[key] == nil {
		server := offer.behind(proxy)
		if proxy.Mode == launch.ToolSearch {
			server.Rules = p.Rules(offer.Source)
		}
		p.surfaces[key] = surface.Build([]surface.Server{server}, surface.Options{Mode: proxy.Mode, ClientDefers: deferring})
	}
	return p.surfaces[key]
}

func (o Offer) behind(proxy *launch.Proxy) surface.Server {
	return surface.Server{
		Name: o.Source.Name, Catalog: o.Catalog, Pin: proxy.Pin, MaxResult: proxy.MaxResult,
		Filters: []surface.Filter{{Include: o.Source.Include, Exclude: o.Source.Exclude}, {Include: proxy.Include, Exclude: proxy.Exclude}},
	}
}
