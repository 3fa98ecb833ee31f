package agents

import (
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/workspace"
)

// A reversal is one run of Revert.
type reversal struct {
	*Editor
	maps     *servermap.Set
	catalogs catalog.Store
	// uses remembers the answers of usesOf.
	uses map[*clients.Server][]documents.Use
}

// Revert takes out of agents and skills what was written for the servers that the draft gives back to their clients.
// after is the workspace with the draft's configs, so a server that could not be given back keeps its items.
func (e *Editor) Revert(after *workspace.Workspace, maps *servermap.Set, catalogs catalog.Store) error {
	r := &reversal{e, maps, catalogs, map[*clients.Server][]documents.Use{}}
	for _, document := range e.workspace.Agents {
		if document.Foreign || document.Flaw != nil {
			r.noteLeftItems(document)
			continue
		}
		for _, item := range document.Items {
			gone := after.Behind(item) == nil && (e.workspace.Behind(item) != nil || e.wouldHaveFound(document, item))
			if gone && e.selects(item.Proxy.Name) {
				change := e.changeOf(document)
				change.dropped = append(change.dropped, item.Proxy.Name)
			}
		}
		r.restoreField(document, after)
		// The user may have removed a generated agent.
		namesGenerated := document.Forks() && strings.HasPrefix(document.Front.Get(agentKey).Text, generatedPrefix)
		if namesGenerated && e.workspace.Runner(document) == nil && e.covers(document) {
			e.setFront(document, withdraw(e.currentFront(document), agentKey), edit.AfterConfigs)
		}
	}
	return e.WriteItems()
}

func (r *reversal) noteLeftItems(document *documents.Document) {
	if len(document.Items) > 0 && !document.Foreign {
		r.draft.Problem(document.File.Path, document.Flaw.Line,
			"its compiled items are left in it, because "+document.Flaw.Problem+"; "+document.Flaw.Fix+", and revert again")
	}
}

// restoreField undoes what migrations added to mcp:, newest first.
func (r *reversal) restoreField(document *documents.Document, after *workspace.Workspace) {
	if len(document.Declared) == 0 || document.Generated() || !r.covers(document) {
		return
	}
	goes := func(name string) bool {
		// A personal agent may have the name of another project's server.
		servers := after.Namesakes(name)
		return r.selects(name) && !slices.ContainsFunc(servers, isBehindProxy) && (len(servers) > 0 || document.Scope == clients.Project)
	}
	front, undone := document.Front, map[string]bool{}
	undo := func(earlier *frontmatter.Doc, ours func(name string) bool) {
		if edited, removed := undeclare(front, earlier, ours, goes); len(removed) > 0 {
			front = edited
			r.setFront(document, front, edit.AfterConfigs, removed...)
		}
	}
	for _, saved := range r.draft.History(document.File.RealPath) {
		names := slices.Concat(saved.Entries...)
		if saved.Command == edit.Revert {
			for _, name := range names {
				undone[name] = true
			}
		} else if content, intact := saved.Content(); intact {
			undo(frontmatter.Parse(string(content)), func(name string) bool { return slices.Contains(names, name) && !undone[name] })
		}
	}
	// What is left may come from a migration that is older than every backup.
	if field, _ := front.Field(documents.DeclarationKey); field.Start == front.Start {
		undo(front.Replace(field, ""), func(name string) bool { return r.wouldDeclare(document, name) })
	}
}

func isBehindProxy(server *clients.Server) bool { return server.Proxy != nil }

// wouldDeclare reports whether a migration of which there is no backup would have written name into the document.
// The field then says nothing that the rest of the file does not.
func (r *reversal) wouldDeclare(document *documents.Document, name string) bool {
	return slices.ContainsFunc(r.workspace.Namesakes(name), func(server *clients.Server) bool {
		if !isBehindProxy(server) || r.maps.Of(server).HasBackupOf(server.Name) {
			return false
		}
		return slices.ContainsFunc(r.usesOf(server), func(use documents.Use) bool {
			return (use.Named && use.Document == document) || (use.Needed() && r.workspace.Runner(use.Document) == document)
		})
	})
}

// usesOf finds the uses of a server with what is known of its tools, starting nothing.
func (r *reversal) usesOf(server *clients.Server) []documents.Use {
	uses, known := r.uses[server]
	if !known {
		tools := slices.Clone(server.Proxy.Pin)
		if cached := r.catalogs.Cached(server.Launch); cached != nil {
			for _, tool := range cached.Tools {
				tools = append(tools, tool.Name)
			}
		}
		uses = r.workspace.UsesOf(server, tools)
		r.uses[server] = uses
	}
	return uses
}
