package lint

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

var duplicateServer = Rule{
	ID: "duplicate-server", Summary: "Two entries start the same server",
	run: eachClient(findDuplicateServers),
}

var duplicateTool = Rule{
	ID: "duplicate-tool", Summary: "Two servers offer the same tools",
	run: eachClient(findDuplicateTools),
}

// originals yields, in the order of the configs, each server that the main conversation gets, with the earlier one
// that it is a copy of, or nil.
func (p *pass) originals(servers []*price.Server) iter.Seq2[*price.Server, *price.Server] {
	rows := map[*clients.Server]*price.Server{}
	for _, server := range servers {
		rows[server.Source] = server
	}
	return func(yield func(server, original *price.Server) bool) {
		launches := map[string]*price.Server{}
		for _, source := range p.Workspace.Servers {
			server := rows[source]
			if server == nil || source.State != clients.Active || server.Mode == api.Isolated {
				continue
			}
			key := launchKey(server)
			if !yield(server, launches[key]) {
				return
			}
			launches[key] = cmp.Or(launches[key], server)
		}
	}
}

func findDuplicateServers(p *pass, servers []*price.Server) {
	for server, original := range p.originals(servers) {
		if original == nil {
			continue
		}
		fix := "Remove one of them."
		if server.Source.Launch.Remote() {
			fix = "Remove one of them, unless they sign in to different accounts."
		}
		p.add(server, "", api.Finding{
			Severity: api.Warning, Tokens: server.Loaded, Fix: fix,
			Message: fmt.Sprintf("%s is the same server as %s, with the same settings, and the client starts both.", label(server.Name), label(original.Name)),
		})
	}
}

func findDuplicateTools(p *pass, servers []*price.Server) {
	owners := toolOwners{byName: map[string]*price.Server{}, byWording: map[wording]*price.Server{}}
	for server, original := range p.originals(servers) {
		if original == nil && server.Status == api.Measured {
			for _, shared := range owners.claim(server) {
				p.addOverlap(server, shared)
			}
		}
	}
}

// launchKey is equal for two entries that give the same tools from the same source.
func launchKey(server *price.Server) string {
	source := server.Source
	spec := source.Launch
	spec.Project = ""
	filters := [][]string{source.Include, source.Exclude}
	if source.Proxy != nil && len(source.Proxy.Include)+len(source.Proxy.Exclude) > 0 {
		filters = append(filters, source.Proxy.Include, source.Proxy.Exclude)
	}
	return fmt.Sprintf("%s %d %q", catalog.Key(spec), server.Tokens, filters)
}

// A wording is what makes two tools the same to a model. The schema stands in for a missing description.
type wording struct{ name, text string }

// toolOwners know the first server to load each tool.
type toolOwners struct {
	byName    map[string]*price.Server
	byWording map[wording]*price.Server
}

// An overlap is what a server's tools have in common with those of an earlier one.
type overlap struct {
	with *price.Server
	// alike have the same name and wording, and cost tokens. namesakes have only the name.
	alike, namesakes []string
	tokens           int
}

// claim takes the loaded tools of server, and returns its overlaps with the servers before it.
func (o toolOwners) claim(server *price.Server) []*overlap {
	var overlaps []*overlap
	byServer := map[*price.Server]*overlap{}
	with := func(other *price.Server) *overlap {
		if byServer[other] == nil {
			byServer[other] = &overlap{with: other}
			overlaps = append(overlaps, byServer[other])
		}
		return byServer[other]
	}
	loaded := loadedTools(server)
	for _, tool := range server.Catalog.Tools {
		measured, ok := loaded[tool.Name]
		if !ok {
			continue
		}
		delete(loaded, tool.Name)
		words := wording{tool.Name, tool.Description}
		if words.text == "" {
			words.text = tool.Schema
		}
		if other := o.byWording[words]; other != nil {
			shared := with(other)
			shared.alike, shared.tokens = append(shared.alike, tool.Name), shared.tokens+measured.Listed
			continue
		}
		o.byWording[words] = server
		if other := o.byName[tool.Name]; other != nil {
			shared := with(other)
			shared.namesakes = append(shared.namesakes, tool.Name)
		} else {
			o.byName[tool.Name] = server
		}
	}
	return overlaps
}

// areConfusable reports whether shared names are more than chance: they make a third of one server's tools,
// and they are many or more specific than "search".
func (o *overlap) areConfusable(server *price.Server) bool {
	const many = 5
	specific := slices.ContainsFunc(o.namesakes, func(name string) bool { return len(plain.Words(name)) > 1 })
	return (specific || len(o.namesakes) >= many) && 3*len(o.namesakes) >= min(len(server.Tools), len(o.with.Tools))
}

func (p *pass) addOverlap(server *price.Server, shared *overlap) {
	name, other := label(server.Name), label(shared.with.Name)
	switch {
	case len(shared.alike) > 0:
		p.add(server, shared.with.Name, api.Finding{
			Severity: api.Warning, Tokens: shared.tokens,
			Message: fmt.Sprintf("%s has %s that %s has too, with the same name and description (%s).",
				name, plain.Count(len(shared.alike), "tool"), other, labelSome(shared.alike)),
			Fix: "Turn one server off. If you need both, give each only the tools that you use it for.",
		})
	case shared.areConfusable(server):
		p.add(server, shared.with.Name, api.Finding{
			Severity: api.Note,
			Message: fmt.Sprintf("%s and %s have %s in common (%s), which the model has to tell apart.",
				name, other, plain.Count(len(shared.namesakes), "tool name"), labelSome(shared.namesakes)),
			Fix: "If a project needs only one of them, turn the other off there.",
		})
	}
}
