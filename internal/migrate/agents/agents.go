// Package agents edits the frontmatter of agents and skills. It declares the lazy servers that a document uses
// in its mcp: field, gives an agent an inline server (an item) for each server that is isolated for it,
// generates an agent for a skill that needs one, and undoes all of that.
package agents

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/gitignore"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/workspace"
)

// An Editor makes one draft's edits to the agents and skills that its options cover.
type Editor struct {
	draft     *edit.Draft
	workspace *workspace.Workspace
	options   selection.Options
	ignored   gitignore.Cache
	// changes holds what WriteItems is to do in each document.
	changes map[*documents.Document]*itemChange
}

// NewEditor returns an editor for the documents of a workspace that was loaded with these options.
func NewEditor(draft *edit.Draft, ws *workspace.Workspace, options selection.Options) *Editor {
	return &Editor{draft, ws, options, gitignore.Cache{}, map[*documents.Document]*itemChange{}}
}

// currentFront returns a document's frontmatter with the draft's edits so far.
func (e *Editor) currentFront(document *documents.Document) *frontmatter.Doc {
	if f := e.draft.Find(document.File.RealPath); f != nil {
		return frontmatter.Parse(string(f.Text()))
	}
	return document.Front
}

// setFront records an edit of a document's frontmatter, which is about these servers.
func (e *Editor) setFront(document *documents.Document, front *frontmatter.Doc, when edit.Stage, servers ...string) *edit.File {
	f := e.draft.File(document.File)
	f.SetText([]byte(front.Source), when, servers...)
	return f
}

func (e *Editor) covers(document *documents.Document) bool {
	return e.options.Covers(e.workspace, document.File.Path)
}

// A Need says that a document uses a lazy server.
type Need struct {
	Document *documents.Document
	Server   *clients.Server
}

// Declare writes into each document's mcp: field the servers that it needs and does not declare yet.
func (e *Editor) Declare(needs []Need) {
	additions := map[*documents.Document][]documents.Declaration{}
	for _, need := range needs {
		document, server := need.Document, need.Server
		if document.Declares(server) || document.Generated() || document.Defines(server.Name) {
			continue
		}
		// A required name would fail the gate wherever the document is read without the server.
		addition := documents.Declaration{Name: server.Name, Optional: !e.isDefinedWherever(server, document)}
		if at := slices.Index(namesOf(additions[document]), server.Name); at < 0 {
			additions[document] = append(additions[document], addition)
		} else if !addition.Optional {
			additions[document][at] = addition
		}
	}
	for _, document := range e.workspace.Agents {
		if added := additions[document]; len(added) > 0 && !document.Foreign && e.covers(document) {
			e.declareIn(document, added)
		}
	}
}

func (e *Editor) declareIn(document *documents.Document, added []documents.Declaration) {
	if obstacle := obstacleToEditing(document); obstacle != "" {
		e.draft.Note(fmt.Sprintf("%s gets no mcp: field, because %s. The tools that it names stay listed.",
			e.workspace.ShortPath(document.File.Path), obstacle))
		return
	}
	front, written := declare(document.Front, added)
	if len(written) > 0 {
		e.setFront(document, front, edit.AfterConfigs, namesOf(written)...)
	}
	if left := lists.Without(added, written...); len(left) > 0 {
		e.draft.Note(fmt.Sprintf("%s: mcp: is left without %s, which not everyone who has this file has defined; it can go under optional:.",
			e.workspace.ShortPath(document.File.Path), plain.Line(strings.Join(namesOf(left), ", "))))
	}
}

func obstacleToEditing(document *documents.Document) string {
	if flaw := document.Flaw; flaw != nil {
		return fmt.Sprintf("%s (line %d)", flaw.Problem, flaw.Line)
	}
	if edit.CheckWritable(document.File.RealPath) != nil {
		return "it is read-only"
	}
	return ""
}

// isDefinedWherever reports whether server is defined wherever document is read: in every project if the document is
// the user's, and for every teammate if it is the project's.
func (e *Editor) isDefinedWherever(server *clients.Server, document *documents.Document) bool {
	if document.Scope == clients.User {
		return server.Scope == clients.User && !document.File.Shared
	}
	config, _ := servermap.Home(server)
	return server.Scope == clients.Project && config.Shared && paths.Within(server.Launch.Project, document.Base) &&
		(!e.ignored.Ignores(config.Path) || e.ignored.Ignores(document.File.Path))
}

func namesOf(declared []documents.Declaration) []string {
	names := make([]string, len(declared))
	for i, declaration := range declared {
		names[i] = declaration.Name
	}
	return names
}
