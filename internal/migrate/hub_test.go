package migrate

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/migrate/gitignore"
)

const (
	userLazy    = "home/.cursor/mcp.lazy.json"
	projectLazy = "project/.cursor/mcp.lazy.json"
)

func TestHubTakesWhatCanMove(t *testing.T) {
	original := files{
		userCursor: config(heavy("a"), `"small": {"command": "light"}`, heavy("ruled"), heavy("twice"),
			`"b": {"command": "run", "env": {"KEY": "${env:B_KEY}"}}`),
		projectCursor:              config(heavy("twice"), heavy("c")),
		"project/.cursor/cli.json": `{"permissions": {"deny": ["Mcp(ruled:erase)"]}}`,
	}
	l := newLab(t, original)
	l.check(os.Chmod(l.path(userCursor), 0o640))
	plan := l.migrate(hub)
	l.expectIn(outcome(plan, "a"), "move hub")
	l.expectIn(outcome(plan, "small"), "keep direct")
	l.expectIn(outcome(plan, "ruled"), "wrap outline", "not in the hub: the deny rule in .cursor/cli.json covers it")
	l.expectIn(outcome(plan, "twice"), "wrap outline", "not in the hub: it shadows")
	l.expectIn(l.read(userCursor), `"args": ["proxy", "--name", "mcpbudget", "--config", "@ROOT@/`+userLazy+`", "--client", "cursor"]`, `"B_KEY": "${env:B_KEY}"`)
	l.expectIn(l.read(projectCursor), `"mcpbudget-project": {`, `"--config", ".cursor/mcp.lazy.json", "--client", "cursor", "--server", "c", "--digest"`)
	if info, err := os.Stat(l.path(userLazy)); err != nil || (machinetest.HasModes && info.Mode().Perm() != 0o640) {
		t.Errorf("the lazy file: %v, %v", info, err)
	}
	l.expectIn(outcome(l.migrate(Options{Hub: true, All: true}), "small"), "move hub")
	l.revertsTo(original)
}

func TestALaterMigrationUpdatesTheHub(t *testing.T) {
	l := newLab(t, files{projectCursor: config(heavy("a"), heavy("b"))})
	l.migrate(hub)
	l.edit(projectCursor, "\n  }\n}", ",\n    "+heavy("c")+"\n  }\n}")
	l.edit(projectLazy, `["a"]`, `["a", "--new"]`)
	l.check(l.plan(Options{}).Apply(t.Context()))
	if len(l.launches()) != 1 {
		t.Fatalf("only --hub may accept an edited lazy file: %v", l.launches())
	}
	l.check(l.plan(hub).Apply(t.Context()))
	if len(l.launches()) != 3 {
		t.Fatal(l.launches())
	}

	l.write(files{"project/.cursor/cli.json": `{"permissions": {"deny": ["Mcp(b:erase)"]}}`})
	l.expectIn(outcome(l.migrate(Options{}), "b"), "wrap outline: leaves the hub: the deny rule in .cursor/cli.json covers it")
	l.check(os.Remove(l.path("project/.cursor/cli.json")))
	l.revertsTo(files{projectCursor: config(`"a": {"command": "run", "args": ["a", "--new"]}`, heavy("b"), heavy("c"))})
}

func TestRevertNeedsNoLazyFileWhileThereIsABackup(t *testing.T) {
	original := files{userCursor: config(heavy("a"), heavy("b"))}
	l := newLab(t, original)
	l.selection.Servers = []string{"a"}
	l.migrate(hub)
	l.selection.Servers = nil
	l.migrate(hub)
	l.check(os.Remove(l.path(userLazy)))
	l.revert()
	l.expect(original)
}

func TestRevertPointsToTheServersOfARemovedHub(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"))})
	l.migrate(hub)
	l.write(files{userCursor: config(heavy("b"))})
	left := l.snapshot()
	l.expectIn(strings.Join(l.planRevert().Notes, " "), "mcp.lazy.json stays")
	l.revertsTo(left)
}

func TestAHubServesThePersonalHubThatItShadows(t *testing.T) {
	personal, shared := config(heavy("a"), `"both": {"command": "run", "args": ["mine"]}`), config(heavy("b"), heavy("both"))
	l := newLab(t, files{projectCursor: shared})
	l.migrate(hub)
	teammates := l.snapshot()
	l.reset(files{userCursor: personal})
	l.migrate(hub)
	l.write(teammates)

	plan := l.migrate(hub)
	if len(plan.Changes) != 0 || len(l.launches()) != 3 {
		t.Fatal(plan.Changes, l.launches())
	}
	if got := l.served(); got != "run b; run both; run a" {
		t.Errorf("the project's hub serves %s", got)
	}
	l.revertsTo(files{userCursor: personal, projectCursor: shared})
}

