package migrate

import (
	"strings"
	"testing"
)

var hideTools = Options{Mode: "tool-search"}

func TestAnEntryThatHidesToolsNamesItsClient(t *testing.T) {
	original := files{projectCursor: config(heavy("a"))}
	l := newLab(t, original)
	l.migrate(hideTools)
	l.expectIn(l.read(projectCursor), `"--mode", "tool-search", "--client", "cursor", "--"`)
	l.revertsTo(original)

	// No proxy could find an entry in this file, so only one that would miss its rules is told to look for it.
	const loose = "project/servers.json"
	l.reset(files{loose: config(heavy("a"), `"b": {"command": "run", "env": {"HOME": "/other"}}`)})
	l.selection.Configs = []string{l.path(loose)}
	audited, err := l.selection.Load(nil)
	l.check(err)
	for _, server := range audited.Servers {
		if audited.MustBeFound(server) != (server.Name == "b") {
			t.Errorf("%s must be found: %t", server.Name, server.Name != "b")
		}
	}
}

func TestThePlanSaysThatToolSwitchesStopApplying(t *testing.T) {
	const vscode = "project/.vscode/mcp.json"
	l := newLab(t, nil)
	for _, test := range []struct {
		path    string
		options Options
		warned  bool
	}{
		{userDesktop, hideTools, true}, {userDesktop, hub, true}, {vscode, hideTools, true}, {vscode, hub, true},
		{userDesktop, Options{}, false}, {vscode, Options{}, false}, {projectClaude, hideTools, false},
	} {
		l.reset(files{vscode: `{"servers": {}}`})
		l.write(files{test.path: config(heavy("a"))})
		if test.path == vscode {
			l.edit(vscode, "mcpServers", "servers")
		}
		if notes := strings.Join(l.plan(test.options).Notes, "\n"); strings.Contains(notes, "single tools will stop applying") != test.warned {
			t.Errorf("%s, %+v: %s", test.path, test.options, notes)
		}
	}
}

func TestTheAuditPredictsOutlinesInAnotherClient(t *testing.T) {
	l := newLab(t, claudeProject(files{"project/.vscode/mcp.json": `{"servers": {}}`}))
	for _, options := range []Options{hideTools, hub} {
		plan := l.migrate(options)
		claude, vscode := plan.Clients[0].Servers[0], plan.Clients[1].Servers[0]
		l.expectIn(vscode.Reason, "it lists outlines: unreadable rule of VS Code, which runs another client's entry (.mcp.json)")
		if strings.Contains(claude.Reason, "outlines") || (options.Hub && claude.Mode != "hub") {
			t.Errorf("Claude Code: %+v\nVS Code: %+v", claude, vscode)
		}
	}
}

func TestAServerWithItsOwnHomeCanJoinAHub(t *testing.T) {
	l := newLab(t, files{userCursor: config(`"a": {"command": "run", "env": {"HOME": "/other"}}`)})
	l.expectIn(outcome(l.migrate(hub), "a"), "move hub")
}

func TestAServerLeavesTheHubForAHook(t *testing.T) {
	l := newLab(t, files{claudeState: config(heavy("a"))})
	l.migrate(hub)
	l.write(files{"project/.claude/settings.json": `{"hooks": {"PreToolUse": [{"matcher": "mcp__.*"}]}}`})
	l.expectIn(outcome(l.migrate(Options{}), "a"), "wrap outline: leaves the hub: the hook in .claude/settings.json covers it")
}
