package clients_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

func TestEachSystemsPaths(t *testing.T) {
	for system, files := range map[string][]string{
		"linux": {"system/etc/claude-code/managed-mcp.json", "home/.config/Claude/claude_desktop_config.json",
			"home/.config/Code/User/mcp.json", "system/etc/gemini-cli/settings.json", "home/.config/devin/mcp_config.json"},
		"darwin": {"system/Library/Application Support/ClaudeCode/managed-mcp.json", "home/Library/Application Support/Claude/claude_desktop_config.json",
			"home/Library/Application Support/Code/User/mcp.json", "system/Library/Application Support/GeminiCli/settings.json", "home/.config/devin/mcp_config.json"},
		"windows": {"system/C/Program Files/ClaudeCode/managed-mcp.json", "home/AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json",
			"home/AppData/Roaming/Code/User/mcp.json", "system/C/ProgramData/gemini-cli/settings.json", "home/AppData/Roaming/devin/mcp_config.json"},
	} {
		f := machinetest.Lay(t, "")
		f.OS = system
		for _, name := range files {
			f.Write(name, `{"mcpServers": {"s": {"command": "x"}}, "servers": {"s": {"command": "x"}}}`)
		}
		var found []string
		for _, server := range f.Load(workspace.Options{}).Servers {
			found = append(found, server.File.Path)
		}
		f.Want(found, "@/"+strings.Join(files, "\n@/"))
	}
}

func TestClaudeDesktop(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.config/Claude/claude_desktop_config.json --
{"mcpServers": {"s": {"command": "x", "args": ["${TOKEN}"]},
 "r": {"url": "https://example.test"}}} // note
`, "TOKEN=t", "PATH=/bin")
	w := f.Load(workspace.Options{})
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Process(w.Servers[0].Launch)), `
		claude-desktop user s: x ${TOKEN}
		claude-desktop user r: broken: invalid entry: this client takes no "url" here, only a "command"
		client-rejects @/home/.config/Claude/claude_desktop_config.json:2: Claude Desktop rejects a file with a comment, and loads none of its servers
		invalid-entry @/home/.config/Claude/claude_desktop_config.json:2: server "r" cannot start: this client takes no "url" here, only a "command"
		in `+filepath.VolumeName(f.Top)+string(filepath.Separator)+`
		PATH=/bin`)
}

func TestCursor(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.cursor/mcp.json --
{"mcpServers": {
 "vars": {"command": "${workspaceFolder}${/}run", "args": ["${userHome}", "${env:A}", "[${env:NONE}]", "${A}"], "envFile": ".env", "env": {"B": "entry"}},
 "line": {"command": "npx -y 'a b'", "args": ["c"]},
 "spaced": {"command": "${workspaceFolder}/my tools/run it"},
 "nofile": {"command": "x", "envFile": "gone.env"}}}
-- project/my tools/run it --
-- project/.env --
# comment
export B=file
C="pa$word #1" # note
D = plain # note
E='two
lines'
-- home/.cursor/mcp.json --
{"mcpServers": {"line": {"command": "x"}, "flag": {"command": "x", "disabled": true}, "cli": {"command": "x"}, "home": {"command": "x"}}}
`, "A=a")
	slug := strings.Join(strings.FieldsFunc(f.Dir, func(r rune) bool { return !plain.IsAlphanumeric(r) }), "-")
	f.Write("home/.cursor/projects/"+slug+"/mcp-disabled.json", `["cli"]`)
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Summary(w), `
		cursor project vars: @/project/run @/home a [] ${A}
		cursor project line: npx -y a b c
		cursor project spaced: @/project/my tools/run it
		cursor project nofile: broken: cannot read its envFile gone.env: there is no such file
		cursor user line: shadowed: the project entry "line" takes its place
		cursor user flag: off: the entry has "disabled": true
		cursor user cli: off: disabled with `+"`agent mcp disable`"+`
		cursor user home: x`)
	vars := f.Server(w, "vars")
	f.Want([]string{fmt.Sprintf("%q %q", vars.Launch.Vars, vars.Unset), f.Server(w, "spaced").Launch.Command, f.Server(w, "home").Launch.Dir}, `
		map["B":"entry" "C":"pa$word #1" "D":"plain" "E":"two\nlines"] ["NONE"]
		@/project/my tools/run it
		@/home`)
}

