package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

// figuresIn returns figures for a client, which has no deferred one if it cannot defer.
func figuresIn(client *workspace.Client, loaded, deferred int) Figures {
	if !client.Defers {
		return Figures{Loaded: loaded}
	}
	return Figures{Loaded: loaded, Deferred: &deferred}
}

// A hubKey identifies a hub in one client. Hubs of one name run as one.
type hubKey struct {
	client *workspace.Client
	name   string
}

func hubOf(server *workspace.Server) (hubKey, bool) {
	via := server.Via
	if via == nil || via.Mode != launch.Hub {
		return hubKey{}, false
	}
	return hubKey{server.Client, via.Name}, true
}

// hubsOf groups the servers that hubs serve.
func hubsOf(servers []*Server) map[hubKey][]*Server {
	hubs := map[hubKey][]*Server{}
	for _, server := range servers {
		if key, inHub := hubOf(server.Source); inHub && !server.Status.LeftOut() {
			hubs[key] = append(hubs[key], server)
		}
	}
	return hubs
}

// price fills in the figures of a client's servers.
func (r *Report) price(client *Client) {
	for _, server := range client.Servers {
		server.Figures = figuresIn(server.Source.Client, 0, 0)
		server.Lazy = server.Figures
		if server.Status == Measured {
			r.priceServer(server)
		}
	}
	for _, members := range hubsOf(client.Servers) {
		r.priceHub(members)
	}
}

func (r *Report) priceServer(server *Server) {
	source, namespace := server.Source, namespaceOf(server)
	for _, tool := range r.surfaceOf(server, nil).Listed {
		shown := show(source.Client, namespace, *tool.Tool)
		row := Tool{Name: tool.Name, Dropped: shown.Dropped, Truncated: shown.Truncated, Listed: r.count(shown)}
		row.Tokens = r.audit.counter.Tool(tool.Name, tool.Tool.Description, tool.Tool.Schema)
		server.Tokens += row.Tokens
		server.Tools = append(server.Tools, row)
	}
	slices.SortStableFunc(server.Tools, func(a, b Tool) int { return b.Tokens - a.Tokens })
	server.Direct = r.Cost(server, nil)
	if source.Via == nil {
		server.Figures = r.Cost(server, source.Proxy)
		server.Lazy = server.Figures
		r.noteListing(server, r.surfaceOf(server, source.Proxy), 0, namespace)
		r.explainPins(server)
	}
}

// predict fills in what a default migration of the report's servers would leave.
func (r *Report) predict() {
	for server, verdict := range r.compile(r.servers(), Choice{}) {
		if server.Status != Measured || server.Source.Via != nil {
			continue
		}
		server.Lazy = verdict.Figures
		loaded := r.toolCosts(server, r.surfaceOf(server, verdict.proxyFor(server.Source)), 0, namespaceOf(server))
		for i, tool := range server.Tools {
			server.Tools[i].Lazy = loaded[tool.Name]
		}
	}
}

// Cost returns what a measured server puts in its client's context under its own entry:
// behind proxy, or started by the client itself when proxy is nil.
func (r *Report) Cost(server *Server, proxy *launch.Proxy) Figures {
	return r.costUnder(r.Settings, server, proxy)
}

func (r *Report) costUnder(chosen settings.Settings, server *Server, proxy *launch.Proxy) Figures {
	offered := r.surfaceUnder(chosen, server, proxy, false)
	if server.record != nil {
		return server.record.predict(offered, server.Source)
	}
	client, namespace := server.Source.Client, namespaceOf(server)
	figures := r.figures(client, namespace, offered.Tools(), offered.Instructions)
	if offered.Mode.Shortens() && client.DefersWholeDefinitions() {
		whole := r.surfaceUnder(chosen, server, proxy, true)
		figures.Deferred = r.figures(client, namespace, whole.Tools(), whole.Instructions).Deferred
	}
	return figures
}

func (r *Report) surfaceOf(server *Server, proxy *launch.Proxy) *surface.Surface {
	return r.surfaceUnder(r.Settings, server, proxy, false)
}

// surfaceUnder remembers what it builds, because fitting a budget asks for each mode many times.
func (r *Report) surfaceUnder(chosen settings.Settings, server *Server, proxy *launch.Proxy, deferring bool) *surface.Surface {
	complete := launch.Proxy{Mode: launch.Passthrough}
	if proxy != nil {
		complete = chosen.Complete(*proxy, server.Name)
	}
	key := surfaceKey{server.Catalog, fmt.Sprintf("%s %q %q %q", complete.Mode, complete.Pin, complete.Include, complete.Exclude), deferring}
	if server.surfaces[key] == nil {
		var rules []workspace.Rule
		if complete.Mode == launch.ToolSearch {
			rules = r.rulesFor(server)
		}
		if server.surfaces == nil {
			server.surfaces = map[surfaceKey]*surface.Surface{}
		}
		server.surfaces[key] = surface.Build([]surface.Server{server.behind(complete, rules)}, surface.Options{Mode: complete.Mode, ClientDefers: deferring})
	}
	return server.surfaces[key]
}

type surfaceKey struct {
	catalog   *catalog.Catalog
	options   string
	deferring bool
}

func (r *Report) rulesFor(server *Server) []workspace.Rule {
	if server.rules == nil {
		// An entry's include filter does not stand against tool search, since the migration to it would admit the meta-tools.
		server.rules = slices.DeleteFunc(append([]workspace.Rule{}, r.Workspace.RulesFor(server.Source)...), func(rule workspace.Rule) bool {
			return server.Mode != api.ToolSearch && rule.Effect == workspace.Toggle && rule.Text == server.Source.Format.IncludeKey
		})
	}
	return server.rules
}

