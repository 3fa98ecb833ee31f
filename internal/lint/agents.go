package lint

import (
	"fmt"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

const recompile = "run `mcpbudget migrate --isolate --apply`"

var undefinedServer = Rule{
	ID: "undefined-server", Summary: "An agent or a skill requires a server that no config defines",
	run: once(findUndefinedServers),
}

var staleCompiled = Rule{
	ID: "stale-compiled", Summary: "An agent's compiled servers are out of date",
	run: once(findStaleCompiled),
}

var unsafeFrontmatter = Rule{
	ID: "unsafe-frontmatter", Summary: "A file's frontmatter cannot be edited safely",
	run: once(findUnsafeFrontmatter),
}

// BrokenAgents returns the errors of agents and skills that cannot reach the servers that they declare, file by file.
// It needs no catalog and no tokenizer.
func BrokenAgents(ws *workspace.Workspace, chosen settings.Settings) []api.Finding {
	p := newPass(Input{Workspace: ws, Settings: chosen})
	for _, document := range p.checkableDocuments() {
		p.under(&undefinedServer).checkDeclared(document)
		p.under(&staleCompiled).checkItems(document)
	}
	p.under(&staleCompiled).checkIsolated()
	return slices.DeleteFunc(p.found, func(finding api.Finding) bool { return finding.Severity != api.Error })
}

func findUndefinedServers(p *pass) {
	for _, document := range p.checkableDocuments() {
		p.checkDeclared(document)
	}
}

func findStaleCompiled(p *pass) {
	for _, document := range p.checkableDocuments() {
		p.checkItems(document)
	}
	p.checkIsolated()
}

func findUnsafeFrontmatter(p *pass) {
	for _, document := range p.Workspace.Agents {
		if flaw := document.Flaw; flaw != nil && !document.Foreign && document.Front.Present() {
			p.addAt(document, flaw.Line, api.Finding{Severity: api.Warning, Fix: flaw.Fix}, "is never edited, because %s", flaw.Problem)
		}
	}
}

// checkableDocuments returns the user's own agents, skills and commands. There are none while a config cannot be
// read, since that may define any server.
func (p *pass) checkableDocuments() []*documents.Document {
	if p.Workspace.Incomplete() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Workspace.Agents), func(document *documents.Document) bool { return document.Foreign })
}

// addAt records a finding about a document, if the options select it. The message goes on from the document's title.
func (p *pass) addAt(document *documents.Document, line int, finding api.Finding, format string, args ...any) {
	finding.Rule, finding.File, finding.Line = p.rule.ID, document.File.Path, line
	finding.Message = plain.Line(document.Title() + " " + fmt.Sprintf(format, args...))
	if !p.Settings.Off[p.rule.ID] && p.Options.Covers(p.Workspace, finding.File) && selection.Allows(p.Options.Servers, finding.Server) {
		p.found = append(p.found, finding)
	}
}

func (p *pass) checkDeclared(document *documents.Document) {
	for _, declared := range document.Declared {
		name := declared.Name
		if declared.Optional || len(p.Workspace.Namesakes(name)) > 0 || document.Defines(name) {
			continue
		}
		where, fix := "no config defines", "define the server, or list it as optional: mcp: {optional: [NAME]}"
		if p.Workspace.Options.SharedOnly {
			where = "none of the project's shared configs defines"
		}
		if nearest := p.suggest(name); nearest != "" {
			fix = fmt.Sprintf("did you mean %q? If not, %s", nearest, fix)
		}
		p.addAt(document, declared.Line, api.Finding{Severity: api.Error, Server: name, Fix: fix},
			"requires the server %q, which %s", plain.Shorten(name, 80), where)
	}
}

func (p *pass) suggest(name string) string {
	nearest, known := p.nearest[name]
	if !known {
		nearest = plain.Nearest(name, p.Workspace.ServerNames())
		p.nearest[name] = nearest
	}
	return nearest
}

// checkItems holds an agent's compiled items to its mcp:, its tools: and the lazy file.
func (p *pass) checkItems(agent *documents.Document) {
	itemsHold := true
	for _, item := range agent.Items {
		problem := ""
		switch server := p.Workspace.Behind(item); {
		case server == nil:
			problem = "is not an isolated server in " + item.Proxy.Config
		case !agent.Declares(server):
			problem = "mcp: does not name"
		case item.Proxy.Digest != "" && item.Proxy.Digest != server.Digest():
			problem = "will not start, because its definition has changed since"
		case !item.Access().Equal(agent.AccessTo(server)):
			problem = "gives it other tools than tools: does"
		default:
			continue
		}
		itemsHold = false
		p.addAt(agent, item.Line, api.Finding{Severity: api.Error, Server: item.Proxy.Name, Fix: recompile},
			"has a compiled item for %q, which %s", item.Proxy.Name, problem)
	}
	mark, names, marked := agent.Front.Comment(documents.CompiledMark)
	if marked && itemsHold && names != documents.CompiledFor(agent.Declared) {
		p.addAt(agent, mark.Line, api.Finding{Severity: api.Error, Fix: recompile},
			"has items that were compiled before its mcp: was changed")
	}
}

func (p *pass) checkIsolated() {
	for _, server := range p.Workspace.Servers {
		if server.Isolated() {
			p.checkReach(server)
		}
	}
}

// checkReach finds what needs an isolated server and cannot reach it, and generated agents that have it for nothing.
func (p *pass) checkReach(server *clients.Server) {
	if slices.ContainsFunc(p.Workspace.Namesakes(server.Name), func(other *clients.Server) bool {
		return other.Client == server.Client && !other.Isolated() && other.State == clients.Active
	}) {
		return
	}
	finding := api.Finding{Server: server.Name, Fix: recompile}
	uses := slices.DeleteFunc(p.Workspace.UsesOf(server, nil), func(use documents.Use) bool { return !use.Needed() })
	running := map[*documents.Document]bool{}
	for _, use := range uses {
		document, runner := use.Document, p.Workspace.Runner(use.Document)
		running[runner] = true
		if document.Runs(server.Name) || document.Defines(server.Name) || (runner != nil && runner.Runs(server.Name)) {
			continue
		}
		finding.Severity = api.Error
		if document.Foreign || document.Kind == clients.Guide {
			finding.Severity = api.Warning
		}
		p.addAt(document, use.Line, finding, "uses %q, which is isolated and is not compiled for it", server.Name)
	}
	finding.Severity = api.Error
	for _, use := range uses {
		if use.Document.Generated() && !running[use.Document] {
			p.addAt(use.Document, use.Line, finding, "was generated with %q, which the skill that it runs does not use", server.Name)
		}
	}
}
