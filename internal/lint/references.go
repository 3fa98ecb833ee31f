package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/price"
	"mcpbudget/internal/surface"
)

var staleReference = Rule{
	ID: "stale-reference", Summary: "A rule or an agent names a tool that does not exist",
	run: once(findStaleReferences),
}

// A reference is a place that names one tool of a server exactly.
type reference struct {
	server *price.Server
	// holder is what stands at the place, such as "deny rule".
	holder, file, tool string
	line               int
	matches            func(tool string) bool
}

// findStaleReferences reports the references for which every server that could be meant was measured and has no such tool.
// Several can be meant: two names may be spelled alike, and two clients may use one name.
func findStaleReferences(p *pass) {
	type spot struct {
		file, tool string
		line       int
	}
	var suspects []reference
	settled := map[spot]bool{}
	for _, server := range slices.Concat(p.Clients...) {
		references := append(p.documentReferences(server), p.ruleReferences(server)...)
		if len(references) == 0 {
			continue
		}
		judgeable := server.Status == api.Measured && !p.hasUnseenNamesake(server)
		names := append(toolNames(server), surface.LookupName(server.Catalog))
		if proxy := p.Pricer.Complete(server.Source.Proxy, server.Name); proxy != nil && proxy.MaxResult.Any() {
			names = append(names, launch.ReadResult, launch.ReadResultAside)
		}
		if server.Mode == api.ToolSearch {
			names = append(names, launch.MetaTools()...)
		}
		for _, ref := range references {
			if judgeable && !slices.ContainsFunc(names, ref.matches) {
				suspects = append(suspects, ref)
			} else {
				settled[spot{ref.file, ref.tool, ref.line}] = true
			}
		}
	}
	type naming struct{ file, server, tool string }
	reported := map[naming]bool{}
	for _, ref := range suspects {
		if named := (naming{ref.file, ref.server.Name, ref.tool}); !settled[spot{ref.file, ref.tool, ref.line}] && !reported[named] {
			reported[named] = true
			p.addStaleReference(ref)
		}
	}
}

func (p *pass) ruleReferences(server *price.Server) []reference {
	var references []reference
	for _, rule := range p.Pricer.Rules(server.Source) {
		// With "__" in it, the rule may be for a server whose name starts as this one's does.
		if rule.Exact != "" && rule.File != "" && !strings.Contains(rule.Exact, "__") {
			references = append(references, reference{server, string(rule.Effect), rule.File, rule.Exact, rule.Line, rule.Matches})
		}
	}
	return references
}

// documentReferences covers the user's own agents, skills and commands. A guide may as well be explaining names
// as using them, and mcp__forge__tool_name or mcp__forge__get_ does so anywhere.
func (p *pass) documentReferences(server *price.Server) []reference {
	if len(p.rivals(server)) > 0 {
		return nil
	}
	var references []reference
	for _, use := range server.Uses {
		document := use.Document
		if document.Kind == clients.Guide || document.Foreign || document.Defines(server.Name) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(use.Unlisted)) {
			if (slices.Contains(plain.Words(name), "tool") && !launch.IsMetaTool(name)) || strings.HasSuffix(name, "_") {
				continue
			}
			matches := func(tool string) bool { return clients.Spell(tool) == clients.Spell(name) }
			references = append(references, reference{server, string(document.Kind), document.File.Path, name, use.Unlisted[name], matches})
		}
	}
	return references
}

// hasUnseenNamesake reports whether the options leave out another server of this name, whose rules look like its own.
func (p *pass) hasUnseenNamesake(server *price.Server) bool {
	return slices.ContainsFunc(p.rivals(server), func(other *clients.Server) bool {
		return !p.Options.Selects(other) || !slices.Contains(p.Workspace.Servers, other)
	})
}

// rivals returns the entries, in any client, that are spelled like server and launch something else.
func (p *pass) rivals(server *price.Server) []*clients.Server {
	own := server.Source
	return slices.DeleteFunc(slices.Clone(p.Workspace.Namesakes(clients.Spell(own.RuleName))), func(other *clients.Server) bool {
		return sameEntry(other, own) || other.Definition() == own.Definition()
	})
}

// toolNames lists every tool that the server has, filtered out or not.
func toolNames(server *price.Server) []string {
	var names []string
	if server.Catalog != nil {
		for _, tool := range server.Catalog.Tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (p *pass) addStaleReference(ref reference) {
	severity, fix := api.Warning, "Remove the name, unless the server has this tool in other set-ups."
	if nearest := plain.Nearest(ref.tool, toolNames(ref.server)); nearest != "" {
		fix = fmt.Sprintf("Did you mean %s? If not, remove the name.", label(nearest))
	}
	if launch.IsMetaTool(ref.tool) && ref.holder == string(policy.Allow) {
		fix = "Remove the rule: tools are called by their own names now, so it approves nothing."
	} else if launch.IsMetaTool(ref.tool) {
		if ref.server.Source.Proxy != nil {
			severity = api.Error // What guarded the hidden tools no longer does.
		}
		fix = "Tools are called by their own names now, so this no longer applies to them. Write it for those names, or give the entry --mode tool-search."
	}
	p.add(ref.server, ref.tool, api.Finding{
		Severity: severity, File: ref.file, Line: ref.line, Fix: fix,
		Message: fmt.Sprintf("This %s names %s, but %s lists no such tool.", ref.holder, label(ref.tool), label(ref.server.Name)),
	})
}

func sameEntry(a, b *clients.Server) bool { return a.File == b.File && slices.Equal(a.Keys, b.Keys) }
