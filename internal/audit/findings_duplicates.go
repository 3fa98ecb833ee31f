package audit

import (
	"fmt"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// duplicates compares the servers of one client. Of two alike, the one that comes later in the configs is the copy.
func (f *finder) duplicates(client *Client) {
	launches := map[string]*Server{}
	owners := toolOwners{byName: map[string]*Server{}, byWording: map[wording]*Server{}}
	rows := map[*workspace.Server]*Server{}
	for _, server := range client.Servers {
		rows[server.Source] = server
	}
	for _, source := range f.Workspace.Servers {
		server := rows[source]
		if server == nil || source.State != workspace.Active || server.Mode == api.Isolated {
			continue
		}
		key := launchKey(server)
		if first := launches[key]; first != nil {
			f.duplicateServer(server, first)
			continue
		}
		if launches[key] = server; server.Status != Measured {
			continue
		}
		for _, shared := range owners.claim(server) {
			f.duplicateTools(server, shared)
		}
	}
}

// launchKey is equal for two entries that give the same tools from the same source.
func launchKey(server *Server) string {
	source := server.Source
	spec := source.Launch
	spec.Project = ""
	filters := [][]string{source.Include, source.Exclude}
	if source.Proxy != nil && len(source.Proxy.Include)+len(source.Proxy.Exclude) > 0 {
		filters = append(filters, source.Proxy.Include, source.Proxy.Exclude)
	}
	return fmt.Sprintf("%s %d %q", catalog.Key(spec), server.Tokens, filters)
}

func (f *finder) duplicateServer(server, first *Server) {
	fix := "Remove one of them."
	if server.Source.Launch.Remote() {
		fix = "Remove one of them, unless they sign in to different accounts."
	}
	f.add(server, "", Finding{
		Rule: ruleDuplicateServer, Severity: Warning, Tokens: server.Loaded, Fix: fix,
		Message: fmt.Sprintf("%s is the same server as %s, with the same settings, and the client starts both.", label(server.Name), label(first.Name)),
	})
}

// A wording is what makes two tools the same to a model. The schema stands in for a missing description.
type wording struct{ name, text string }

// toolOwners know the first server to load each tool.
type toolOwners struct {
	byName    map[string]*Server
	byWording map[wording]*Server
}

// An overlap is what a server's tools have in common with those of an earlier one.
type overlap struct {
	with *Server
	// alike have the same name and wording, and cost tokens. namesakes have only the name.
	alike, namesakes []string
	tokens           int
}

// claim takes the loaded tools of server, and returns its overlaps with the servers before it.
func (o toolOwners) claim(server *Server) []*overlap {
	var overlaps []*overlap
	byServer := map[*Server]*overlap{}
	with := func(other *Server) *overlap {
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
func (o *overlap) areConfusable(server *Server) bool {
	const many = 5
	specific := slices.ContainsFunc(o.namesakes, func(name string) bool { return len(plain.Words(name)) > 1 })
	return (specific || len(o.namesakes) >= many) && 3*len(o.namesakes) >= min(len(server.Tools), len(o.with.Tools))
}

func (f *finder) duplicateTools(server *Server, shared *overlap) {
	name, other := label(server.Name), label(shared.with.Name)
	switch {
	case len(shared.alike) > 0:
		f.add(server, shared.with.Name, Finding{
			Rule: ruleDuplicateTool, Severity: Warning, Tokens: shared.tokens,
			Message: fmt.Sprintf("%s has %s that %s has too, with the same name and description (%s).",
				name, plain.Count(len(shared.alike), "tool"), other, labelSome(shared.alike)),
			Fix: "Turn one server off, or if you need both, have `mcpbudget migrate` hide their definitions.",
		})
	case shared.areConfusable(server):
		f.add(server, shared.with.Name, Finding{
			Rule: ruleDuplicateTool, Severity: Note,
			Message: fmt.Sprintf("%s and %s have %s in common (%s), which the model has to tell apart.",
				name, other, plain.Count(len(shared.namesakes), "tool name"), labelSome(shared.namesakes)),
			Fix: "If a project needs only one of them, turn the other off there.",
		})
	}
}