func TestCursorRules(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"forge": {"command": "x"}}}
-- home/.cursor/permissions.json --
{"mcpAllowlist": ["Forge:LIST_*", "other:merge", "forge:*", /* any */ "*:get"]}
-- project/.cursor/cli.json --
{"permissions": {"deny": ["Shell(rm)", "Mcp(forge:merge)"]}}
-- project/.cursor/hooks.json --
{"hooks": {"beforeMCPExecution": [{"command": "x"}], "preToolUse": [{"matcher": "Shell"}, {"matcher": "MCP:get"}], "stop": [{}]}}
`)
	w := f.Load(workspace.Options{})
	f.Want(machinetest.Verdicts(w.RulesFor(w.Servers[0]), "list_all", "merge", "get"), `
		deny rule Mcp(forge:merge): merge
		allow rule Forge:LIST_*: list_all
		allow rule forge:*: whole
		allow rule *:get: get
		hook beforeMCPExecution: list_all merge get
		hook MCP:get: get`)
}

// writeState makes one of the Cursor app's databases.
func writeState(f *machinetest.Fixture, name string, values map[string]string) {
	f.Helper()
	f.Write(name, "")
	db, err := sqlite3.Open(f.Path(name))
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	script := []byte("PRAGMA synchronous = OFF; CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB);")
	for key, value := range values {
		script = fmt.Appendf(script, "INSERT INTO ItemTable VALUES ('%s', '%s');", key, value)
	}
	if err := db.Exec(string(script)); err != nil {
		f.Fatal(err)
	}
}

func TestCursorAppSwitches(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}, "c": {"command": "x"}}}
-- project/.cursor/mcp.json --
{"mcpServers": {"p": {"command": "x"}, "q-p": {"command": "x"}}}
-- home/.config/Cursor/User/workspaceStorage/1/workspace.json --
{"folder": "file://@/project"}
-- home/.config/Cursor/User/workspaceStorage/2/workspace.json --
{"folder": "file://@/other"}
`)
	f.FollowHostPaths()
	const user = "home/.config/Cursor/User/"
	writeState(f, user+"globalStorage/state.vscdb", map[string]string{
		"cursor/disabledGlobalMcpServers": `["user-a"]`,
		"src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser": `{"mcpDisabledTools": ["user-c|drop", "user-b|list"], "composerState": {"mcpAllowedTools": ["user-c:get"]}}`,
	})
	writeState(f, user+"workspaceStorage/1/state.vscdb", map[string]string{"cursor/disabledMcpServers": `["user-b", "project-0-project-q-p"]`})
	writeState(f, user+"workspaceStorage/2/state.vscdb", map[string]string{"cursor/disabledMcpServers": `["user-c"]`})
	w := f.Load(workspace.Options{})
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Verdicts(w.RulesFor(f.Server(w, "c")), "drop", "list", "get")), `
		cursor project p: x
		cursor project q-p: off: switched off in Cursor's settings
		cursor user a: off: switched off in Cursor's settings
		cursor user b: off: switched off in Cursor's settings
		cursor user c: x
		tool switch user-c|drop: drop
		allow rule user-c:get: get`)

	f.Write(user+"globalStorage/state.vscdb", strings.Repeat("not a database", 100))
	w = f.Load(workspace.Options{})
	f.Want(machinetest.Verdicts(w.RulesFor(f.Server(w, "c")), "list"), "unreadable rule the Cursor app's tool switches: list")
}

