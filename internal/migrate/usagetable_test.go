package migrate

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"mcpbudget/internal/documents"
)

func TestUsageTable(t *testing.T) {
	const guide = "project/AGENTS.md"
	original := claudeProject(files{guide: "# Notes\n", claudeState: `{"mcpServers": {` + heavy("mine") + `}}`})
	l := newLab(t, original)
	l.migrate(Options{UsageTable: true})
	// A new CLAUDE.md would hide AGENTS.md from Claude Code, and a personal server is nothing to teammates.
	l.expectIn(l.read(guide), "# Notes\n\n"+documents.TableBegin,
		"| `db` | read, write, erase, list, find, copy, move, count | call its tools directly |\n")
	l.expectIn(l.read("home/.claude/CLAUDE.md"), "| `mine` |")
	if _, made := l.snapshot()["project/CLAUDE.md"]; made || strings.Contains(l.read(guide), "mine") {
		t.Errorf("the files are %q", l.snapshot())
	}

	l.migrate(hiding)
	l.expectIn(l.read(guide), "count | `mcp__db__search_tools`, then `mcp__db__use_tool` |\n")

	// The table is no use of a server, and a later migration keeps it true.
	l.edit(guide, documents.TableEnd+"\n", documents.TableEnd+"\nMore notes.\n")
	l.migrate(hub)
	l.expectIn(l.read(guide), "__use_tool` |\n"+documents.TableEnd+"\nMore notes.\n", "count | `mcp__mcpbudget")
	want := maps.Clone(original)
	want[guide] += "More notes.\n"
	l.revertsTo(want)
}

func TestAPersonalServerStaysOutOfAGuideThatGitShares(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	for gitignore, listed := range map[string]bool{"": false, "AGENTS.md": true} {
		l := newLab(t, files{projectCursor: config(heavy("ours")), "home/.cursor/mcp.json": config(heavy("mine")), "project/.gitignore": gitignore})
		l.check(exec.Command("git", "init", "-q", l.path("project")).Run())
		l.migrate(Options{UsageTable: true})
		if table := l.read("project/AGENTS.md"); !strings.Contains(table, "`ours`") || strings.Contains(table, "`mine`") != listed {
			t.Errorf("with %q ignored, the table is\n%s", gitignore, table)
		}
	}
}
