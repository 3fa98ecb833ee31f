package rewrite

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbudget/analyze"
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
	l.expectIn(outcome(plan, "ruled"), "wrap tool-search", "not in the hub: a rule names it")
	l.expectIn(outcome(plan, "twice"), "wrap tool-search", "not in the hub: it shadows")
	l.expectIn(l.read(userCursor), `"args": ["proxy", "--name", "mcpbudget", "--config", "@ROOT@/`+userLazy+`", "--client", "cursor"]`, `"B_KEY": "${env:B_KEY}"`)
	l.expectIn(l.read(projectCursor), `"mcpbudget-project": {`, `"--config", ".cursor/mcp.lazy.json", "--client", "cursor", "--server", "c", "--digest"`)
	if info, err := os.Stat(l.path(userLazy)); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the lazy file: %v, %v", info, err)
	}
	l.expectIn(outcome(l.migrate(Options{Hub: true, Choice: all}), "small"), "move hub")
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
	l.expectIn(outcome(l.migrate(Options{}), "b"), "wrap tool-search: leaves the hub: a rule names it")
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

func TestAPersonalHubAvoidsTheNameOfAProjects(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
	l.selection.Scope = "project"
	l.migrate(hub)
	shared := l.snapshot()
	l.selection.Scope, l.selection.Dir = "user", l.path("home")
	l.migrate(hub)
	l.expectIn(l.read(userCursor), `"mcpbudget-user": {`)

	// A teammate's hub arrives after our own is made.
	l.reset(files{userCursor: config(heavy("a"))})
	l.migrate(hub)
	l.write(files{projectCursor: shared[projectCursor], projectLazy: shared[projectLazy]})
	l.selection.Scope, l.selection.Dir = "all", l.path("project")
	l.check(l.plan(hub).Apply(t.Context()))
	if len(l.launches()) != 2 {
		t.Fatal(l.launches())
	}
	l.revertsTo(files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
}

func TestALazyFileIsIgnoredLikeItsConfig(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	for gitignore, ignored := range map[string]bool{"mcp.json": true, ".cursor/*\n!.cursor/mcp.json": false, ".cursor\n": true, "": false} {
		original := files{projectCursor: config(heavy("a")), "project/.gitignore": gitignore}
		l := newLab(t, original)
		repo := repository{dir: l.path("project")}
		l.check(exec.Command("git", "init", "-q", repo.dir).Run())
		l.write(files{"project/.git/info/exclude": "own"})
		l.migrate(hub)
		if repo.ignores(".cursor/mcp.lazy.json") != ignored {
			t.Errorf("under %q the lazy file should be ignored: %v", gitignore, ignored)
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
				choice := analyze.Choice{All: rapid.Bool().Draw(t, "all"), Mode: rapid.SampledFrom([]string{"", "passthrough"}).Draw(t, "mode")}
				l.migrate(Options{Hub: rapid.Bool().Draw(t, "hub"), Choice: choice})
			}
		}
		l.selection.Servers = nil
		l.revertsTo(files{name: want})
	})
}
