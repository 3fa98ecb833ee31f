package migrate

import (
	"strings"
	"testing"
)

const approveAll = `{"enableAllProjectMcpServers": true}`

func TestAServerThatIsAddedAgainTakesThePlaceOfTheHubs(t *testing.T) {
	const again = `"a": {"command": "run", "args": ["new"]}`
	l := newLab(t, files{userCursor: config(heavy("a"), heavy("b"))})
	l.migrate(hub)
	l.edit(userCursor, "\n  }\n}", ", "+again+"}}")
	if got := l.served(); got != "run b" || len(l.launches()) != 2 {
		t.Errorf("the hub serves %s, and the audit counts %q", got, l.launches())
	}

	plan := l.migrate(hub)
	l.expectIn(outcome(plan, "a"), "wrap ", "mcp.lazy.json has another server of this name")
	l.expectIn(strings.Join(plan.Notes, " "), "mcp.lazy.json keeps an old definition of a")
	l.expectIn(l.read(userLazy), heavy("a"))

	// The old one does not come back when the new one is removed.
	others, _, _ := strings.Cut(l.read(userCursor), `, "a":`)
	l.write(files{userCursor: others + "}}"})
	l.migrate(hub)
	if got := l.served(); got != "run b" {
		t.Errorf("the hub serves %s", got)
	}
}

func TestAHubLeavesOutWhatAProjectShadows(t *testing.T) {
	l := newLab(t, files{claudeState: config(heavy("db"), heavy("b")), "home/.claude/settings.json": approveAll})
	l.migrate(hub)
	expect := func(want string) {
		t.Helper()
		got, counted := l.served(), strings.Contains(strings.Join(l.launches(), " "), "[db]")
		if got != want || counted != strings.Contains(want, "db") {
			t.Errorf("the hub serves %s, and the audit counts %q", got, l.launches())
		}
	}
	l.write(files{projectClaude: config(`"db": {"command": "run", "args": ["dev"]}`)})
	expect("run b")

	// A rejected entry shadows nothing.
	l.write(files{"project/.claude/settings.json": `{"disabledMcpjsonServers": ["db"]}`})
	expect("run db; run b")
	l.write(files{"project/.claude/settings.json": "{}"})

	l.expectIn(outcome(l.migrate(hub), "db"), "move hub")
	expect("run b")
	l.write(files{agentA: document("a", "mcp: [db]\n", "")})
	l.expectIn(outcome(l.migrate(isolate), "db"), " isolated: ")
	if len(l.load().Hubs) != 1 {
		t.Error("the project's hub is left with no server")
	}
	expect("run b")
}

func TestAHubDoesNotServeALeftover(t *testing.T) {
	for path, lazy := range map[string]string{userCursor: userLazy, projectCursor: projectLazy} {
		l := newLab(t, files{path: config(heavy("a"), heavy("prod"))})
		l.migrate(hub)
		l.edit(lazy, heavy("a"), heavy("a")+", "+heavy("byhand"))
		l.write(files{path: config(heavy("a"))})
		l.expectIn(strings.Join(l.migrate(hub).Notes, " "), "an old definition of prod", "an old definition of byhand")
		if got := l.served(); got != "run a" {
			t.Errorf("the hub of %s serves %s", path, got)
		}

		// What is written into the lazy file from now on is meant for the hub.
		l.edit(lazy, heavy("a"), heavy("a")+", "+heavy("new"))
		l.check(l.plan(hub).Apply(t.Context()))
		l.loseBackups()
		l.revert()
		if got := l.read(path); strings.Contains(got, "prod") || !strings.Contains(got, heavy("new")) {
			t.Errorf("revert leaves %s", got)
		}
		l.expectIn(l.read(lazy), heavy("prod"))
	}
}

func TestACredentialStaysInAProjectsConfig(t *testing.T) {
	l := newLab(t, nil)
	for _, entry := range []string{
		`{"command": "run", "env": {"DB_PASSWORD": "hunter2"}}`,
		`{"command": "run", "args": ["--token", "hunter2hunter2"]}`,
		`{"command": "run", "args": ["postgres://ann:hunter2@db/main"]}`,
		`{"type": "http", "url": "https://example.invalid", "headers": {"Authorization": "Bearer hunter2hunter2"}}`,
	} {
		for _, options := range []Options{hub, isolate} {
			l.reset(claudeProject(files{projectClaude: config(`"db": ` + entry)}))
			if options.Isolate {
				l.write(files{agentA: document("a", "mcp: [db]\n", "")})
			}
			l.expectIn(outcome(l.migrate(options), "db"), "wrap ", "it has a credential written out in ")
			for name, content := range l.snapshot() {
				if strings.Contains(content, "hunter2") != (name == projectClaude) {
					t.Errorf("%s holds %s", name, content)
				}
			}
		}
	}
	l.reset(files{userCursor: config(`"db": {"command": "run", "env": {"DB_PASSWORD": "hunter2"}}`)})
	l.expectIn(outcome(l.migrate(hub), "db"), "move hub")
}

func TestOnlyAServersOwnCommentsMoveWithIt(t *testing.T) {
	const (
		codex, lazy = "home/.codex/config.toml", "home/.codex/config.lazy.toml"
		server      = "# own\n[mcp_servers.a]\ncommand = \"run\"\n\n# own too\n\n[mcp_servers.a.env]\nK = \"v\"\n"
	)
	l := newLab(t, nil)
	for _, above := range []string{
		"model = \"m\"\n\n# other = true\n\n", "model = \"m\"\n# other = true\n", "# other words\n\n", "#:schema other.json\n",
		"# [other]\n# list = [\n#   1,\n# ]\n",
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			original := files{codex: strings.ReplaceAll(above+server+"\n# other end\n\n[features]\n", "\n", newline)}
			l.reset(original)
			l.migrate(hub)
			l.expectIn(l.read(lazy), "# own"+newline, "# own too")
			if moved := l.read(lazy); strings.Count(moved, "#") != 2 {
				t.Errorf("the lazy file holds:\n%s", moved)
			}
			l.revertsTo(original)
		}
	}

	// A comment that an earlier release moved comes back.
	l.reset(files{codex: "model = \"m\"\n\n" + server})
	l.migrate(hub)
	l.edit(lazy, "# own\n", "# other = true\n\n# own\n")
	l.revertsTo(files{codex: "model = \"m\"\n\n# other = true\n\n" + server})
}

func TestRevertRemovesADeclarationThatIsOlderThanTheBackups(t *testing.T) {
	for _, front := range []string{"", "mcp: [db]\n"} {
		original := claudeProject(files{agentA: document("a", front, "Use mcp__db for this.")})
		l := newLab(t, original)
		l.migrate(Options{})
		l.loseBackups()
		l.migrate(isolate)
		l.revert()
		l.expect(original)
	}

	// With backups, a field is known to be the user's even where migrate would have put its own.
	original := claudeProject(files{agentA: "---\nmcp: [db]\nname: a\ndescription: d\n---\nUse mcp__db for this.\n"})
	l := newLab(t, original)
	l.migrate(Options{})
	l.migrate(isolate)
	l.revert()
	l.expect(original)
}
