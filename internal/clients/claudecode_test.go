package clients_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestClaudeCodePrecedenceAndSwitches(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude.json --
{"mcpServers": {"a": {"command": "user-a"}, "rejected": {"command": "user-r"}, "off": {"command": "x"}, "bad": {"command": "user-bad"}},
 "projects": {"@/project": {"mcpServers": {"a": {"command": "local-a"}}, "disabledMcpServers": ["off"]},
              "@/other": {"mcpServers": {"elsewhere": {"command": "x"}}}}}
-- project/sub/.mcp.json --
{"mcpServers": {"b": {"command": "near-b"}}}
-- project/.mcp.json --
{"mcpServers": {"a": {"command": "project-a"}, "b": {"command": "far-b"}, "rejected": {"command": "x"},
 "bad": {"command": "x", "env": {"PORT": 1}},
 "null": {"command": "x", "env": null}, "typeless": {"url": "https://example.test"},
 "ignored": {"command": "runs", "disabled": true}, "denied": {"command": "rm", "args": ["-r"]}}}
-- project/.claude/settings.local.json --
{"disabledMcpjsonServers": ["rejected"], "deniedMcpServers": [{"serverCommand": ["rm", "-r"]}],
 "mcpServers": {"stray": {"command": "x"}}}
`)
	f.Dir = f.Path("project/sub")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		claude-code local a: local-a
		claude-code project b: near-b
		claude-code project a: shadowed: the local entry "a" takes its place
		claude-code project b: shadowed: the project entry "b" takes its place
		claude-code project rejected: off: rejected by disabledMcpjsonServers in settings.local.json
		claude-code project bad: broken: invalid entry: "PORT" in "env" must be a string
		claude-code project null: broken: invalid entry: "env" must be an object
		claude-code project typeless: broken: invalid entry: a "url" needs "type": "http" or "sse"
		claude-code project ignored: runs
		claude-code project denied: off: denied by deniedMcpServers in settings.local.json
		claude-code user a: shadowed: the local entry "a" takes its place
		claude-code user rejected: user-r
		claude-code user off: off: disabled with /mcp in this project
		claude-code user bad: user-bad
		invalid-entry @/project/.mcp.json:2: server "bad" cannot start: "PORT" in "env" must be a string
		invalid-entry @/project/.mcp.json:3: server "null" cannot start: "env" must be an object
		invalid-entry @/project/.mcp.json:3: server "typeless" cannot start: a "url" needs "type": "http" or "sse"
		ignored-key @/project/.mcp.json:4: Claude Code ignores "disabled" in server "ignored"
		ignored-key @/project/.claude/settings.local.json:2: Claude Code does not read "mcpServers" from settings.local.json, so these servers never start`)
}

func TestClaudeCodeExpansion(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {
 "s": {"command": "${SET}", "env": {"OWN": "${FROM_SETTINGS}"},
       "args": ["${UNSET}", "${UNSET:-d}", "[${EMPTY:-d}]", "$SET", "${env:SET}", "$${SET}", "${UNSET:-${SET}}", "${OWN}"]},
 "r": {"type": "http", "url": "https://example.test/${SET}", "headersHelper": "sh",
       "headers": {"A": "${ANTHROPIC_API_KEY}${npm_token}", "B": "${AZURE_DEVOPS_TOKEN}"}}}}
-- project/.claude/settings.json --
{"env": {"FROM_SETTINGS": "yes"}}
`, "SET=v", "EMPTY=", "ANTHROPIC_API_KEY=k", "npm_token=n", "AZURE_DEVOPS_TOKEN=t")
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Summary(w), `
		claude-code project s: v ${UNSET} d [] $SET ${env:SET} $v ${SET} ${OWN}
		claude-code project r: https://example.test/v`)
	local, remote := f.Server(w, "s"), f.Server(w, "r")
	f.Want(local.Unset, "UNSET\nOWN")
	f.Want(machinetest.Process(local.Launch), `in @/project
		ANTHROPIC_API_KEY=k
		AZURE_DEVOPS_TOKEN=t
		CLAUDECODE=1
		CLAUDE_PROJECT_DIR=@/project
		EMPTY=
		FROM_SETTINGS=yes
		OWN=yes
		SET=v
		npm_token=n`)
	if diff := cmp.Diff(map[string]string{"A": "", "B": "t"}, remote.Launch.Headers); diff != "" {
		t.Error(diff)
	}
	if remote.Launch.HeadersHelper != "" {
		t.Error("the headersHelper of a project that is not trusted would run")
	}
	f.Want([]string{remote.Format.Withholds("Bearer ${VAULT_TOKEN:-x}") + remote.Format.Withholds("${GITHUB_TOKEN}")}, "VAULT_TOKEN")
}

