// Package usagetable keeps a table of the lazy servers in a guide, such as CLAUDE.md or AGENTS.md.
// The table tells the model what each server is for, and how to reach it.
package usagetable

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/gitignore"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/workspace"
)

// An Editor makes one draft's edits to the guides that its options cover.
type Editor struct {
	draft *edit.Draft
	// before and after are the workspace as it was read, and with the draft's changes.
	before, after *workspace.Workspace
	options       selection.Options
	ignored       gitignore.Cache
	// guides are the files that have a table, or are to get one.
	guides []*edit.File
}

// NewEditor returns an editor for a finished draft, which turns the workspace before into after.
func NewEditor(draft *edit.Draft, before, after *workspace.Workspace, options selection.Options) *Editor {
	return &Editor{draft: draft, before: before, after: after, options: options, ignored: gitignore.Cache{}}
}

// Require has Write start a table in the guide for a server of after, if that is a lazy server.
func (e *Editor) Require(server *clients.Server) {
	if !isListable(server) {
		return
	}
	leftOut := "The usage table leaves out the " + string(server.Scope) + " servers of " + server.Client.Title
	path := e.after.GuideFor(server)
	if path == "" || !e.options.Covers(e.before, path) {
		e.draft.Note(leftOut + ": it reads no CLAUDE.md or AGENTS.md within --scope that they could go in.")
		return
	}
	if e.wouldPublish(path, server) {
		e.draft.Note(leftOut + ": they are yours alone, and git shares " + e.before.ShortPath(path) + " with your teammates.")
		return
	}
	guide, err := e.draft.Read(path)
	if err != nil {
		e.draft.Problem(path, 0, "no usage table was written: "+err.Error())
		return
	}
	e.guides = lists.AppendNew(e.guides, guide)
}

func isListable(server *clients.Server) bool {
	return server.Proxy != nil && server.State == clients.Active
}

// wouldPublish reports whether a row for server in a guide would tell teammates of a server that they do not have.
func (e *Editor) wouldPublish(guide string, server *clients.Server) bool {
	if server.Scope == clients.Project || server.Client.HasPersonalGuides || !paths.Within(e.before.Root, guide) {
		return false
	}
	return e.before.InCheckout() && !e.ignored.Ignores(guide)
}

// Write brings up to date the table in each guide that has one or is to get one.
// It adds rows only for the servers of after that are keys of catalogs.
func (e *Editor) Write(catalogs map[*clients.Server]*catalog.Catalog) {
	for _, guide := range e.before.Guides {
		if _, _, found := documents.FindTable(guide.Front.Source); found && !guide.Foreign && e.options.Covers(e.before, guide.File.Path) {
			e.guides = lists.AppendNew(e.guides, e.draft.File(guide.File))
		}
	}
	for _, guide := range e.guides {
		if bytes.IndexByte(guide.Text(), 0) >= 0 {
			e.draft.Problem(guide.Path, 0, "no usage table was written, because the file is not UTF-8; save it as UTF-8")
			continue
		}
		guide.SetText(withTable(guide.Text(), e.rowsFor(guide, catalogs)), edit.AfterLazyFiles)
		folder := filepath.Dir(guide.Path)
		guide.OwnsFolder = strings.HasPrefix(filepath.Base(folder), ".") && folder != e.before.Root
	}
}

// rowsFor returns the rows of a guide's table, by the servers' names.
func (e *Editor) rowsFor(guide *edit.File, catalogs map[*clients.Server]*catalog.Catalog) map[string]string {
	belongs := func(server *clients.Server) bool {
		return isListable(server) && e.after.RealPath(e.after.GuideFor(server)) == guide.RealPath && !e.wouldPublish(guide.Path, server)
	}
	purposes, rows := purposesIn(string(guide.Text())), map[string]string{}
	servers := slices.Clone(e.after.Servers)
	for _, name := range slices.Sorted(maps.Keys(purposes)) {
		servers = append(servers, e.after.Namesakes(name)...)
	}
	for _, server := range servers {
		name := nameCell(server.Name)
		purpose, listed := purposes[name]
		offered, audited := catalogs[server]
		if (listed || audited) && rows[name] == "" && belongs(server) {
			rows[name] = tableRow(name, cmp.Or(purposeOf(server, offered), purpose), wayTo(e.after, server, offered))
		}
	}
	return rows
}

// withTable returns a guide with a table of these rows, or with none if there are none. Nil is no file.
//
// A new table follows a blank line and ends as the file did, with or without a line ending,
// so that taking it out gives back the same bytes.
func withTable(content []byte, rows map[string]string) []byte {
	text, ending := string(content), "\n"
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		ending = "\r\n"
	}
	table := strings.ReplaceAll(tableOf(rows), "\n", ending)
	start, end, found := documents.FindTable(text)
	switch {
	case found && len(rows) > 0:
		return []byte(text[:start] + table + text[end:])
	case found:
		return withoutTable(text[:start], text[end:], ending)
	case len(rows) == 0:
		return content
	case content == nil:
		return []byte(table + ending)
	case text == "" || strings.HasSuffix(text, "\n"):
		return []byte(text + ending + table + ending)
	}
	return []byte(text + ending + ending + table)
}

func withoutTable(before, after, ending string) []byte {
	rest, ended := strings.CutPrefix(after, ending)
	switch {
	case before == "" && rest == "":
		return nil
	case !ended && rest == "":
		before = strings.TrimSuffix(strings.TrimSuffix(before, ending), ending)
	case before == ending || strings.HasSuffix(before, "\n"+ending):
		before = strings.TrimSuffix(before, ending)
	}
	return append([]byte{}, before+rest...)
}
