package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/machinetest"
)

func TestWrapChangesOnlyCommandAndArgs(t *testing.T) {
	original := files{userCursor: "\ufeff// mine\r\n{\r\n\t\"mcpServers\": {\r\n" +
		"\t\t\"a.b\": {\r\n\t\t\t\"command\": \"r\\u0075n\", // why\r\n\t\t\t\"args\": [\r\n\t\t\t\t\"\\/x\", /* c */\r\n\t\t\t\t\"\",\r\n\t\t\t],\r\n\t\t},\r\n" +
		"\t\t\"bare\": {\"command\": \"run\", \"env\": {}},\r\n" +
		"\t\t\"empty\": {\"args\": [], \"command\": \"run\"},\r\n" +
		"\t\t\"small\": {\"command\": \"light\"}, \"gone\": {\"command\": \"missing\"}\r\n\t}, \"n\": 1.50\r\n}"}
	l := newLab(t, original)
	plan := l.migrate(Options{})
	l.expect(files{userCursor: "\ufeff// mine\r\n{\r\n\t\"mcpServers\": {\r\n" +
		"\t\t\"a.b\": {\r\n\t\t\t\"command\": \"mcpbudget\", // why\r\n\t\t\t\"args\": [\r\n\t\t\t\t\"proxy\",\r\n\t\t\t\t\"--name\",\r\n\t\t\t\t\"a.b\",\r\n" +
		"\t\t\t\t\"--\",\r\n\t\t\t\t\"r\\u0075n\",\r\n\t\t\t\t\"\\/x\", /* c */\r\n\t\t\t\t\"\",\r\n\t\t\t],\r\n\t\t},\r\n" +
		"\t\t\"bare\": {\"command\": \"mcpbudget\", \"args\": [\"proxy\", \"--name\", \"bare\", \"--\", \"run\"], \"env\": {}},\r\n" +
		"\t\t\"empty\": {\"args\": [ \"proxy\", \"--name\", \"empty\", \"--\", \"run\" ], \"command\": \"mcpbudget\"},\r\n" +
		"\t\t\"small\": {\"command\": \"light\"}, \"gone\": {\"command\": \"missing\"}\r\n\t}, \"n\": 1.50\r\n}"})
	l.expectIn(outcome(plan, "a.b"), "wrap outline: over the threshold")
	l.expectIn(outcome(plan, "small"), "keep direct: within the threshold")
	l.expectIn(outcome(plan, "gone"), "keep direct: not measured")
	if client := plan.Clients[0]; client.After.Loaded*2 > client.Before.Loaded {
		t.Errorf("loaded goes from %d to %d", client.Before.Loaded, client.After.Loaded)
	}
	l.revertsTo(original)
}

func TestRunningAgainBringsEntriesInLine(t *testing.T) {
	original := files{userCursor: config(heavy("a"))}
	l := newLab(t, original)
	l.migrate(Options{})
	l.edit(userCursor, `"--",`, `"--idle-timeout", "1m0s", "--",`)
	entry := func(want string) {
		t.Helper()
		l.expectIn(l.read(userCursor), want)
	}

	l.write(files{"project/AGENTS.md": "Call mcp__a__erase.\n"})
	l.expectIn(outcome(l.migrate(hiding), "a"), "update tool-search")
	entry(`["proxy", "--name", "a", "--mode", "tool-search", "--pin", "erase", "--idle-timeout", "1m0s", "--client", "cursor", "--", "run", "a"]`)

	l.migrate(Options{Mode: "passthrough"})
	entry(`["proxy", "--name", "a", "--mode", "passthrough", "--pin", "erase", "--idle-timeout", "1m0s", "--", "run", "a"]`)

	l.migrate(Options{Command: l.path("opt/budget")})
	entry(`"command": "@ROOT@/opt/budget", "args": ["proxy", "--mcpbudget", "--name", "a", "--mode", "passthrough",`)

	l.edit(userCursor, `{"command"`, `{"lazy": false, "command"`)
	l.expectIn(outcome(l.migrate(Options{}), "a"), `restore direct: marked "lazy": false`)
	entry(`"a": {"lazy": false, "command": "run", "args": ["a"]}`)
}