func (s *Server) behind(proxy launch.Proxy, rules []workspace.Rule) surface.Server {
	return surface.Server{
		Name: s.Name, Catalog: s.Catalog, Rules: rules, Pin: proxy.Pin,
		Filters: []surface.Filter{{Include: s.Source.Include, Exclude: s.Source.Exclude}, {Include: proxy.Include, Exclude: proxy.Exclude}},
	}
}

// hubSurface sorts members, so that no figure depends on the order of their file. The surface's servers are in that order.
func (r *Report) hubSurface(members []*Server) *surface.Surface {
	slices.SortStableFunc(members, func(a, b *Server) int { return strings.Compare(a.Name, b.Name) })
	first := members[0].Source
	proxy := r.Settings.Complete(*first.Proxy, first.Via.Name)
	servers := make([]surface.Server, len(members))
	for i, member := range members {
		servers[i] = member.behind(r.audit.proxyOf(member.Source), r.rulesFor(member))
	}
	return surface.Build(servers, surface.Options{
		Mode: proxy.Mode, Hub: true, PrefixTools: proxy.PrefixTools, HubRules: r.Workspace.RulesForHub(first.Client, first.Via.Name),
	})
}

// priceHub gives each member its own listed tools and an equal part of the rest, so that the rows add up to the hub.
func (r *Report) priceHub(members []*Server) {
	offered := r.hubSurface(members)
	first := members[0].Source
	namespace := workspace.Namespace{Name: first.Via.Name, Title: launch.Program, AlwaysLoad: first.Via.Entry.AlwaysLoad}
	listed := make([][]catalog.Tool, len(members))
	for _, route := range offered.Listed {
		listed[route.Server] = append(listed[route.Server], route.Definition())
	}
	common := r.figures(first.Client, namespace, offered.Meta, offered.Instructions)
	sharers := 0
	for _, member := range members {
		if member.Status == Measured {
			sharers++
		}
	}
	for i, member := range members {
		if member.Status != Measured {
			continue
		}
		loaded, deferred := common.Loaded/sharers, 0
		if common.Loaded -= loaded; common.Deferred != nil {
			deferred = *common.Deferred / sharers
			*common.Deferred -= deferred
		}
		sharers--
		member.Figures = r.figures(first.Client, namespace, listed[i], "").Plus(figuresIn(first.Client, loaded, deferred))
		member.Lazy = member.Figures
		r.noteListing(member, offered, i, namespace)
	}
}

// noteListing records how the surface lists the tools of its server at this index.
func (r *Report) noteListing(server *Server, offered *surface.Surface, index int, namespace workspace.Namespace) {
	listed, refused := routesOf(offered.Listed, index), routesOf(offered.Refused, index)
	loaded := r.toolCosts(server, offered, index, namespace)
	server.Fallback = offered.Fallback
	for i := range server.Tools {
		tool := &server.Tools[i]
		route, isListed := listed[tool.Name]
		tool.Pinned, tool.Refused, tool.Loaded, tool.Lazy = route.Why, refused[tool.Name].Why, loaded[tool.Name], loaded[tool.Name]
		tool.Named, tool.Whole = isListed, isListed && route.Form == surface.Whole
	}
}

// toolCosts returns what each listed tool of the surface's server at this index loads, by its own name.
func (r *Report) toolCosts(server *Server, offered *surface.Surface, index int, namespace workspace.Namespace) map[string]int {
	costs := map[string]int{}
	for name, route := range routesOf(offered.Listed, index) {
		costs[name] = r.count(show(server.Source.Client, namespace, route.Definition()))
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

// count returns what a tool loads, which is nothing if the client drops it.
func (r *Report) count(shown workspace.Shown) int {
	if shown.Dropped != "" {
		return 0
	}
	return r.audit.counter.Tool(shown.Name, shown.Description, shown.Schema)
}

// figures counts what a client sends its model for one entry.
func (r *Report) figures(client *workspace.Client, namespace workspace.Namespace, tools []catalog.Tool, instructions string) Figures {
	counter := r.audit.counter
	loaded, deferred := 0, 0
	if instructions != "" || len(tools) > 0 {
		whenLoaded, whenDeferred := client.Instructions(namespace, instructions)
		loaded, deferred = counter.Count(whenLoaded), counter.Count(whenDeferred)
	}
	taken := map[string]bool{}
	for _, tool := range tools {
		shown := show(client, namespace, tool)
		if shown.Dropped != "" || taken[shown.Name] {
			continue
		}
		taken[shown.Name] = true
		count := r.count(shown)
		loaded += count
		if !shown.AlwaysLoaded {
			count = counter.Count(shown.Deferred)
		}
		deferred += count
	}
	return figuresIn(client, loaded, deferred)
}

func show(client *workspace.Client, namespace workspace.Namespace, tool catalog.Tool) workspace.Shown {
	return client.Show(namespace, workspace.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema, Meta: tool.Meta})
}

func namespaceOf(server *Server) workspace.Namespace {
	title := gjson.Get(server.Catalog.ServerInfo, "title").Str
	if title == "" {
		title = gjson.Get(server.Catalog.ServerInfo, "name").Str
	}
	return workspace.Namespace{Name: server.Source.RuleName, Title: title, AlwaysLoad: server.Source.Entry.AlwaysLoad}
}
