package audit

import (
	"fmt"
	"slices"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// The rules about agents, skills and commands. Errors of the first two fail the gate.
const (
	ruleUndefinedServer   = "undefined-server"
	ruleStaleCompiled     = "stale-compiled"
	ruleUnsafeFrontmatter = "unsafe-frontmatter"
)

const recompile = "run `mcpbudget migrate --isolate --apply`"

// An agentChecker applies the rules about agents, skills and commands.
type agentChecker struct {
	ws    *workspace.Workspace
	found []Finding
	// nearest remembers the suggestion for each undefined name.
	nearest map[string]string
}

// agentFindings returns what is wrong in agents, skills and commands. It needs no catalog and no tokenizer.
func agentFindings(ws *workspace.Workspace) []Finding {
	c := &agentChecker{ws: ws, nearest: map[string]string{}}
	// A file that could not be read may define any server.
	allKnown := !ws.Incomplete()
	for _, document := range ws.Agents {
		if document.Foreign {
			continue
		}
		if flaw := document.Flaw; flaw != nil && document.Front.Present() {
			c.add(document, flaw.Line, Finding{Rule: ruleUnsafeFrontmatter, Severity: Warning, Fix: flaw.Fix},
				"is never edited, because %s", flaw.Problem)
		}
		if allKnown {
			c.checkDeclared(document)
			c.checkItems(document)
		}
	}
	for _, server := range ws.Servers {
		if server.Isolated() {
			c.checkReach(server)
		}
	}
	return c.found
}

func (c *agentChecker) add(document *workspace.Document, line int, finding Finding, format string, args ...any) {
	finding.File, finding.Line = document.File.Path, line
	finding.Message = plain.Line(document.Title() + " " + fmt.Sprintf(format, args...))
	c.found = append(c.found, finding)
}

func (c *agentChecker) checkDeclared(document *workspace.Document) {
	for _, declared := range document.Declared {
		name := declared.Name
		if declared.Optional || len(c.ws.Namesakes(name)) > 0 || document.Defines(name) {
			continue
		}
		where, fix := "no config defines", "define the server, or list it as optional: mcp: {optional: [NAME]}"
		if c.ws.Options.SharedOnly {
			where = "none of the project's shared configs defines"
		}
		if nearest := c.suggest(name); nearest != "" {
			fix = fmt.Sprintf("did you mean %q? If not, %s", nearest, fix)
		}
		c.add(document, declared.Line, Finding{Rule: ruleUndefinedServer, Severity: Error, Server: name, Fix: fix},
			"requires the server %q, which %s", plain.Shorten(name, 80), where)
	}
}

func (c *agentChecker) suggest(name string) string {
	nearest, known := c.nearest[name]
	if !known {
		nearest = plain.Nearest(name, c.ws.ServerNames())
		c.nearest[name] = nearest
	}
	return nearest
}

// checkItems holds an agent's compiled items to its mcp:, its tools: and the lazy file.
func (c *agentChecker) checkItems(agent *workspace.Document) {
	before := len(c.found)
	for _, item := range agent.Items {
		problem := ""
		switch server := c.ws.Behind(item); {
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
		c.add(agent, item.Line, Finding{Rule: ruleStaleCompiled, Severity: Error, Server: item.Proxy.Name, Fix: recompile},
			"has a compiled item for %q, which %s", item.Proxy.Name, problem)
	}
	mark, names, marked := agent.Front.Comment(workspace.CompiledMark)
	if marked && len(c.found) == before && names != workspace.CompiledFor(agent.Declared) {
		c.add(agent, mark.Line, Finding{Rule: ruleStaleCompiled, Severity: Error, Fix: recompile},
			"has items that were compiled before its mcp: was changed")
	}
}

// checkReach finds what needs an isolated server and cannot reach it, and generated agents that have it for nothing.
func (c *agentChecker) checkReach(server *workspace.Server) {
	if slices.ContainsFunc(c.ws.Namesakes(server.Name), func(other *workspace.Server) bool {
		return other.Client == server.Client && !other.Isolated() && other.State == workspace.Active
	}) {
		return
	}
	finding := Finding{Rule: ruleStaleCompiled, Server: server.Name, Fix: recompile}
	uses := slices.DeleteFunc(c.ws.UsesOf(server, nil), func(use workspace.Use) bool { return !use.Needed() })
	running := map[*workspace.Document]bool{}
	for _, use := range uses {
		document, runner := use.Document, c.ws.Runner(use.Document)
		running[runner] = true
		if document.Runs(server.Name) || document.Defines(server.Name) || runner != nil && runner.Runs(server.Name) {
			continue
		}
		if finding.Severity = Error; document.Foreign || document.Kind == workspace.Guide {
			finding.Severity = Warning
		}
		c.add(document, use.Line, finding, "uses %q, which is isolated and is not compiled for it", server.Name)
	}
	for _, use := range uses {
		if finding.Severity = Error; use.Document.Generated() && !running[use.Document] {
			c.add(use.Document, use.Line, finding, "was generated with %q, which the skill that it runs does not use", server.Name)
		}
	}
}
