package workspace_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestBadFilesAreProblems(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude.json --
{"mcpServers": []}
-- project/.mcp.json/inside --
-- home/.cursor/mcp.json --
{"mcpServers": {
  "s": {"env": {"KEY": SECRET}}}}
-- project/.cursor/mcp.json --
{"mcpServers": {"good": {"command": "x"}, "text": "x"}}
-- project/.vscode/mcp.json --
{"mcpServers": {"s": {"command": "x"}}}
-- home/.codex/config.toml --
[mcp_servers.s]
key = SECRET
-- home/.codeium/windsurf/mcp_config.json --
`)
	f.Write("home/.gemini/settings.json", "\xff\xfe{\x00}\x00")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		cursor project good: x
		cursor project text: broken: invalid entry: the entry must be an object
		fatal unreadable-config @/project/.mcp.json:0: cannot read the file: it is a folder
		fatal unreadable-config @/home/.claude.json:1: "mcpServers" is not an object
		fatal unreadable-config @/home/.cursor/mcp.json:2: a JSON value is expected, with any text in double quotes
		invalid-entry @/project/.cursor/mcp.json:1: server "text" cannot start: the entry must be an object
		ignored-key @/project/.vscode/mcp.json:1: VS Code reads servers from "servers" only, and ignores those under "mcpServers"
		fatal unreadable-config @/project/.mcp.json:0: cannot read the file: it is a folder
		fatal unreadable-config @/home/.gemini/settings.json:1: the file is UTF-16 or binary, not UTF-8
		fatal unreadable-config @/home/.codex/config.toml:2: the file is not valid TOML, or defines a key twice`)
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	f := machinetest.Lay(t, "-- home/.cursor/mcp.json --")
	if err := os.Truncate(f.Path("home/.cursor/mcp.json"), (256<<20)+1); err != nil {
		t.Fatal(err)
	}
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "fatal unreadable-config @/home/.cursor/mcp.json:0: cannot read the file: it is larger than 256 MB")
}

func TestWaysOfSavingGiveOneResult(t *testing.T) {
	for name, clean := range map[string]string{
		"project/.cursor/mcp.json":   "{\"mcpServers\": {\n  \"メモ\": {\"command\": \"é\", \"args\": [\"//a\"]}}}\n",
		"project/.codex/config.toml": "# note\n  [mcp_servers.s]\ncommand = 'é'\nargs = ['#a']\n",
	} {
		var results []string
		for _, saved := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "  ", "\t")} {
			f := machinetest.Lay(t, "")
			f.Write(name, saved)
			w := f.Load(workspace.Options{SharedOnly: true})
			results = append(results, fmt.Sprint(machinetest.Summary(w), w.Servers[0].Line, w.Servers[0].Definition()))
		}
		results = slices.Compact(results)
		if len(results) != 1 || !strings.Contains(results[0], "] 2{") {
			t.Errorf("%s: %q", name, results)
		}
	}
}

