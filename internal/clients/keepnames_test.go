package clients_test

import (
	"slices"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestOpenCodeFilesAndMerging(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/opencode.json --
{"mcp": {
  "db": {"type": "local", "command": ["db", "{env:A}", "{env:NONE}", "${A}", "{file:key.txt}"], "environment": {"OWN": "1"}},
  "on": {"enabled": true}, "off": {"enabled": false},
  "web": {"type": "remote", "url": "https://example.test/own"},
  "text": {"type": "local", "command": "run it"},
  "untyped": {"command": ["x"]},
  "servers": {"new": {"type": "local", "command": ["new"]}, "top": {"type": "local", "command": ["low"]}}
}}
-- project/key.txt --
key
-- project/.opencode/opencode.jsonc --
{"mcp": {"top": {"type": "local", "command": ["high"]}}}
-- home/.config/opencode/opencode.json --
{"mcp": {
  "db": {"type": "local", "command": ["old"], "environment": {"LOWER": "2"}},
  "new": {"type": "local", "command": ["old"], "environment": {"LOWER": "2"}},
  "on": {"type": "local", "command": ["on"], "enabled": false}, "off": {"type": "local", "command": ["off"]},
  "web": {"type": "remote", "url": "https://example.test", "headers": {"Key": "k"}},
  "servers": {"type": "local", "command": ["named"]}
}}
`, "A=a")
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Summary(w), `
		opencode project top: high
		opencode project db: db a  ${A} key
		opencode project on: off: it only switches an entry of this name in another file
		opencode project off: off: it only switches an entry of this name in another file
		opencode project web: https://example.test/own
		opencode project text: broken: invalid entry: "command" must be a list of strings
		opencode project untyped: broken: invalid entry: "type" must be "local" with a "command", or "remote" with a "url"
		opencode project new: new
		opencode project top: shadowed: the project entry "top" takes its place
		opencode user db: shadowed: the project entry "db" takes its place
		opencode user new: shadowed: the project entry "new" takes its place
		opencode user on: on
		opencode user off: off: the entry has "enabled": false
		opencode user web: shadowed: the project entry "web" takes its place
		opencode user servers: named
		invalid-entry @/project/opencode.json:5: server "text" cannot start: "command" must be a list of strings
		invalid-entry @/project/opencode.json:6: server "untyped" cannot start: "type" must be "local" with a "command", or "remote" with a "url"`)
	if merged, replaced := f.Server(w, "db").Launch.Vars, f.Server(w, "new").Launch.Vars; len(merged) != 2 || len(replaced) != 0 {
		t.Errorf("the first form has the variables %v, and the second %v", merged, replaced)
	}
	if web := f.Server(w, "web"); web.Launch.Headers["Key"] != "k" || web.Unwrappable.Reason == "" {
		t.Error("wrapping would lose a header from another file")
	}

	f.Write("project/any.json", `{"mcp": {"a": {"type": "local", "command": ["a"]}, "servers": {"b": {"type": "local", "command": ["b"]}}}}`)
	f.Want(machinetest.Summary(f.Load(workspace.Options{Configs: []string{"any.json"}})), `
		opencode user a: a
		opencode user b: b`)
}

func TestFormsThatAreLeftAlone(t *testing.T) {
	f := machinetest.Lay(t, `
-- system/etc/opencode/opencode.json --
{"mcp": {"managed": {"type": "local", "command": ["m"]}}}
-- project/crushrc --
if true; then mcp add db --command db; fi
-- project/.crushrc --
permissions allow view
`, `OPENCODE_CONFIG_CONTENT={"mcp": {"inline": {"type": "local", "command": ["i"]}}}`)
	w := f.Load(workspace.Options{})
	f.Want(append(machinetest.Summary(w), w.Servers[0].Uneditable, w.Servers[1].Uneditable), `
		opencode managed managed: m
		opencode user inline: i
		unsupported-config @/project/crushrc:1: this script adds servers for Crush, and mcpbudget neither runs nor edits a script
		an administrator manages this file
		it is in the variable OPENCODE_CONFIG_CONTENT, and not in a file`)
}

func TestWhoReadsTheSharedFile(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": {"command": "x", "args": ["$A", "${B:-b}"], "tools": ["read"], "includeTools": ["list"]}}}
-- project/.github/copilot-instructions.md --
`, "A=a")
	const claude = "claude-code project s: x $A b"
	gate := workspace.Options{SharedOnly: true}
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), claude)

	f.Write("home/.copilot/mcp-config.json", `{"mcpServers": {"s": {"command": "mine"}}}`)
	f.Write("home/.qwen/settings.json", `{"mcpServers": {"s": {"command": "mine"}, "gone-1": {"command": "x"}}, "mcp": {"excluded": ["gone-*"]}}`)
	w := f.Load(workspace.Options{})
	f.Want(slices.Concat(machinetest.Summary(w), w.Servers[0].Include, w.Servers[1].Include, w.Servers[3].Include), claude+`
		copilot project s: x a b
		copilot user s: shadowed: the project entry "s" takes its place
		qwen project s: x $A b
		qwen user s: shadowed: the project entry "s" takes its place
		qwen user gone-1: off: listed in mcp.excluded
		read
		list`)
	f.Want(machinetest.Summary(f.Load(gate)), claude)

	f.Write("project/.github/mcp.json", `{"mcpServers": {"other": {"command": "x"}}}`)
	f.Write("project/.qwen/settings.json", `{"mcpServers": {"s": {"command": "x", "args": ["$A", "${B:-b}"]}}}`)
	f.Want(machinetest.Summary(f.Load(gate)), claude+`
		copilot project s: x a b
		copilot project other: off: the Copilot CLI reads the .mcp.json beside .github in its place
		qwen project s: x a ${B:-b}
		qwen project s: shadowed: the project entry "s" takes its place`)
}

func TestKiroAndRooPrecedence(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.kiro/settings/mcp.json --
{"mcpServers": {"s": {"command": "x", "disabled": true}}}
-- home/.kiro/settings/mcp.json --
{"mcpServers": {"s": {"command": "mine"}}}
-- project/.roo/mcp.json --
{"mcpServers": {"s": {"command": "x", "disabled": true}, "r": {"url": "https://example.test"}}}
-- home/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json --
{"mcpServers": {"s": {"command": "mine", "args": ["${workspaceFolder}", "${env:NONE}"]}}}
`)
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		kiro project s: off: the entry has "disabled": true
		kiro user s: shadowed: the project entry "s" takes its place
		roo project s: off: the entry has "disabled": true
		roo project r: broken: invalid entry: a "url" needs "type": "streamable-http" or "sse"
		roo user s: mine @/project ${env:NONE}
		invalid-entry @/project/.roo/mcp.json:1: server "r" cannot start: a "url" needs "type": "streamable-http" or "sse"`)
}

func TestAClientWhoseRulesAreNotReadIsKnownByItsHandshake(t *testing.T) {
	for _, name := range []string{"copilot-cli", "opencode", "qwen-cli-mcp-client-db", "@cline/core", "Roo Code"} {
		for _, own := range [][]*clients.Client{nil, clients.All(), {clients.WithAgents()}} {
			if len(clients.LauncherRules(name, own)) != 1 {
				t.Errorf("tools would be hidden from %s", name)
			}
		}
	}
}
