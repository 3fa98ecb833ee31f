package migrate

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/workspace"
)

// writeUsageTables keeps the tables that there are true, and under --usage-table starts those that are missing.
// after is the audit of the planned files.
func (m *migration) writeUsageTables(after *audit.Report) error {
	catalogs := map[*workspace.Server]*catalog.Catalog{}
	for _, client := range after.Clients {
		for _, row := range client.Servers {
			catalogs[row.Source] = row.Catalog
			if !m.options.UsageTable || !isListable(row.Source) {
				continue
			}
			leftOut := "The usage table leaves out the " + string(row.Source.Scope) + " servers of " + client.Title
			if path := guideFor(after.Workspace, row.Source); path == "" || !m.report.Options().Covers(m.workspace, path) {
				m.plan.note(leftOut + ": it reads no CLAUDE.md or AGENTS.md within --scope that they could go in.")
			} else if m.wouldPublish(path, row.Source) {
				m.plan.note(leftOut + ": they are yours alone, and git shares " + m.shortPath(path) + " with your teammates.")
			} else if f, err := m.readText(path); err != nil {
				m.plan.problem(path, 0, "no usage table was written: "+cause(err).Error())
			} else {
				m.guides = appendNew(m.guides, f)
			}
		}
	}
	m.refreshTables(after.Workspace, m.report.Options(), catalogs)
	return m.finish()
}

func isListable(server *workspace.Server) bool {
	return server.Proxy != nil && server.State == workspace.Active
}

// wouldPublish reports whether a row for server in a guide would tell teammates of a server that they do not have.
func (d *draft) wouldPublish(guide string, server *workspace.Server) bool {
	// Claude Code's personal servers go in personal guides.
	if server.Scope == workspace.Project || server.Client.ID == workspace.ClaudeCodeID || !paths.Within(d.workspace.Root, guide) {
		return false
	}
	return d.workspace.InCheckout() && !d.gitIgnores(guide)
}

// refreshTables rewrites the table in each guide that has one or is to get one. It adds rows only for the servers in catalogs.
func (d *draft) refreshTables(after *workspace.Workspace, options audit.Options, catalogs map[*workspace.Server]*catalog.Catalog) {
	for _, guide := range d.workspace.Guides {
		if _, _, found := workspace.FindTable(guide.Front.Source); found && !guide.Foreign && d.covers(options, guide) {
			d.guides = appendNew(d.guides, d.file(guide.File))
		}
	}
	for _, f := range d.guides {
		if bytes.IndexByte(f.content, 0) >= 0 {
			d.plan.problem(f.path, 0, "no usage table was written, because the file is not UTF-8; save it as UTF-8")
			continue
		}
		belongs := func(server *workspace.Server) bool {
			return isListable(server) && after.RealPath(guideFor(after, server)) == f.realPath && !d.wouldPublish(f.path, server)
		}
		purposes, rows := purposesIn(string(f.content)), map[string]string{}
		servers := slices.Clone(after.Servers)
		for _, name := range slices.Sorted(maps.Keys(purposes)) {
			servers = append(servers, after.Namesakes(name)...)
		}
		for _, server := range servers {
			name := nameCell(server.Name)
			purpose, listed := purposes[name]
			offered, audited := catalogs[server]
			if (listed || audited) && rows[name] == "" && belongs(server) {
				rows[name] = tableRow(name, cmp.Or(purposeOf(server, offered), purpose), wayTo(after, server))
			}
		}
		content := withTable(f.content, rows)
		d.setText(f, content, afterLazyFiles)
		f.ownsFolder = strings.HasPrefix(filepath.Base(filepath.Dir(f.path)), ".") && filepath.Dir(f.path) != d.workspace.Root
	}
}

// guideFor returns the guide whose table lists a server, which need not exist, or "" if there is none.
// A personal server goes in a personal guide wherever its client has one.
func guideFor(ws *workspace.Workspace, server *workspace.Server) string {
	id, personal := server.Client.ID, server.Scope != workspace.Project
	folder := cmp.Or(server.Launch.Project, ws.Root)
	var names []string
	switch {
	case id == workspace.ClaudeCodeID && server.Scope == workspace.Local:
		// A new CLAUDE.local.md would stop Claude Code from reading AGENTS.md.
		if filepath.Base(chooseGuide(ws, folder, "CLAUDE.local.md", "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")) == "AGENTS.md" {
			return ""
		}
		names = []string{"CLAUDE.local.md"}
	case id == workspace.ClaudeCodeID && (personal || !paths.Within(ws.Root, folder)):
		return ws.PersonalPath(".claude/CLAUDE.md")
	case id == workspace.ClaudeCodeID:
		// It reads AGENTS.md only while there is no CLAUDE.md.
		names = []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"}
	case id == workspace.CodexID && personal:
		return ws.PersonalPath(".codex/AGENTS.md")
	case id == workspace.CursorID || id == workspace.VSCodeID:
		names = []string{"AGENTS.md", "CLAUDE.md"}
	case id == workspace.CodexID || id == workspace.WindsurfID:
		names = []string{"AGENTS.md"}
	}
	if names == nil || folder == ws.Options.Machine.Home {
		return ""
	}
	return chooseGuide(ws, folder, names...)
}

// chooseGuide returns the first of the files that has a table, or else the first that exists, or else the first.
func chooseGuide(ws *workspace.Workspace, folder string, names ...string) string {
	existing := ""
	for _, name := range names {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if file, _ := ws.ReadFile(path); file != nil && bytes.Contains(file.Source, []byte(workspace.TableEnd)) {
			return path
		} else if file != nil {
			existing = cmp.Or(existing, path)
		}
	}
	return cmp.Or(existing, filepath.Join(folder, names[0]))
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
	start, end, found := workspace.FindTable(text)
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
