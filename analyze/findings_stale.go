package analyze

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

// A mention is one rule in one place. It can apply to several servers, since different names may be spelled alike.
type mention struct {
	file, text string
	line       int
}

// staleReferences reports the rules that name a tool exactly, where every server that they could mean
// was measured and has no such tool.
func (f *finder) staleReferences() {
	type suspect struct {
		server *Server
		rule   workspace.Rule
	}
	var suspects []suspect
	settled := map[mention]bool{}
	for _, client := range f.Clients {
		for _, server := range client.Servers {
			judgeable := server.Status == Measured && !f.hasUnseenNamesake(server)
			var names []string
			if judgeable {
				names = callableNames(server)
			}
			for _, rule := range f.rulesFor(server) {
				switch {
				// With "__" in it, the rule may be for a server whose name starts as this one's does.
				case rule.Exact == "" || rule.File == "" || strings.Contains(rule.Exact, "__"):
				case !judgeable || slices.ContainsFunc(names, rule.Matches):
					settled[mention{rule.File, rule.Text, rule.Line}] = true
				default:
					suspects = append(suspects, suspect{server, rule})
				}
			}
		}
	}
	for _, s := range suspects {
		if at := (mention{s.rule.File, s.rule.Text, s.rule.Line}); !settled[at] {
			settled[at] = true
			f.staleReference(s.server, s.rule.Exact, string(s.rule.Effect), at)
		}
	}
}

// hasUnseenNamesake reports whether the options leave out another server of this name, whose rules look like its own.
func (f *finder) hasUnseenNamesake(server *Server) bool {
	options := f.audit.options
	if len(options.Command) > 0 {
		return true
	}
	return slices.ContainsFunc(f.Workspace.Namesakes(workspace.ClaudeName(server.Source.RuleName)), func(other *workspace.Server) bool {
		audited := options.Selects(other) && len(options.Configs) == 0 && (len(options.Clients) == 0 || slices.Contains(options.Clients, other.Client.ID))
		return !audited && catalog.Key(other.Launch) != catalog.Key(server.Source.Launch)
	})
}

// callableNames lists every tool that the server has, filtered out or not, and the proxy's own.
func callableNames(server *Server) []string {
	names := make([]string, 0, len(server.Catalog.Tools)+3)
	for _, tool := range server.Catalog.Tools {
		names = append(names, tool.Name)
	}
	return append(names, surface.SearchTools, surface.UseTool, surface.ReadTool)
}

func (f *finder) staleReference(server *Server, tool, holder string, at mention) {
	fix := "Remove the name, unless the server has this tool in other set-ups."
	if nearest := plain.Nearest(tool, callableNames(server)[:len(server.Catalog.Tools)]); nearest != "" {
		fix = fmt.Sprintf("Did you mean %s? If not, remove the name.", label(nearest))
	}
	f.add(server, tool, Finding{
		Rule: ruleStaleReference, Severity: Warning, File: at.file, Line: at.line, Fix: fix,
		Message: fmt.Sprintf("%s lists no tool named %s, so this part of the %s has no effect.", label(server.Name), label(tool), holder),
	})
}