func TestVSCode(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"both": {"command": "${A:-d}"}}}
`, "PATH=/bin", "GONE=1")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code project both: d")
	f.Want(machinetest.Summary(f.Load(workspace.Options{Clients: []string{"vscode"}})), "vscode project both: d")

	f.Write("project/.vscode/mcp.json", `{"servers": { // ours
		"s": {"command": "~/run", "cwd": "sub", "env": {"PATH": "/more", "GONE": null, "PORT": 80},},
		"asks": {"command": "x", "env": {"KEY": "${input:key}"}}}}`)
	f.Write("home/.claude/settings.json", `{"allowedMcpServers": [{"serverCommand": ["d"]}]}`)
	w := f.Load(workspace.Options{Clients: []string{"vscode"}})
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Process(w.Servers[0].Launch), []string{f.Server(w, "both").Uneditable}), `
		vscode project s: @/home/run
		vscode project asks: broken: it needs ${input:key}, which only VS Code can fill in
		vscode project both: d
		in @/project/sub
		PATH=/bin:/more
		PORT=80
		the policy allowedMcpServers matches it by its command line or URL`)
}

func TestGemini(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/settings.json --
{"mcp": {"excluded": ["chat"]}, "tools": {"exclude": ["drop"]},
 "hooks": {"BeforeTool": [{"matcher": "mcp_s_g.*"}]},
 "mcpServers": {
  "s": {"command": "x", "args": ["$A", "${NONE}", "${NONE:-d}", "$", "$DOT"], "env": {"P": "pa$word", "T": "$MY_TOKEN"},
        "includeTools": ["get(id)", "a*"], "excludeTools": ["drop"], "lazy": true},
  "chat": {"command": "x"}, "Wiki": {"command": "x"}, "r": {"httpUrl": "https://example.test"}}}
-- project/.env --
DOT=dot
-- home/.gemini/trustedFolders.json --
{"@/project": "TRUST_FOLDER"}
-- home/.gemini/mcp-server-enablement.json --
{"wiki": {"enabled": false}}
-- home/.gemini/extensions/kit/gemini-extension.json --
{"name": "kit", "mcpServers": {"ext": {"command": "${extensionPath}${/}run"}}}
-- home/.gemini/policies/mine.toml --
[[rule]]
mcpName = "s"
toolName = ["merge", "push"]
decision = "deny"
[[rule]]
mcpName = "s"
decision = "allow"
[[rule]]
toolName = "mcp_s_push"
decision = "ask_user"
[[rule]]
mcpName = "other"
decision = "deny"
`, "A=a", "MY_TOKEN=t")
	w := f.Load(workspace.Options{})
	s := w.Servers[0]
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Process(s.Launch), []string{fmt.Sprint(s.Include, s.Exclude), s.Immovable},
		machinetest.Verdicts(w.RulesFor(s), "drop", "get", "merge", "push")), `
		gemini user s: x a ${NONE} d $ dot
		gemini user chat: off: listed in mcp.excluded
		gemini user Wiki: off: disabled in mcp-server-enablement.json
		gemini user r: https://example.test
		gemini plugin ext: @/home/.gemini/extensions/kit/run
		ignored-key @/home/.gemini/settings.json:5: Gemini CLI complains at each start about "lazy" in server "s"
		in @/project
		A=a
		DOT=dot
		GEMINI_CLI=1
		P=pa
		T=t
		[get a\*] [drop]
		Gemini CLI would keep $MY_TOKEN from a hub
		deny rule drop: drop
		hook mcp_s_g.*: get
		deny rule s: merge: merge
		deny rule s: push: push
		allow rule s: *: whole
		ask rule mcp_s_push: push`)
}

