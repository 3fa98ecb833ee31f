package migrate

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/policy"
)

var isolate = Options{Isolate: true}

const generatedS = "project/.claude/agents/mcpbudget-s.md"

func (l *lab) agentFindings() string {
	report, err := audit.Audit(l.t.Context(), l.selection)
	l.check(err)
	var found []string
	for _, finding := range report.Findings {
		if finding.Rule == "stale-compiled" || finding.Rule == "undefined-server" {
			found = append(found, finding.Rule+": "+finding.Message)
		}
	}
	return strings.Join(found, "\n")
}

func (l *lab) expectNoAgentFindings() {
	l.Helper()
	if l.agentFindings() != "" {
		l.Fatalf("%s", l.agentFindings())
	}
}

func TestIsolateGivesEachAgentTheToolsThatItHad(t *testing.T) {
	original := claudeProject(files{
		projectClaude:                    config(`"db": {"command": "run", "env": {"KEY": "hush"}}`),
		agentA:                           document("a", "tools: Read, mcp__db__read, mcp__db__gone, mcp__db__er*\n", ""),
		agentB:                           document("b", "tools: Read\nmcpServers:\n  - db\n", ""),
		"project/.claude/agents/none.md": document("none", "tools: Read\nmcp: [db]\n", ""),
		claudeState:                      `{"mcpServers": {` + heavy("mine") + `}}`,
		"home/.claude/agents/u.md":       document("u", "mcp: [mine]\n", ""),
	})
	l := newLab(t, original)
	l.expectIn(strings.Join(l.migrate(isolate).Notes, "\n"), "The main conversation loses db and its 8 tools", "none.md had no tool of db")
	const start = `args: ["proxy", "--name", "db", "--mode", "passthrough", `
	const end = `"--config", ".mcp.lazy.json", "--client", "claude-code", "--server", "db", "--digest", "`
	l.expectIn(l.read(agentA), start+`"--include", "read", "--include", "gone", `+end)
	l.expectIn(l.read(agentB), "  - db\n  - db:\n", start+end)
	l.expectIn(l.read("project/.claude/agents/none.md"), start+`"--exclude", "*", `+end)
	l.expectIn(l.read("home/.claude/agents/u.md"), `"--config", "@ROOT@/home/.claude.lazy.json"`)
	l.expectNoAgentFindings()
	l.revert()
	l.expect(original)
}

func TestIsolateLeavesWrappedWhatAnythingElseNeeds(t *testing.T) {
	l := newLab(t, nil)
	for _, test := range []struct{ path, content, want string }{
		{skillS, document("s", "", "mcp__db__read"), "the skill s uses it, and runs in the main conversation"},
		{skillS, document("s", "context: fork\nagent: Explore\n", "mcp__db"), `runs in the agent "Explore"`},
		{"project/.claude/commands/c.md", "Call mcp__db__read.", "the command c uses it"},
		{"project/CLAUDE.md", "Call mcp__db__read.", "CLAUDE.md uses it, and is read by the main conversation"},
		{"project/.cursor/agents/c.md", document("c", "", "mcp__db"), "is for another client"},
		{"project/web/.claude/agents/n.md", document("n", "", "mcp__db"), "another folder"},
		{"home/.claude/agents/u.md", document("u", "", "mcp__db"), "serves other projects too"},
		{agentB, document("b", "spilled\n", "mcp__db"), "cannot be edited"},
		{agentB, document("b", "hint: \"a\" and \"b\"\n", "mcp__db"), "Claude Code cannot read its hint: (line 4)"},
		{agentB, "---\nname: b\n---\nmcp__db", "without a name and a description"},
		{agentB, document("b", "mcpServers:\n  x: {}\n", "mcp__db"), "is not a list"},
		{agentB, document("b", "hint: a: b\nmcpServers: [x]\n", "mcp__db"), "not strict YAML"},
		{agentB, document("b", "mcpServers:\n- db: {command: x}\n", "mcp__db"), "has an inline server of that name"},
		{agentB, document("b", "tools: mcp__db__use_tool\n", ""), "the proxy's own tools"},
		{agentA, document("a", "tools: Read\nmcp: [db]\n", ""), "gives none of its tools to the agent a"},
		{agentA, document("a", "", ""), "no agent declares it"},
		{"project/.claude/settings.local.json", "{}", "awaits approval"},
	} {
		l.reset(claudeProject(files{agentA: document("a", "mcp: [db]\n", "")}))
		l.write(files{test.path: test.content})
		l.expectIn(outcome(l.plan(isolate), "db"), "wrap outline", "not isolated: ", test.want)
	}
	l.reset(claudeProject(files{agentA: document("a", "mcp: [clock, mine]\n", ""), claudeState: `{"mcpServers": {` + heavy("mine") + `}}`}))
	plan := l.plan(Options{Isolate: true, All: true})
	l.expectIn(outcome(plan, "mine"), "is shared with teammates")
	l.expectIn(outcome(plan, "clock"), "wrap passthrough")
}

func TestIsolateFollowsHandEdits(t *testing.T) {
	l := newLab(t, claudeProject(files{agentA: document("a", "mcp: [db]\n", "")}))
	l.migrate(isolate)
	for _, test := range []struct{ path, old, replacement, finding, server, outcome string }{
		{agentA, "[db]", "[db, web]", "compiled before its mcp: was changed", "web", "move isolated"},
		{agentA, "name: a", "name: a\ntools: mcp__web__read", "other tools than tools: does", "db", "no longer isolated"},
		{agentA, "\ntools: mcp__web__read", "", "other tools than tools: does", "db", "move isolated"},
		{"project/.mcp.lazy.json", `["web"]}`, `["web", "-v"]}`, "its definition has changed", "web", "already isolated"},
		{agentA, "[db, web]", "[web]", `"db", which mcp: does not name`, "db", "outline: no longer isolated: no agent declares it"},
		{agentA, "[web]", "[]", `"web", which mcp: does not name`, "web", "outline: no longer isolated"},
	} {
		l.edit(test.path, test.old, test.replacement)
		l.expectIn(l.agentFindings(), test.finding)
		l.expectIn(outcome(l.migrate(isolate), test.server), test.outcome)
		l.expectNoAgentFindings()
	}
	if _, lazy := l.snapshot()["project/.mcp.lazy.json"]; lazy || l.read(agentA) != document("a", "mcp: []\n", "") {
		t.Errorf("something is left: %q", l.snapshot())
	}
}