func TestClaudeCodePlugins(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude/settings.json --
{"enabledPlugins": {"kit@shop": true, "old@shop": true}}
-- project/.claude/settings.json --
{"enabledPlugins": {"old@shop": false}}
-- home/.claude/plugins/installed_plugins.json --
{"plugins": {"kit@shop": [{"installPath": "@/kit"}], "old@shop": [{"installPath": "@/kit"}]}}
-- kit/.mcp.json --
{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db"}, "copy": {"command": "same"}}
-- kit/.claude-plugin/plugin.json --
{"name": "kit", "hooks": [{"PostToolUse": [{"matcher": "mcp__mine__get"}]}]}
-- kit/hooks/hooks.json --
{"hooks": {"PreToolUse": [{"matcher": "mcp__mine__drop", "hooks": [{"command": "x"}]}]}}
-- home/.claude.json --
{"mcpServers": {"mine": {"command": "same"}}}
`)
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Summary(w), `
		claude-code user mine: same
		claude-code plugin plugin:kit:db: @/kit/db
		claude-code plugin plugin:kit:copy: shadowed: the user entry "mine" takes its place`)
	f.Want([]string{f.Server(w, "mine").Uneditable, f.Server(w, "db").Uneditable}, `
		Claude Code would then start the copy in the plugin kit too
		it belongs to the plugin kit`)
	f.Want(machinetest.Verdicts(w.RulesFor(f.Server(w, "mine")), "drop", "get", "list"), "hook mcp__mine__drop: drop\nhook mcp__mine__get: get")
}

func TestClaudeCodeAdministration(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude.json --
{"mcpServers": {"exact": {"command": "a", "args": ["b"]}, "named": {"command": "c"}}}
-- system/etc/claude-code/managed-settings.json --
{"allowedMcpServers": [{"serverCommand": ["a", "b"]}, {"serverName": "named"}]}
`)
	w := f.Load(workspace.Options{})
	f.Want(append(machinetest.Summary(w), f.Server(w, "exact").Uneditable), `
		claude-code user exact: a b
		claude-code user named: off: not in allowedMcpServers
		the policy allowedMcpServers matches it by its command line or URL`)

	f.Write("system/etc/claude-code/managed-mcp.json", `{"mcpServers": {"corp": {"command": "a", "args": ["b"]}}}`)
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		claude-code managed corp: a b
		claude-code user exact: off: managed-mcp.json allows only its own servers
		claude-code user named: off: managed-mcp.json allows only its own servers`)
}

func TestClaudeCodeFindsItsState(t *testing.T) {
	f := machinetest.Lay(t, `
-- moved/.claude.json --
{"projects": {"@/project": {"mcpServers": {"s": {"command": "x"}}}}}
-- home/.claude.json --
{"mcpServers": {"unread": {"command": "x"}}}
-- tree/.git --
gitdir: @/project/.git/worktrees/tree
-- project/.git/worktrees/tree/commondir --
../..
`, "CLAUDE_CONFIG_DIR=@/moved")
	f.Dir = f.Path("tree")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code local s: x")

	f.Write("moved/.config.json", `{"mcpServers": {"legacy": {"command": "x"}}}`)
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code user legacy: x")
}

func TestClaudeCodeRules(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"my.db": {"command": "x"}}}
-- project/.claude/settings.json --
{"permissions": {
  "deny": ["mcp__my_db__drop_table", "mcp__*__del*", "mcp__my_db2__list", "mcp__my", "Bash(rm:*)", "mcp__my_db__*(force:true)"],
  "ask": ["mcp__my_db", "mcp__my_db__list(limit:0)"],
  "allow": ["mcp__my_db__*", "mcp__*"]},
 "hooks": {
  "PreToolUse": [
   {"matcher": "Edit|Write", "hooks": [{"command": "x"}]},
   {"matcher": "mcp__my_db", "hooks": [{"command": "x"}]},
   {"matcher": "Bash, mcp__my_db__list", "hooks": [{"command": "x"}]},
   {"matcher": "mcp__.*__(drop|delete)", "hooks": [{"command": "x"}]},
   {"hooks": [{"command": "x", "if": "Bash(git *)"}]},
   {"hooks": [{"command": "x", "if": "mcp__my_db__delete"}]}],
  "PostToolUse": [{"matcher": "*", "hooks": [{"command": "x"}]}, {"matcher": "^(?!Read)", "hooks": [{"command": "x"}]}],
  "Stop": [{"hooks": [{"command": "x"}]}]}}
-- home/.claude/settings.json --
{"permissions": {"deny": ["mcp__
`)
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Verdicts(w.RulesFor(w.Servers[0]), "drop.table", "delete", "list"), `
		unreadable rule the file ends before its JSON does: drop.table delete list
		deny rule mcp__my_db__drop_table: drop.table
		deny rule mcp__*__del*: delete
		deny rule mcp__my_db__*(force:true): drop.table delete list
		ask rule mcp__my_db: whole
		ask rule mcp__my_db__list(limit:0): list
		allow rule mcp__my_db__*: whole
		allow rule mcp__*: whole
		hook Bash, mcp__my_db__list: list
		hook mcp__.*__(drop|delete): drop.table delete
		hook no matcher: delete
		hook *: drop.table delete list
		unreadable rule ^(?!Read): drop.table delete list`)
}