func TestCodex(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.codex/config.toml --
[mcp_servers.team]
args = ["project"]
env = { B = "2" }
-- home/.codex/config.toml --
[mcp_servers.team]
command = "x"
args = ["${HOME}"]
env_vars = ["TOKEN"]
env.A = "1"
tools.merge.approval_mode = "prompt"

[mcp_servers.off]
command = "x"
enabled = false

[mcp_servers."dot.name"]
command = "x"

[mcp_servers.remote]
url = "https://example.test"
bearer_token_env_var = "TOKEN"

[projects."@/project"]
trust_level = "trusted"
`, "TOKEN=t", "OTHER=1", "PATH=/bin")
	w := f.Load(workspace.Options{})
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Process(w.Servers[0].Launch), machinetest.Verdicts(w.RulesFor(w.Servers[0]), "merge", "get"),
		[]string{f.Server(w, "remote").Launch.Headers["Authorization"]}), `
		codex project team: x project
		codex user team: shadowed: the project entry "team" takes its place
		codex user off: off: the entry has enabled = false
		codex user dot.name: broken: invalid entry: Codex starts only servers whose names are letters, digits, _ and -
		codex user remote: https://example.test
		invalid-entry @/home/.codex/config.toml:12: server "dot.name" cannot start: Codex starts only servers whose names are letters, digits, _ and -
		in @/project
		A=1
		B=2
		PATH=/bin
		TOKEN=t
		ask rule tools.merge: merge
		Bearer t`)

	f.Write("home/.codex/config.toml", "[mcp_servers.team]\ncommand = 'user'")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		codex project team: off: Codex does not trust this project
		codex user team: user`)
}

func TestWindsurf(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.codeium/windsurf/mcp_config.json --
{"mcpServers": {"s": {"command": "x", "args": ["${env:A}", "${file:~/key}"], "disabledTools": ["drop"]}, "r": {"serverUrl": "https://example.test"}}}
-- home/key --
 k
-- project/.devin/mcp_config.json --
{"mcpServers": {"d": {"command": "x", "disabled": true}}}
-- project/.devin/config.json --
{"permissions": {"deny": ["mcp__s__merge", "mcp__borrowed__merge"]}}
-- project/.mcp.json --
{"mcpServers": {"borrowed": {"command": "x"}}}
`, "A=a")
	w := f.Load(workspace.Options{})
	s := f.Server(w, "s")
	f.Want(slices.Concat(machinetest.Summary(w), s.Exclude, machinetest.Verdicts(w.RulesFor(s), "merge"), machinetest.Verdicts(w.RulesFor(w.Servers[0]), "merge")), `
		claude-code project borrowed: x
		windsurf project d: off: the entry has "disabled": true
		windsurf user s: x a k
		windsurf user r: https://example.test
		drop
		deny rule mcp__s__merge: merge
		deny rule mcp__borrowed__merge: merge`)
}

func TestToolNames(t *testing.T) {
	var names []string
	for _, client := range clients.All() {
		names = append(names, client.Show(clients.Namespace{Name: "my-db x", Title: "The Big Database"}, clients.Tool{Name: "get.row"}).Name)
	}
	machinetest.Lay(t, "").Want(append(names, clients.GeminiName("s", strings.Repeat("ab", 40))), `
		mcp__my-db_x__get_row
		my-db x:get.row
		mcp_my-db_x_get_row
		mcp_the_big_datab_get_row
		mcp_my-db_x_get.row
		get_row
		mcp__my-db_x__get_row
		my-db-x-get-row
		my-db_x_get_row
		mcp__my-db_x__get_row_cfca48a
		my-db_x__get_row_bf2a7bab
		mcp_my_db_x_get_row
		mcp--my-db_x--getrow
		mcp_s_abababababababababababab...ababababababababababababababab`)
}

func TestAFileThatTwoClientsReadIsOneFile(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": {"command": "x"}}}
-- project/.cursor/rules/keep --
`)
	machinetest.Symlink(t, filepath.Join("..", ".mcp.json"), f.Path("project/.cursor/mcp.json"))
	if w := f.Load(workspace.Options{}); len(w.Servers) != 2 || w.Servers[0].File != w.Servers[1].File {
		t.Errorf("got %q", machinetest.Summary(w))
	}
	if w := f.Load(workspace.Options{Clients: []string{"cursor"}}); w.Servers[0].Immovable == "" {
		t.Error("it may move to a lazy file, which only one of the clients would read rightly")
	}
}