func TestAHubServesTheHubOfAFolderAboveIt(t *testing.T) {
	l := newLab(t, files{
		"project/.mcp.json": config(heavy("a")), "project/sub/.mcp.json": config(heavy("b")),
		"home/.claude/settings.json": `{"enableAllProjectMcpServers": true}`,
	})
	l.selection.Dir, l.selection.Servers = l.path("project/sub"), []string{"b"}
	l.migrate(hub)
	l.selection.Dir, l.selection.Servers = l.path("project"), nil
	l.migrate(hub)
	l.selection.Dir = l.path("project/sub")
	if got := l.served(); got != "run b; run a" {
		t.Errorf("the inner hub serves %s", got)
	}
	l.edit("project/.mcp.lazy.json", `"args": ["a"]`, `"args": ["edited"]`)
	if got := l.served(); got != "run b" {
		t.Errorf("after an edit that nobody approved, the inner hub serves %s", got)
	}
}

func TestAHubStartsItsServersWhereItWasStarted(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"))})
	l.migrate(hub)
	if dir := l.serve("mcpbudget")[0].Launch.Dir; dir != l.path("project") {
		t.Errorf("the server runs in %s", dir)
	}
}

func TestAServerThatAnAgentNamesStaysOutOfTheHub(t *testing.T) {
	l := newLab(t, files{
		claudeState:                        config(heavy("a")),
		"project/.claude/agents/helper.md": "---\nname: helper\ndescription: Helps.\ntools: mcp__a\n---\nHelp.\n",
	})
	l.expectIn(outcome(l.migrate(hub), "a"), "not in the hub: the agent helper names it")
}

func TestALazyFileIsIgnoredLikeItsConfig(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	for patterns, ignored := range map[string]bool{"mcp.json": true, ".cursor/*\n!.cursor/mcp.json": false, ".cursor\n": true, "": false} {
		original := files{projectCursor: config(heavy("a")), "project/.gitignore": patterns}
		l := newLab(t, original)
		l.check(exec.Command("git", "init", "-q", l.path("project")).Run())
		l.write(files{"project/.git/info/exclude": "own"})
		l.migrate(hub)
		if (gitignore.Cache{}).Ignores(l.path("project/.cursor/mcp.lazy.json")) != ignored {
			t.Errorf("under %q the lazy file should be ignored: %v", patterns, ignored)
		}
		l.revertsTo(original)
		if exclude := l.read("project/.git/info/exclude"); exclude != "own" {
			t.Errorf("git's own list is left as %q", exclude)
		}
	}
}

// Whatever is migrated, reverted and edited in between, the end is what the edits alone would have made.
func TestAnyHistoryRevertsToTheUsersOwnFile(t *testing.T) {
	l := newLab(t, nil)
	entries := []string{
		heavy("a"), "// about b\n    \"b\": {\n      \"command\": \"run\"\n    }", `"c": {"args": [], "command": "light"}`,
		`"d": {"url": "https://example.invalid/?k=1", "headers": {"Authorization": "x"}}`, `"e": {"command": "missing"}`,
		`"@x/../\u30e1.*": {"command": "first", "args": ["x"], "command": "run"}`, heavy("twice"), `"twice": {"command": "run"}`,
	}
	layouts := [][]string{
		{}, {"\n", "\r\n"}, {"  ", "\t"}, {"\n  }", ", /* end */\n  },", `{"count"`, "\ufeff{\"count\""},
		{"// about b", "", "\n", "", " ", "", `"count": 1`, `"count": 1`},
	}
	rapid.Check(t, func(t *rapid.T) {
		l.failer = t
		name := rapid.SampledFrom([]string{userCursor, projectCursor}).Draw(t, "file")
		want := strings.Replace(config(rapid.Permutation(entries).Draw(t, "entries")...), "{", `{"count": 1,`, 1)
		want = strings.NewReplacer(rapid.SampledFrom(layouts).Draw(t, "layout")...).Replace(want)
		l.reset(files{name: want})
		for range rapid.IntRange(1, 5).Draw(t, "steps") {
			l.selection.Servers = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 0, 1).Draw(t, "servers")
			switch rapid.IntRange(0, 5).Draw(t, "step") {
			case 0:
				l.revert()
			case 1:
				l.edit(name, `"count": 1`, `"count": 12`)
				want = strings.Replace(want, `"count": 1`, `"count": 12`, 1)
			default:
				choice := Options{All: rapid.Bool().Draw(t, "all"), Mode: rapid.SampledFrom([]api.Mode{"", "", "passthrough", "names", "tool-search"}).Draw(t, "mode")}
				choice.Hub = rapid.Bool().Draw(t, "hub")
				l.migrate(choice)
			}
		}
		l.selection.Servers = nil
		l.revertsTo(files{name: want})
	})
}
