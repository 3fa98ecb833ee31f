package migrate

import (
	"fmt"
	"strings"
	"testing"

	"mcpbudget/rewrite/plans"
)

const (
	projectSettings = "project/.mcpbudget.json"
)

var hiding = Options{Mode: "tool-search"}

func budgetOf(tokens int) string { return fmt.Sprintf(`{"budget": %d}`, tokens) }

// modes lists the first client's servers in the order of their names.
func modes(plan *Plan, names ...string) string {
	var words []string
	for _, name := range names {
		words = append(words, strings.TrimSuffix(strings.Fields(outcome(plan, name))[1], ":"))
	}
	return strings.Join(words, " ")
}

func TestTheMildestChangeMeetsTheBudget(t *testing.T) {
	// b has one tool turned off, and so has less to save. c is under the threshold.
	servers := config(`"b": {"command": "run", "args": ["b"]}`, heavy("a"), `"c": {"command": "run", "args": ["c"], "includeTools": ["read", "list", "find"]}`)
	const gemini = "home/.gemini/settings.json"
	l := newLab(t, files{gemini: strings.Replace(servers, `["b"]`, `["b"], "excludeTools": ["copy"]`, 1)})
	original := l.snapshot()
	budget := 20_000
	for _, want := range []string{"outline outline direct", "names outline direct", "names names direct", "names names outline", "names names names"} {
		l.reset(original)
		l.write(files{projectSettings: fmt.Sprintf(`{"budget": %d, "threshold": 2000}`, budget)})
		plan := l.migrate(Options{})
		if got := modes(plan, "a", "b", "c"); got != want || plan.Clients[0].Excess() > 0 {
			t.Fatalf("a budget of %d gives %s and loads %d, want %s", budget, got, plan.Clients[0].After.Loaded, want)
		}
		budget = plan.Clients[0].After.Loaded - 1
	}
}

func TestAStatedModeIsNeverChanged(t *testing.T) {
	stated := `"a": {"command": "mcpbudget", "args": ["proxy", "--name", "a", "--mode", "outline", "--", "run", "a"]}`
	l := newLab(t, files{
		userCursor:      config(stated, heavy("b"), heavy("c"), `"d": {"command": "run", "lazy": false}`),
		projectSettings: `{"budget": 10, "servers": {"b": {"mode": "passthrough"}}}`,
	})
	plan := l.migrate(Options{})
	if got := modes(plan, "a", "b", "c", "d"); got != "outline passthrough names direct" || plan.Clients[0].Remedy != nil {
		t.Errorf("the modes are %s, and the remedy %+v", got, plan.Clients[0].Remedy)
	}
}

func TestOnlyARemedyThatMeetsTheBudgetIsOffered(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"), heavy("b"), heavy("c"), heavy("d"))})
	budget := l.plan(Options{Hub: true}).Clients[0].After.Loaded
	l.write(files{projectSettings: budgetOf(budget)})
	client := l.plan(Options{}).Clients[0]
	if want := (plans.Remedy{Flags: "--hub --all", Loaded: budget, HidesTools: true}); client.Excess() == 0 || client.Remedy == nil || *client.Remedy != want {
		t.Errorf("%d over the budget, with the remedy %+v", client.Excess(), client.Remedy)
	}
}

func TestNothingPersonalChangesASharedFile(t *testing.T) {
	shared := files{"project/.mcp.json": config(heavy("a"), heavy("b")), projectSettings: budgetOf(1000)}
	personal := files{
		claudeState:                  config(heavy("mine")),
		userSettings:                 `{"threshold": 9000, "settings": {"mode": "passthrough"}, "servers": {"a": {"lazy": false}, "b": {"pin": ["*"]}}}`,
		"home/.claude/settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
		"home/.claude/agents/my.md":  "---\nname: my\ndescription: d\ntools: mcp__a__erase\n---\nGo.\n",
	}
	l := newLab(t, nil)
	for _, options := range []Options{{}, hiding} {
		l.reset(shared)
		l.migrate(options)
		alone := l.read("project/.mcp.json")
		l.reset(shared)
		l.write(personal)
		l.migrate(options)
		if got := l.read("project/.mcp.json"); got != alone || !strings.Contains(got, `"proxy"`) {
			t.Errorf("with personal files:\n%s\nwithout:\n%s", got, alone)
		}
	}
}

func TestAnOutlineLeavesTheClientsFiltersToTheClient(t *testing.T) {
	const settings = "home/.gemini/settings.json"
	original := files{settings: config(`"a": {"command": "run", "includeTools": ["read", "list", "find", "move", "copy"], "excludeTools": ["copy"], "lazy": true}`)}
	l := newLab(t, original)
	definition := l.load().Servers[0].Definition()
	for _, before := range []Options{{}, hiding} {
		l.migrate(before)
		l.migrate(Options{Mode: "outline"})
		l.expectIn(l.read(settings), `"a", "--mode", "outline", "--", "run"]`, `"includeTools": ["search_tools", "read", "list", "find", "move", "copy"]`)
		if now := l.load().Servers[0].Definition(); now != definition {
			t.Errorf("the lock would go stale: %s", now)
		}
		l.revertsTo(original)
	}
}

func TestAnExclusionAddedByHandIsKept(t *testing.T) {
	const settings = "home/.gemini/settings.json"
	l := newLab(t, files{settings: config(`"a": {"command": "mcpbudget", "args": ["proxy", "--name", "a", "--exclude", "erase", "--", "run"], "excludeTools": ["copy"]}`)})
	for _, options := range []Options{{}, hiding} {
		l.migrate(options)
		l.expectIn(l.read(settings), `"--exclude", "erase"`)
	}
}