func TestAMigrationThatAClientWroteOverIsNoticed(t *testing.T) {
	original := files{userCursor: config(heavy("a"))}
	l := newLab(t, original)
	l.migrate(Options{})
	l.write(original)
	l.expectIn(strings.Join(l.migrate(Options{}).Notes, " "), "has lost an earlier migration")
	l.revert()
	if notes := l.plan(Options{}).Notes; len(notes) > 0 {
		t.Error(notes)
	}
}

func TestRevertKeepsLaterEdits(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"), heavy("b"))})
	l.migrate(Options{})
	l.edit(userCursor, `"run", "a"]`, `"run", "a", "--new"], "disabled": true`)
	l.write(files{projectCursor: config(`"b": {"command": "light"}`)})
	l.revertsTo(files{
		userCursor:    config(`"a": {"command": "run", "args": ["a", "--new"], "disabled": true}`, heavy("b")),
		projectCursor: config(`"b": {"command": "light"}`),
	})
}

func TestBackupsSettleWhatARewriteByTheClientHides(t *testing.T) {
	l := newLab(t, files{claudeState: `{"mcpServers":{"had":{"command":"run","args":[]},"lacked":{"command":"run"}}}`})
	l.migrate(Options{})
	var value struct{ McpServers map[string]map[string]any }
	l.check(json.Unmarshal([]byte(l.read(claudeState)), &value))
	rewritten, _ := json.MarshalIndent(map[string]any{"mcpServers": value.McpServers}, "", " ")
	l.write(files{claudeState: string(rewritten)})
	l.revert()
	if got := strings.Join(strings.Fields(l.read(claudeState)), ""); got != `{"mcpServers":{"had":{"args":[],"command":"run"},"lacked":{"command":"run"}}}` {
		t.Error(got)
	}
}

func TestRevertCoversOtherProjectsOnlyWhenTheirFileIsNamed(t *testing.T) {
	original := files{claudeState: `{"projects": {"@ROOT@/project": {"mcpServers": {` + heavy("a") + `}}, "@ROOT@/other": {"mcpServers": {` + heavy("b") + `}}}}`}
	l := newLab(t, original)
	l.check(os.Mkdir(l.path("other"), 0o700))
	l.selection.Dir = l.path("other")
	l.migrate(Options{})
	onlyOther := l.snapshot()
	l.selection.Dir = l.path("project")
	l.migrate(hub)
	l.expectIn(strings.Join(l.planRevert().Notes, " "), "Other projects keep 1 local server")
	l.revertsTo(onlyOther)
	l.selection.Configs = []string{l.path(claudeState)}
	l.revertsTo(original)
}

func TestTheDiffShowsNoSecret(t *testing.T) {
	entry := `"a":{"command":"run --key=HUSH1",/* HUSH2 */"args":["HUSH3","-x","HUSH4"],"env":{"A":"HUSH5"},"note":"HUSH6","deep":{"x":{"y":"HUSH7"}}}`
	remote := `"r":{"url":"https://HUSH8:HUSH9@example.invalid/mcp?k=HUSH10","headers":{"Authorization":"HUSH11","X-Team":"HUSH12"}}`
	original := files{userCursor: `{"before":"HUSH13","mcpServers":{` + entry + `,` + remote + `},"after":"` + strings.Repeat("HUSH", 1<<16) + `"}`}
	l := newLab(t, original)
	for _, options := range []Options{{}, hub} {
		for _, plan := range []*Plan{l.migrate(options), l.planRevert()} {
			shown, _ := json.Marshal(plan.Public())
			if len(plan.Changes) == 0 || strings.Contains(string(shown), "HUSH") || len(shown) > 4000 {
				t.Errorf("%.5000s", shown)
			}
		}
	}
}

