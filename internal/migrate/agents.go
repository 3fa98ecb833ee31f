package migrate

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// stagedFront returns a document's frontmatter with the draft's edits so far.
func (d *draft) stagedFront(document *workspace.Document) *frontmatter.Doc {
	if f := d.byPath[document.File.RealPath]; f != nil {
		return frontmatter.Parse(string(f.content))
	}
	return document.Front
}

// stageFront records an edit of a document's frontmatter, which is about these servers.
func (d *draft) stageFront(document *workspace.Document, front *frontmatter.Doc, when stage, servers ...string) *file {
	f := d.file(document.File)
	d.setText(f, []byte(front.Source), when, servers...)
	return f
}

func (d *draft) covers(options audit.Options, document *workspace.Document) bool {
	return options.Covers(d.workspace, document.File.Path)
}

// declareServers writes into each agent, and under --skills each skill, the lazy servers that it uses.
func (m *migration) declareServers() {
	additions := map[*workspace.Document][]workspace.Declaration{}
	add := func(document *workspace.Document, server *workspace.Server) {
		if document.Declares(server) || document.Generated() || document.Defines(server.Name) {
			return
		}
		// A required name would fail the gate wherever the document goes without the server.
		addition := workspace.Declaration{Name: server.Name, Optional: !m.accompanies(server, document)}
		if at := slices.IndexFunc(additions[document], func(d workspace.Declaration) bool { return d.Name == server.Name }); at < 0 {
			additions[document] = append(additions[document], addition)
		} else if !addition.Optional {
			additions[document][at] = addition
		}
	}
	for _, e := range m.entries {
		for _, row := range e.audited {
			if e.outcome() == launch.Direct || row.Source.State == workspace.Off || row.Source.State == workspace.Shadowed {
				continue
			}
			for _, use := range m.report.Uses(row) {
				if kind := use.Document.Kind; use.Named && (kind == workspace.Agent || kind == workspace.Skill && m.options.Skills) {
					add(use.Document, row.Source)
				}
			}
		}
		for _, holder := range e.holders {
			if holder.Kind == workspace.Agent {
				add(holder, e.lead.Source)
			}
		}
	}
	for _, document := range m.workspace.Agents {
		if added := additions[document]; len(added) > 0 && !document.Foreign && m.covers(m.report.Options(), document) {
			m.declareIn(document, added)
		}
	}
}

func (m *migration) declareIn(document *workspace.Document, added []workspace.Declaration) {
	if obstacle := obstacleToEditing(document); obstacle != "" {
		m.plan.note(fmt.Sprintf("%s gets no mcp: field, because %s. The tools that it names stay listed.",
			m.shortPath(document.File.Path), obstacle))
		return
	}
	front, written := declare(document.Front, added)
	if len(written) > 0 {
		m.stageFront(document, front, afterConfigs, namesOf(written)...)
	}
	if left := slices.DeleteFunc(slices.Clone(added), func(d workspace.Declaration) bool { return slices.Contains(written, d) }); len(left) > 0 {
		m.plan.note(fmt.Sprintf("%s: mcp: is left without %s, which not everyone who has this file has defined; it can go under optional:.",
			m.shortPath(document.File.Path), plain.Line(strings.Join(namesOf(left), ", "))))
	}
}

func obstacleToEditing(document *workspace.Document) string {
	if flaw := document.Flaw; flaw != nil {
		return fmt.Sprintf("%s (line %d)", flaw.Problem, flaw.Line)
	}
	if checkWritable(document.File.RealPath) != nil {
		return "it is read-only"
	}
	return ""
}

// accompanies reports whether server is defined wherever document is read: in every project if the document is
// the user's, and for every teammate if it is the project's.
func (m *migration) accompanies(server *workspace.Server, document *workspace.Document) bool {
	if document.Scope == workspace.User {
		return server.Scope == workspace.User && !document.File.Shared
	}
	config, _ := homeOf(server)
	return server.Scope == workspace.Project && config.Shared && paths.Within(server.Launch.Project, document.Base) &&
		(!m.gitIgnores(config.Path) || m.gitIgnores(document.File.Path))
}

func namesOf(declared []workspace.Declaration) []string {
	names := make([]string, len(declared))
	for i, declaration := range declared {
		names[i] = declaration.Name
	}
	return names
}
