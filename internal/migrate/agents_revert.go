package migrate

import (
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/workspace"
)

// restoreDocuments takes out of agents, skills and guides what was written for the servers that the plan gives back.
// It follows finish, so that a server that could not be given back keeps its items.
func (r *reversal) restoreDocuments() error {
	if len(r.workspace.Agents)+len(r.workspace.Guides) == 0 {
		return nil
	}
	after, err := r.options.Load(r.plan.overlay())
	if err != nil {
		return err
	}
	changes := itemChanges{}
	for _, document := range r.workspace.Agents {
		if document.Foreign || document.Flaw != nil {
			r.noteLeftItems(document)
			continue
		}
		for _, item := range document.Items {
			if r.selects(item.Proxy.Name) && after.Behind(item) == nil && (r.workspace.Behind(item) != nil || r.dangles(document, item, r.options)) {
				changes.drop(document, item.Proxy.Name)
			}
		}
		r.restoreField(document, after)
		// The user may have removed a generated agent.
		if document.Forks() && r.workspace.Runner(document) == nil && r.covers(r.options, document) &&
			strings.HasPrefix(document.Front.Get(agentKey).Text, generatedPrefix) {
			r.stageFront(document, withdraw(r.stagedFront(document), agentKey), afterConfigs)
		}
	}
	if err := r.compile(changes); err != nil {
		return err
	}
	r.refreshTables(after, r.options, nil)
	return r.finish()
}

func (r *reversal) noteLeftItems(document *workspace.Document) {
	if len(document.Items) > 0 && !document.Foreign {
		r.plan.problem(document.File.Path, document.Flaw.Line,
			"its compiled items are left in it, because "+document.Flaw.Problem+"; "+document.Flaw.Fix+", and revert again")
	}
}

// restoreField undoes what migrations added to mcp:, newest first.
func (r *reversal) restoreField(document *workspace.Document, after *workspace.Workspace) {
	if len(document.Declared) == 0 || document.Generated() || !r.covers(r.options, document) {
		return
	}
	goes := func(name string) bool {
		// A personal agent may have the name of another project's server.
		servers := after.Namesakes(name)
		return r.selects(name) && !slices.ContainsFunc(servers, isBehindProxy) && (len(servers) > 0 || document.Scope == workspace.Project)
	}
	front, undone := document.Front, map[string]bool{}
	undo := func(earlier *frontmatter.Doc, ours func(name string) bool) {
		if edited, removed := undeclare(front, earlier, ours, goes); len(removed) > 0 {
			front = edited
			r.stageFront(document, front, afterConfigs, removed...)
		}
	}
	for _, saved := range historyOf(document.File.RealPath) {
		names := slices.Concat(saved.Entries...)
		if saved.Command == revertCommand {
			for _, name := range names {
				undone[name] = true
			}
		} else if content, intact := saved.content(); intact {
			undo(frontmatter.Parse(string(content)), func(name string) bool { return slices.Contains(names, name) && !undone[name] })
		}
	}
	// What is left may come from a migration that is older than every backup.
	if field, _ := front.Field(workspace.DeclarationKey); field.Start == front.Start {
		undo(front.Replace(field, ""), func(name string) bool { return r.wouldDeclare(document, name) })
	}
}

func isBehindProxy(server *workspace.Server) bool { return server.Proxy != nil }

// wouldDeclare reports whether a migration of which there is no backup would have written name into the document.
// The field then says nothing that the rest of the file does not.
func (r *reversal) wouldDeclare(document *workspace.Document, name string) bool {
	return slices.ContainsFunc(r.workspace.Namesakes(name), func(server *workspace.Server) bool {
		if !isBehindProxy(server) || r.mapOf(server).hasBackupOf(server.Name) {
			return false
		}
		return slices.ContainsFunc(r.usesOf(server), func(use workspace.Use) bool {
			return use.Named && use.Document == document || use.Needed() && r.workspace.Runner(use.Document) == document
		})
	})
}

// usesOf finds the uses of a server with what is known of its tools, starting nothing.
func (r *reversal) usesOf(server *workspace.Server) []workspace.Use {
	uses, known := r.uses[server]
	if !known {
		tools := slices.Clone(server.Proxy.Pin)
		if cached := (catalog.Store{Dir: userdir.Cache()}).Cached(server.Launch); cached != nil {
			for _, tool := range cached.Tools {
				tools = append(tools, tool.Name)
			}
		}
		uses = r.workspace.UsesOf(server, tools)
		r.uses[server] = uses
	}
	return uses
}