func TestTheDiffShowsOnlyOrdinaryArguments(t *testing.T) {
	l := newLab(t, nil)
	for args, want := range map[string]string{
		`"-y", "@upstash/context7-mcp@1.0.14", "--port=8080", "tool@2.1", "127.0.0.1:80", "${env:ROOT}/My Files", "C:\\Users\\Zoë", ""`: "",
		`"run", "-i", "-e", "TEAM", "ghcr.io/github/github-mcp-server:latest"`:                                                          "",
		`"--api-key", "plain", "-p", "hunter2", "Pa55word", "HUSH-word", "admin:plain", "12345678"`:                                     `"--api-key", "***", "-p", "***", "***", "***", "***", "***"`,
		`"--header", "Authorization: Bearer plain"`:                                                                                     `"--header", "Authorization: ***"`,
		`"word-1", "my-secret-word"`: `"***", "***"`,
		`"--team", "in-the-env", "postgres://me:plain@db:5432/shop?k=plain", "--db=redis://db/plain"`: `"--team", "***", "postgres://db:5432/…", "--db=redis://db/…"`,
		`"-c", "cd /srv && exec tool --seed=aB3dE9 ${A:-HUSH}"`:                                       `"-c", "cd /srv && exec tool --seed=*** ***"`,
	} {
		l.write(files{userCursor: config(`"a": {"command": "run", "args": [` + args + `], "env": {"TEAM": "in-the-env"}}`)})
		want = cmp.Or(want, args)
		l.expectIn(l.plan(Options{}).Changes[0].Diff, `-  "args": [`+want+"]\n", `"--", "run", `+want+"]\n")
	}
}

func TestTheThresholdCountsTheToolsAlone(t *testing.T) {
	l := newLab(t, files{claudeState: config(heavy("a"))})
	loaded := l.plan(Options{}).Clients[0].Before.Loaded
	plan := l.plan(Options{Threshold: new(loaded - 1)})
	l.expectIn(outcome(plan, "a"), "keep direct: within the threshold", "without what the client adds")
}

func TestNullArgumentsAreNone(t *testing.T) {
	original := files{userCursor: config(`"a": {"command": "run", "args": null, "env": null}`)}
	l := newLab(t, original)
	l.expectIn(outcome(l.migrate(Options{}), "a"), "wrap outline")
	l.revert()
	l.expect(original)
}

func TestThePlanSaysWhatIsLeftToDo(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
	plan := l.plan(Options{Command: l.path("absent")})
	l.expectIn(strings.Join(plan.Notes, " "), "There is no program at "+l.path("absent"))
	if len(plan.NextSteps()) != 1 {
		t.Errorf("Cursor needs one restart: %q", plan.NextSteps())
	}
}

func TestWhichBinaryIsWritten(t *testing.T) {
	l := newLab(t, nil)
	makeLink := os.Symlink
	if runtime.GOOS == "windows" {
		makeLink = os.Link // It needs no privilege.
	}
	versioned, link := l.path(machinetest.Executable("cellar/1.0/mcpbudget")), l.path(machinetest.Executable("bin/mcpbudget"))
	l.check(errors.Join(os.MkdirAll(filepath.Dir(versioned), 0o700), os.WriteFile(versioned, nil, 0o700), os.Mkdir(l.path("bin"), 0o700), makeLink(versioned, link)))
	goRun, cached := l.path("go-build123/b001/exe/mcpbudget"), l.path("ab/"+strings.Repeat("ab", 32)+"-d/mcpbudget")
	for _, c := range []struct{ path, executable, personal, project string }{
		{l.path("bin"), versioned, link, "mcpbudget"},
		{"", versioned, versioned, versioned},
		{l.path("bin"), goRun, link, "mcpbudget"},
		{"", goRun, "", ""},
		{"", cached, "", ""},
	} {
		t.Setenv("PATH", c.path)
		original := files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"), `"own": {"command": "run", "env": {"PATH": "/nowhere"}}`)}
		l.write(original)
		plan := l.plan(Options{Executable: c.executable})
		if c.personal == "" {
			if err := plan.Apply(t.Context()); err == nil || err.Error() != notInstalled || l.read(userCursor) != original[userCursor] {
				t.Errorf("%s: %v", c.executable, err)
			}
			if len(plan.NextSteps()) > 0 {
				t.Errorf("a plan that cannot be applied has next steps: %q", plan.NextSteps())
			}
			continue
		}
		l.expectIn(string(plan.Changes[0].After), `"b": {"command": `+jsondoc.String(c.project), `"own": {"command": `+jsondoc.String(c.personal))
		l.expectIn(string(plan.Changes[1].After), `"a": {"command": `+jsondoc.String(c.personal))
		l.migrate(Options{Executable: c.executable})
	}
}