func TestClaudeCodeCommandLine(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/extra.json --
{"permissions": {"ask": ["mcp__s__c"]}}
`, "TOKEN=t")
	for _, test := range []struct {
		flags []string
		want  string
	}{
		{[]string{"--disallowedTools", "Bash(git push) mcp__s__a", "mcp__s__b", "-p", "mcp__s__c"}, "deny rule mcp__s__a: a\ndeny rule mcp__s__b: b"},
		{[]string{"--disallowed-tools=Edit,mcp__s__a"}, "deny rule mcp__s__a: a"},
		{[]string{"--allowed-tools", "mcp__s__a"}, "allow rule mcp__s__a: a"},
		{[]string{"--permission-prompt-tool", "mcp__s__a"}, "allow rule mcp__s__a: a"},
		{[]string{"--settings", "extra.json"}, "ask rule mcp__s__c: c"},
		{[]string{"--settings", `{"permissions": {"deny": ["mcp__s__b"]}}`}, "deny rule mcp__s__b: b"},
		{[]string{"--managed-settings", `{"permissions": {"deny": ["mcp__s__b"]}}`}, "deny rule mcp__s__b: b"},
		{[]string{"--plugin-dir", "p.zip"}, "unreadable rule the hooks of a plugin in an archive: a b c"},
		{[]string{"--plugin-url", "https://example.test/p.zip"}, "unreadable rule the hooks of a plugin at a URL: a b c"},
		{[]string{"--settings", "gone.json"}, "unreadable rule the file that --settings names is gone: a b c"},
		{[]string{"--agents", `{"r": {"tools": ["mcp__s__a"], "disallowedTools": ["mcp__s__b"]}}`},
			"agent's tools mcp__s__a: a\nagent's disallowedTools mcp__s__b: b"},
	} {
		f.Want(machinetest.Verdicts(f.Served("--name s -- x", append([]string{"claude"}, test.flags...)).Rules, "a", "b", "c"), test.want)
	}
	config := `{"mcpServers": {"s": {"command": "mcpbudget", "args": ["proxy", "--name", "s", "--", "x"], "env": {"TOKEN": "t"}}}}`
	if served := f.Served("--name s -- x", []string{"claude", "--mcp-config", config}); served.Launch.Vars["TOKEN"] != "t" {
		t.Errorf("the entry in --mcp-config was not found: %+v", served)
	}
}

func TestClaudeCodeShow(t *testing.T) {
	const object = `{"type":"object"}`
	show := func(tool clients.Tool) clients.Shown {
		return clients.ClaudeShow(clients.Namespace{Name: "my.s 😀"}, tool)
	}
	for _, test := range []struct {
		tool clients.Tool
		want string
	}{
		{clients.Tool{Name: "a.b", Schema: object}, "mcp__my_s_____a_b false "},
		{clients.Tool{Name: "a", Schema: object, Meta: `{"anthropic/alwaysLoad":true}`}, "mcp__my_s_____a true "},
		{clients.Tool{Name: "a"}, "mcp__my_s_____a false it has no input schema"},
		{clients.Tool{Name: "a", Schema: `{"properties":{"$x":{}}}`}, `mcp__my_s_____a false the API does not take the parameter name "$x"`},
		{clients.Tool{Name: "a", Schema: object, Meta: `{"ui":{"visibility":["app"]}}`}, "mcp__my_s_____a false its _meta.ui.visibility leaves out the model"},
	} {
		if shown := show(test.tool); fmt.Sprint(shown.Name, " ", shown.AlwaysLoaded, " ", shown.Dropped) != test.want {
			t.Errorf("%+v is shown as %+v, want %s", test.tool, shown, test.want)
		}
	}
	if long := show(clients.Tool{Name: strings.Repeat("n", 115), Schema: object}); long.Dropped == "" {
		t.Errorf("a name of %d characters is kept", len(long.Name))
	}
	if cut := show(clients.Tool{Schema: object, Description: strings.Repeat("é", 4097)}); !cut.Truncated || cut.Description != strings.Repeat("é", 4096)+"… [truncated]" {
		t.Errorf("a long description has %d bytes", len(cut.Description))
	}
	flat := show(clients.Tool{Description: "x", Schema: `{"type":"object","oneOf":[{"properties":{"a":{}},"required":["a"]},{"$ref":"#/$defs/B"}],"$defs":{"B":{"properties":{"b":{}}}}}`})
	if diff := cmp.Diff([]string{
		"Input constraint: Provide parameters for exactly one of: (a) or (b).\n\nx",
		`{"type":"object","properties":{"a":{},"b":{}},"required":[],"$defs":{"B":{"properties":{"b":{}}}},"additionalProperties":true}`,
	}, []string{flat.Description, flat.Schema}); diff != "" {
		t.Error(diff)
	}
}
