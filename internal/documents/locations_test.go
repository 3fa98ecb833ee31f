package documents_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

// withholding returns, for each PATH:TOOL, a file of an archive that takes that tool of the server s from its agent.
func withholding(files ...string) string {
	var archive strings.Builder
	for _, file := range files {
		path, tool, _ := strings.Cut(file, ":")
		fmt.Fprintf(&archive, "-- %s --\n---\ndisallowedTools: mcp__s__%s\n---\n", path, tool)
	}
	return archive.String()
}

const wrappedS = `{"mcpServers": {"s": {"command": "mcpbudget", "args": ["proxy", "--name", "s", "--", "x"]}}}` + "\n"

// wantPinned compares the tools out of a to h that the rules of a proxy for s name.
func wantPinned(f *machinetest.Fixture, want string, flags ...string) {
	f.Helper()
	rules, got := f.Served("--name s -- x", append([]string{"claude"}, flags...)).Rules, ""
	for tool := range strings.SplitSeq("abcdefgh", "") {
		if len(machinetest.Verdicts(rules, tool)) > 0 {
			got += tool
		}
	}
	if got != want {
		f.Errorf("with %q the rules name %q, want %q", flags, got, want)
	}
}

func TestRulesOutsideTheProject(t *testing.T) {
	f := machinetest.Lay(t, "-- home/.claude.json --\n"+wrappedS+withholding(
		".claude/agents/above.md:a", "system/etc/claude-code/.claude/agents/managed.md:b", "added/.claude/skills/x/SKILL.md:c",
		"project/.claude/agents/main.md:d", "project/.claude/skills/main/SKILL.md:e", "linked/.claude/agents/own.md:f")+`
-- linked/.git --
gitdir: @/project/.git/worktrees/linked
-- project/.git/worktrees/linked/commondir --
../..
`)
	wantPinned(f, "bde")
	wantPinned(f, "bcde", "--add-dir", "../absent", "../added")
	f.Dir = f.Path("linked")
	wantPinned(f, "bef")
	f.Dir = f.Path("project")
	if os.RemoveAll(f.Path("project/.git")) != nil {
		t.Fatal("the checkout is still there")
	}
	wantPinned(f, "abde")
}

func TestRulesInEveryPartOfAPlugin(t *testing.T) {
	f := machinetest.Lay(t, "-- home/.claude.json --\n"+wrappedS+withholding(
		"plugins/p/x/a.md:a", "plugins/p/y/b/SKILL.md:b", "plugins/p/z.md:c", "plugins/p/SKILL.md:d", "bare/agents/e.md:e",
		"installed/agents/f.md:f")+`
-- plugins/p/.claude-plugin/plugin.json --
{"name": "p", "agents": ["./x/a.md"], "skills": "./y/", "commands": {"z": {"source": "./z.md"}}}
-- added/.claude/settings.json --
{"enabledPlugins": {"i@m": true}}
-- home/.claude/plugins/installed_plugins.json --
{"plugins": {"i@m": [{"installPath": "@/installed"}]}}
-- mod/hooks/hooks.json --
{"modules": ["./guard.js"]}
`)
	wantPinned(f, "")
	wantPinned(f, "abcd", "--plugin-dir", "../plugins/p")
	wantPinned(f, "abcd", "--plugin-dir", "../plugins")
	wantPinned(f, "e", "--plugin-dir", "../bare")
	wantPinned(f, "f", "--add-dir", "../added")
	wantPinned(f, "abcdefgh", "--plugin-dir", "../mod")
	f.Environ = []string{"CLAUDE_CODE_PLUGIN_DIRS" + "=" + f.Path("bare")}
	wantPinned(f, "e")
}

func TestRulesInFrontmatterThatIsNotReadByLine(t *testing.T) {
	for front, want := range map[string]string{
		"  name: x\n  disallowed-tools: mcp__s__a, mcp__s__b*":      "ab",
		`{"hooks": {"PreToolUse": [{"matcher": "mcp__s__.*"}]}}`:    "abcdefgh",
		"  hooks:\n    Stop:\n      - hooks: []\n  description: ok": "",
	} {
		wantPinned(machinetest.Lay(t, "-- home/.claude.json --\n"+wrappedS+"-- project/.claude/skills/x/SKILL.md --\n---\n"+front+"\n---\n"), want)
	}
}

func TestHooksThatCursorRuns(t *testing.T) {
	const personal = "-- home/.cursor/mcp.json --\n" + wrappedS
	wantPinned(machinetest.Lay(t, personal+`-- project/.cursor/hooks.json --
{"hooks": {"preToolUse": [{"matcher": "Shell|a"}]}}
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__b"]}, "hooks": {"PreToolUse": [{"matcher": "mcp__.*__c"}]}}
`), "ac")
	f := machinetest.Lay(t, personal+"-- project/.cursor/hooks.json --\n"+`{"hooks": {"preToolUse": [{"matcher": "drop"}]}}`)
	f.Want(machinetest.Verdicts(f.Served("--name s -- x").Rules, "drop_table", "read"), "hook drop: drop_table")
}

func TestFarDocumentsNeedPins(t *testing.T) {
	f := machinetest.Lay(t, "-- project/.mcp.json --\n"+wrappedS+withholding("project/web/.claude/skills/x/SKILL.md:a")+`
-- project/api/.claude/skills/y/SKILL.md --
---
hooks:
  PreToolUse:
    - matcher: mcp__s__(b|c)
---
-- CLAUDE.md --
Call mcp__s__d.
`)
	w := f.Load(workspace.Options{})
	var got []string
	for _, use := range w.UsesOf(w.Servers[0], []string{"a", "b", "c", "d", "e"}) {
		got = append(got, fmt.Sprint(use.Document.Name, " ", use.Tools, " ", use.Needed()))
	}
	f.Want(got, "y [b c] false\nx [a] false\nCLAUDE.md [d] true")
	if shared := f.Load(workspace.Options{SharedOnly: true}); len(shared.Guides)+len(shared.Agents) > 0 {
		t.Error("the gate reads files that are not the root's")
	}
}

func TestWhatAMarketplaceAddsToAPlugin(t *testing.T) {
	f := machinetest.Lay(t, "-- home/.claude.json --\n"+wrappedS+withholding("p/x/a.md:a")+`
-- home/.claude/settings.json --
{"enabledPlugins": {"p@m": true}}
-- home/.claude/plugins/installed_plugins.json --
{"plugins": {"p@m": [{"projectPath": "/other", "installPath": "/other"}, {"projectPath": "@/project", "installPath": "@/p",
  "entryDeclarations": {"agents": "./x", "hooks": {"PreToolUse": [{"matcher": "mcp__s__b"}]},
    "mcpServers": {"own": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}}}}]}}
`)
	f.FollowHostPaths()
	wantPinned(f, "ab")
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Summary(w), "claude-code user s: x\nclaude-code plugin plugin:p:own: @/p/run")
	if line := f.Server(w, "own").Line; line != 3 {
		t.Errorf("the plugin's server is on line %d, want 3", line)
	}
}