func TestOnlyIsolateAcceptsAChangedDefinition(t *testing.T) {
	l := newLab(t, claudeProject(files{agentA: document("a", "mcp: [db]\n", "")}))
	l.migrate(isolate)
	l.edit("project/.mcp.lazy.json", `"run"`, `"other"`)
	l.migrate(Options{})
	l.expectIn(l.agentFindings(), "its definition has changed")
}

func TestAForkingSkillGetsAnAgent(t *testing.T) {
	l := newLab(t, nil)
	for _, front := range []string{"context: fork\n", "context: fork\nagent: general-purpose # mine\n"} {
		original := claudeProject(files{skillS: document("s", front, "mcp__db__read")})
		l.reset(original)
		l.migrate(isolate)
		l.expectIn(l.read(skillS), "\nagent: mcpbudget-s\n")
		l.expectIn(l.read(generatedS), "mcp: [db]\nname: mcpbudget-s\n", "  - db:\n", "---\nYou carry out one task")
		l.expectNoAgentFindings()
		l.revertsTo(original)
		if _, err := os.Stat(l.path("project/.claude/agents")); err == nil {
			t.Error("the folder of the generated agent is left")
		}
	}
	l.migrate(isolate)
	l.edit(skillS, "mcp__db__read", "mcp__web__read")
	l.expectIn(l.agentFindings(), `was generated with "db"`)
	l.migrate(isolate)
	l.expectIn(l.read(generatedS), "mcp: [web]\n")
	l.expectNoAgentFindings()

	l.edit(generatedS, "You carry out", "You do")
	l.revert()
	if kept := l.read(generatedS); !strings.Contains(kept, "You do") || strings.Contains(kept, "mcpServers") {
		t.Errorf("the edited agent is now %q", kept)
	}
}

func TestAForkingSkillKeepsItsOwnAgent(t *testing.T) {
	original := claudeProject(files{skillS: document("s", "context: fork\nagent: a\n", "mcp__db__read"), agentA: document("a", "", "")})
	l := newLab(t, original)
	l.migrate(isolate)
	l.expectIn(l.read(agentA), "mcp: [db]\n", "  - db:\n")
	l.expectNoAgentFindings()
	l.revertsTo(original)
}

func TestAKillAtAnyWriteLeavesAgentsTheirServers(t *testing.T) {
	original := claudeProject(files{
		agentA: document("a", "mcp: [db]\n", ""), skillS: document("s", "context: fork\nmcp: [db]\n", ""),
	})
	l := newLab(t, nil)
	swap := func() {
		l.migrate(isolate)
		l.edit(agentA, "[db]", "[web]")
		l.edit(skillS, "[db]", "[web]")
	}
	for _, test := range []struct {
		prepare func()
		plan    func() *Plan
	}{
		{func() {}, func() *Plan { return l.plan(isolate) }},
		{swap, func() *Plan { return l.plan(isolate) }},
		{func() { l.migrate(isolate) }, l.planRevert},
	} {
		l.reset(original)
		test.prepare()
		prepared := l.snapshot()
		l.check(test.plan().Apply(t.Context()))
		finished := l.snapshot()
		for allowed, err := 0, edit.ErrIncomplete; err != nil; allowed++ {
			l.reset(prepared)
			plan, writes := test.plan(), 0
			plan.BeforeWrite = func(path string) error {
				if !strings.HasPrefix(path, backupRoot()) {
					writes++
				}
				return map[bool]error{true: errors.New("killed")}[writes > allowed]
			}
			err = plan.Apply(t.Context())
			l.expectDeclaredServersReachable()
			l.check(test.plan().Apply(t.Context()))
			l.expect(finished)
		}
	}
}

func (l *lab) expectDeclaredServersReachable() {
	l.Helper()
	ws := l.load()
	for _, user := range ws.Agents {
		agent := user
		if user.Forks() && user.Front.Text("agent") != "" {
			agent = ws.Runner(user)
		}
		for _, declared := range user.Declared {
			inSession := slices.ContainsFunc(ws.Namesakes(declared.Name), func(server *clients.Server) bool { return !server.Isolated() })
			if agent == nil || (!user.Generated() && !inSession && !slices.ContainsFunc(agent.Items, func(item documents.Item) bool {
				return item.Proxy.Name == declared.Name && ws.Behind(item) != nil && ws.Behind(item).Digest() == item.Proxy.Digest
			})) {
				l.Fatalf("%s cannot reach %s: %q", user.Name, declared.Name, l.snapshot())
			}
		}
	}
}

func TestAServerThatAHookCallsStaysInTheSession(t *testing.T) {
	l := newLab(t, claudeProject(files{
		"project/.claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "mcp_tool", "server": "db", "tool": "count"}]}]}}`,
	}))
	l.expectIn(outcome(l.plan(hub), "db"), "wrap outline", "not in the hub: ", string(policy.Call))
	l.write(files{agentA: document("a", "mcp: [db]\n", "")})
	l.expectIn(outcome(l.plan(isolate), "db"), "wrap outline", "not isolated: a hook calls one of its tools")
}
