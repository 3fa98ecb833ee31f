package migrate

import (
	"maps"
	"os"
	"strings"
	"testing"

	"mcpbudget/internal/machinetest"
)

const (
	projectClaude = "project/.mcp.json"
	agentA        = "project/.claude/agents/a.md"
	agentB        = "project/.claude/agents/b.md"
	skillS        = "project/.claude/skills/s/SKILL.md"
)

// document writes an agent or a skill with these further lines of frontmatter.
func document(name, front, body string) string {
	return "---\nname: " + name + "\ndescription: d\n" + front + "---\n" + body + "\n"
}

// claudeProject adds documents to a project that has the approved heavy servers db and web, and a light one.
func claudeProject(documents files) files {
	content := files{
		projectClaude:                         config(heavy("db"), heavy("web"), `"clock": {"command": "light"}`),
		"project/.claude/settings.local.json": `{"enableAllProjectMcpServers": true}`,
	}
	maps.Copy(content, documents)
	return content
}

func TestMigrateDeclaresTheLazyServersThatAnAgentUses(t *testing.T) {
	original := claudeProject(files{
		claudeState:                      `{"mcpServers": {` + heavy("mine") + `}}`,
		agentA:                           document("a", "tools: mcp__web, mcp__clock__read\n", "Call mcp__db__find."),
		agentB:                           document("b", "", "mcp__db__read mcp__mine__read"),
		"home/.claude/agents/u.md":       document("u", "", "mcp__db__read mcp__mine__read"),
		"project/.claude/agents/bad.md":  document("bad", "spilled\n", "mcp__web__erase"),
		"project/.claude/agents/deny.md": document("deny", "disallowedTools: mcp__db\n", "Browse the web."),
		"project/.gemini/agents/g.md":    document("g", "tools: [mcp_db_copy]\n", ""),
		skillS:                           document("s", "allowed-tools: mcp__web__list\n", ""),
	})
	l := newLab(t, original)
	l.expectIn(strings.Join(l.migrate(hiding).Notes, "\n"), "bad.md gets no mcp: field")
	l.expectIn(l.read(projectClaude), `"--pin", "copy", "--pin", "find", "--pin", "read"`, `"--pin", "erase", "--pin", "list"`)
	for name, field := range (files{
		agentA: "mcp: [db, web]\n", agentB: "mcp: {required: [db], optional: [mine]}\n",
		"home/.claude/agents/u.md":      "mcp: {required: [mine], optional: [db]}\n",
		"project/.claude/agents/bad.md": "", "project/.claude/agents/deny.md": "", "project/.gemini/agents/g.md": "", skillS: "",
	}) {
		if want := "---\n" + field + original[name][4:]; l.read(name) != want {
			t.Errorf("%s: got %q, want %q", name, l.read(name), want)
		}
	}
	l.migrate(Options{Skills: true})
	l.expectIn(l.read(skillS), "mcp: [web]\n")
	l.revertsTo(original)
}

func TestRevertKeepsWhatTheUserWrote(t *testing.T) {
	original := claudeProject(files{
		agentA: document("a", "mcp: [db]\n", "mcp__db__read"),
		agentB: document("b", "", "mcp__db__read"),
	})
	l := newLab(t, original)
	l.migrate(isolate)
	l.edit(agentB, "description: d", "description: better")
	want := maps.Clone(original)
	want[agentB] = strings.Replace(original[agentB], "description: d", "description: better", 1)
	l.revertsTo(want)

	// A field that was edited is the user's, and so is one that they write again after a revert.
	l.migrate(Options{})
	l.edit(agentB, "mcp: [db]", "mcp: [db, clock]")
	l.revert()
	l.expectIn(l.read(agentB), "mcp: [db, clock]\n")
	l.reset(original)
	l.migrate(Options{})
	l.revert()
	l.edit(agentB, "name: b", "mcp: [db]\nname: b")
	l.migrate(Options{})
	l.revert()
	l.expectIn(l.read(agentB), "mcp: [db]\n")
}

func TestRevertOfOneServerKeepsTheOthersInAgents(t *testing.T) {
	original := claudeProject(files{agentA: document("a", "mcp:\n  - clock\n", "mcp__db mcp__web")})
	l := newLab(t, original)
	l.migrate(Options{Isolate: true, UsageTable: true})
	l.selection.Servers = []string{"db"}
	l.revert()
	l.expectIn(l.read(agentA), "mcp:\n  - clock\n  - web\n", "mcpServers:\n  - web:")
	if guide := l.read("project/CLAUDE.md"); strings.Contains(guide, "`db`") || !strings.Contains(guide, "`web`") {
		t.Errorf("the table is:\n%s", guide)
	}
	l.selection.Servers = nil
	l.expectNoAgentFindings()
	l.revert()
	l.expect(original)
}

func TestAnAgentReachedByTwoPathsIsEditedOnce(t *testing.T) {
	l := newLab(t, claudeProject(files{agentA: document("a", "", "mcp__db"), projectCursor: config(heavy("db"))}))
	machinetest.Symlink(t, "../.claude/agents", l.path("project/.cursor/agents"))
	machinetest.Symlink(t, "a.md", l.path(agentB))
	l.migrate(Options{})
	if target, _ := os.Readlink(l.path(agentB)); target != "a.md" || strings.Count(l.read(agentA), "mcp: [db]\n") != 1 {
		t.Errorf("the link leads to %q, and the agent is %q", target, l.read(agentA))
	}
}