func TestGivenConfigs(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"unread": {"command": "x"}}}
-- plain.txt --
{"mcpServers": {"s": {"command": "x"}}}
-- editor.json --
{"mcpServers": {"s": {"command": "${env:A}"}}}
-- bare.json --
{"s": {"command": "x"}, "note": "text"}
-- code.json --
{"servers": {"s": {"command": "x"}}}
-- any.toml --
mcp_servers.s.command = "x"
-- other/.cursor/mcp.json --
{"mcpServers": {"s": {"command": "${workspaceFolder}"}}}
`, "A=a")
	for config, want := range map[string]string{
		"../plain.txt":              "claude-code user s: x",
		"../editor.json":            "cursor user s: a",
		"../bare.json":              "claude-code user s: x",
		"../code.json":              "vscode user s: x",
		"../any.toml":               "codex user s: x",
		"../other/.cursor/mcp.json": "cursor project s: @/other",
	} {
		f.Want(machinetest.Summary(f.Load(workspace.Options{Configs: []string{config}})), want)
	}
	f.Want(machinetest.Summary(f.Load(workspace.Options{Configs: []string{"../plain.txt"}, Clients: []string{"gemini"}})), "gemini user s: x")

	_, missing := workspace.Load(workspace.Options{Machine: f.Machine, Configs: []string{"gone.json"}})
	_, unknown := workspace.Load(workspace.Options{Machine: f.Machine, Clients: []string{"emacs"}})
	f.Want([]string{fmt.Sprint(missing), fmt.Sprint(unknown)}, `
		@/project/gone.json: no such file; give --config the path of a client's MCP config
		unknown client "emacs": use one of claude-code, claude-desktop, cursor, vscode, gemini, codex, windsurf, copilot, opencode, qwen, cline, kiro, roo`)
}

func TestSharedOnlyIgnoresThePersonAndTheFolder(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": {"command": "x"}}}
-- project/.codex/config.toml --
mcp_servers.c.command = "x"
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__shared"]}}
-- project/.claude/settings.local.json --
{"disabledMcpjsonServers": ["s"], "permissions": {"deny": ["mcp__s__mine"]}}
-- project/sub/.mcp.json --
{"mcpServers": {"nested": {"command": "x"}}}
-- .mcp.json --
{"mcpServers": {"above": {"command": "x"}}}
-- home/.claude.json --
not JSON
`)
	for _, dir := range []string{"project", "project/sub"} {
		f.Dir = f.Path(dir)
		w := f.Load(workspace.Options{SharedOnly: true})
		f.Want(slices.Concat([]string{w.Root}, machinetest.Summary(w), machinetest.Verdicts(w.RulesFor(w.Servers[0]), "shared", "mine")), `
			@/project
			claude-code project s: x
			codex project c: x
			deny rule mcp__s__shared: shared`)
	}
}

func TestRootOutsideGit(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
-- home/app/.mcp.json --
-- home/app/src/file --
-- home/notes/file --
`)
	for dir, root := range map[string]string{"home/app/src": "@/home/app", "home/notes": "@/home/notes", "home": "@/home"} {
		f.Dir = f.Path(dir)
		f.Want([]string{f.Load(workspace.Options{}).Root}, root)
	}
}

func TestOverlay(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"gone": {"command": "x"}}}
-- project/old --
`)
	w := f.Load(workspace.Options{Overlay: map[string][]byte{
		f.Path("project/.mcp.json"):        nil,
		f.Path("project/.cursor/mcp.json"): []byte(`{"mcpServers": {"new": {"command": "x"}}}`),
	}})
	f.Want(append(machinetest.Summary(w), fmt.Sprint(w.ReadDir(f.Dir))), `
		cursor project new: x
		[{.cursor true} {.git true} {old false}]`)
}

func TestWrappingKeepsTheLaunchAndTheDefinition(t *testing.T) {
	for _, test := range []struct{ file, direct, wrapped string }{
		{"project/.mcp.json",
			`{"command": "x", "args": ["${A}", "--", ""], "env": {"K": "${A}"}}`,
			`{"env": {"K": "${A}"}, "command": "/gone/mcpbudget", "args": ["proxy", "--name", "s", "--pin", "p", "--", "x", "${A}", "--", ""]}`},
		{"project/.mcp.json",
			`{"type": "http", "url": "https://example.test/${A}", "headers": {"X-Key": "${A}"}}`,
			`{"command": "mcpbudget", "args": ["proxy", "--url-env", "U", "--transport", "http", "--header-env", "X-Key=H"],
			  "env": {"U": "https://example.test/${A}", "H": "${A}"}}`},
		{"project/.gemini/settings.json",
			`{"command": "x", "includeTools": ["b", "a*"], "excludeTools": ["c"]}`,
			`{"command": "mcpbudget", "args": ["proxy", "--include", "b", "--include", "a\\*", "--exclude", "c", "--", "x"], "excludeTools": ["c"]}`},
	} {
		f := machinetest.Lay(t, "", "A=a")
		var seen []string
		for _, entry := range []string{test.direct, test.wrapped} {
			f.Write(test.file, `{"mcpServers": {"s": `+entry+`}}`)
			server := f.Load(workspace.Options{}).Servers[0]
			server.Launch.Env = nil
			seen = append(seen, fmt.Sprintf("%+v %+v %s", server.Launch, server.Own, server.Definition()))
		}
		if seen[0] != seen[1] {
			t.Errorf("direct:  %s\nwrapped: %s", seen[0], seen[1])
		}
	}
}