func TestURLEntries(t *testing.T) {
	l := newLab(t, nil)
	t.Setenv("TOKEN", "value")
	remote := Options{Remote: true}
	for _, c := range []struct{ file, entry, wrapped string }{
		{
			claudeState, `{"type": "http", "url": "https:\/\/example.invalid/mcp", "headers": {"Authorization": "Bearer ${TOKEN}", "x.y": "1", "x-y": "2"}}`,
			`{"type": "stdio", "command": "mcpbudget", "args": ["proxy", "--name", "r", "--url", "https:\/\/example.invalid/mcp", "--transport", "http", ` +
				`"--header-env", "Authorization=MCPBUDGET_HEADER_AUTHORIZATION", "--header-env", "x.y=MCPBUDGET_HEADER_X_Y", "--header-env", "x-y=MCPBUDGET_HEADER_X_Y_"], ` +
				`"env": {"MCPBUDGET_HEADER_AUTHORIZATION": "Bearer ${TOKEN}", "MCPBUDGET_HEADER_X_Y": "1", "MCPBUDGET_HEADER_X_Y_": "2"}}`,
		},
		{
			"home/.gemini/settings.json", `{"httpUrl": "https://example.invalid/mcp"}`,
			`{"command": "mcpbudget", "args": ["proxy", "--name", "r", "--url", "https://example.invalid/mcp", "--transport", "http"]}`,
		},
		{
			"home/.codeium/windsurf/mcp_config.json", `{"serverUrl": "https://example.invalid/mcp"}`,
			`{"command": "mcpbudget", "args": ["proxy", "--name", "r", "--url", "https://example.invalid/mcp"]}`,
		},
		{
			userCursor, `{"url": "https://example.invalid/mcp?key=abc"}`,
			`{"command": "mcpbudget", "args": ["proxy", "--name", "r", "--url-env", "MCPBUDGET_URL"], "env": {"MCPBUDGET_URL": "https://example.invalid/mcp?key=abc"}}`,
		},
		{
			userCursor, `{"headers": {}, "url": "https://example.invalid/${env:TOKEN}", "type": "sse"}`,
			`{"env": { "MCPBUDGET_URL": "https://example.invalid/${env:TOKEN}" }, "command": "mcpbudget", ` +
				`"args": ["proxy", "--name", "r", "--url-env", "MCPBUDGET_URL", "--transport", "sse"], "type": "stdio"}`,
		},
	} {
		original := files{c.file: config(`"r": ` + c.entry)}
		l.reset(original)
		l.migrate(remote)
		l.expect(files{c.file: config(`"r": ` + c.wrapped)})
		l.revertsTo(original)
	}
	for entry, reason := range map[string]string{
		`"headers": {"Authorization": "${ANTHROPIC_API_KEY}"}`: "the client withholds ANTHROPIC_API_KEY",
		`"headersHelper": "print-headers"`:                     `the proxy cannot carry its "headersHelper"`,
		`"oauth": {"clientId": "x"}`:                           `the proxy cannot carry its "oauth"`,
	} {
		original := files{claudeState: config(`"r": {"type": "http", "url": "https://example.invalid/", ` + entry + `}`)}
		l.reset(original)
		l.expectIn(outcome(l.migrate(remote), "r"), "keep direct: "+reason)
		l.expect(original)
	}
}

func TestRevertLeavesAProxyThatNoURLEntryCanReplace(t *testing.T) {
	entry := `"r": {"command": "mcpbudget", "args": ["proxy", "--url", "https://example.invalid/"]}`
	original := files{userDesktop: config(entry)}
	l := newLab(t, original)
	l.expectIn(strings.Join(l.planRevert().Notes, " "), "r is left as it is")
	l.revertsTo(original)
}

func TestOneBadFileDoesNotStopTheRest(t *testing.T) {
	l := newLab(t, files{userCursor: `{"mcpServers": {`, projectCursor: config(heavy("a"))})
	err := l.plan(Options{}).Apply(t.Context())
	if !errors.Is(err, edit.ErrIncomplete) || l.read(userCursor) != `{"mcpServers": {` {
		t.Fatal(err)
	}
	l.expectIn(l.read(projectCursor), `"proxy"`)
}
