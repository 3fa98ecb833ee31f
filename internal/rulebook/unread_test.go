package rulebook_test

import (
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/workspace"
)

const hiding = "--name s --mode tool-search --client claude-code -- x"

func unknownIn(rules []policy.Rule) []string {
	var texts []string
	for _, rule := range rules {
		if rule.Effect == policy.Unknown {
			texts = append(texts, rule.Text)
		}
	}
	return texts
}

func TestAnEntryThatMisleadsItsProxyHidesNothing(t *testing.T) {
	for env, lost := range map[string]bool{
		`"HOME": "@/other"`: true, `"CLAUDE_CONFIG_DIR": "@/other"`: true, `"CLAUDE_PROJECT_DIR": "@/other"`: true,
		`"HOME": "${HOME}"`: false, `"CODEX_HOME": "@/other"`: false,
	} {
		f := machinetest.Lay(t, "-- project/.mcp.json --\n"+`{"mcpServers": {"s": `+machinetest.WrappedEntry(hiding, `, "env": {`+env+`}`)+`}}`, "HOME=@/home")
		w := f.Load(workspace.Options{})
		predicted := unknownIn(w.RulesFor(w.Servers[0]))
		f.Environ = w.Servers[0].Launch.Env
		f.Home = f.Getenv("HOME")
		if got := unknownIn(f.Served(hiding).Rules); (got != nil) != lost || !slices.Equal(got, predicted) {
			t.Errorf("with %s the proxy has %q, and the audit %q", env, got, predicted)
		}
	}
}

func TestAProxyThatCannotFindItsEntryHidesNothing(t *testing.T) {
	f := machinetest.Lay(t, "")
	f.Want(unknownIn(f.Served(hiding).Rules), "in the config that runs the proxy, which it cannot find")

	// An entry of its name that runs something else is not its own.
	f.Write("home/.claude.json", `{"mcpServers": {"s": `+machinetest.WrappedEntry(hiding+" other", "")+`}}`)
	f.Want(unknownIn(f.Served(hiding).Rules), "in the config that runs the proxy, which it cannot find")
	f.Want(unknownIn(f.Served("--name handwritten --mode tool-search -- x").Rules), "")
}

func TestAWithheldFolderIsFoundAgain(t *testing.T) {
	const hub = "--name hub --config @/moved/.claude.lazy.json --client claude-code"
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry(hiding, "")+`}}
-- moved/.claude.json --
{"mcpServers": {"hub": `+machinetest.WrappedEntry(hub, "")+`}}
-- moved/.claude.lazy.json --
{"mcpServers": {"t": {"command": "y"}}}
-- moved/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__t__a"]}}
`)
	f.Want(machinetest.Verdicts(f.Served(hub).Rules, "a"), "deny rule mcp__t__a: a")

	f.ParentEnviron = []string{f.Full("CLAUDE_CONFIG_DIR=@/moved")}
	served := f.Served(hiding)
	f.Want(append(machinetest.Verdicts(served.Rules, "a"), served.Launch.Env...), "deny rule mcp__s__a: a")

	// Not every system shows a process's environment, so a project's entry does not rely on that.
	f.Environ = []string{f.ParentEnviron[0], "CLAUDE_CODE_MCP_ALLOWLIST_ENV=1"}
	f.Want([]string{f.Server(f.Load(workspace.Options{}), "s").Unhideable}, "a proxy would not be given CLAUDE_CONFIG_DIR, which leads to the rules")
}

func TestACopiedEntryHasTheRulesOfBothNames(t *testing.T) {
	for _, size := range []int{0, 2 * (1 << 20)} {
		f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry(hiding, "")+`}}
-- home/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__copy__b", "mcp__other__c"]}}
`)
		f.Write("home/.claude.json", machinetest.LargeState(size, `"copy": `+machinetest.WrappedEntry(hiding, "")))
		w := f.Load(workspace.Options{})
		for _, rules := range [][]policy.Rule{f.Served(hiding).Rules, w.RulesFor(f.Server(w, "s"))} {
			f.Want(machinetest.Verdicts(rules, "a", "b", "c"), `
				deny rule mcp__s__a: a
				deny rule mcp__copy__b: b`)
		}
	}
}

const codexEntry = `
-- home/.codex/config.toml --
[mcp_servers.srv]
command = "mcpbudget"
args = ["proxy", "--name", "srv", "--mode", "tool-search", "--", "x"]
`

func TestUnreadSourcesOfRulesAreNoticed(t *testing.T) {
	const line = "--name srv --mode tool-search -- x"
	geminiEntry := "-- home/.gemini/settings.json --\n" + `{"mcpServers": {"srv": ` + machinetest.WrappedEntry(line, "") + "}}\n"
	for _, test := range []struct{ files, command, want string }{
		{codexEntry, `codex -c model="m" --config=features.x=true`, ""},
		{codexEntry + "-- home/.codex/safe.config.toml --\n", "codex", "in a profile of Codex"},
		{codexEntry + "-- system/etc/codex/managed_config.toml --\n", "codex", "in an administrator's settings for Codex"},
		{codexEntry + "-- system/etc/codex/requirements.toml --\n[hooks]\n", "codex", "in an administrator's settings for Codex"},
		{codexEntry + "cwd = \"/\"\n", "codex", "the entry has a cwd, so its proxy cannot find the project's rules"},
		{codexEntry, "codex --profile safe", "--profile"},
		{codexEntry, `codex -c mcp_servers.srv.disabled_tools=["a"]`, "-c mcp_servers"},
		{codexEntry, `codex -cmcp_servers.srv.disabled_tools=["a"]`, "-c mcp_servers"},
		{codexEntry, `codex --config=hooks.PreToolUse=[]`, "-c hooks"},
		{geminiEntry, "gemini --policy-like x", ""},
		{geminiEntry, "gemini --policy safe.toml", "--policy"},
		{geminiEntry, "gemini --admin-policy=safe.toml", "--admin-policy"},
		{geminiEntry, "gemini --allowed-tools mcp_srv_a", "--allowed-tools"},
		{geminiEntry + "-- home/.codex/safe.config.toml --\n", "gemini", ""},
		{"-- home/.codex/safe.config.toml --\n", "gemini --policy safe.toml", ""},
	} {
		f := machinetest.Lay(t, test.files, "GEMINI_CLI=1")
		f.Want(unknownIn(f.Served(line, strings.Fields(test.command)).Rules), test.want)
	}
}

func TestAHubStopsAServerThatAnUnreadSourceNames(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.codex/config.toml --
[mcp_servers.mcpbudget]
command = "mcpbudget"
args = ["proxy", "--config", "@/home/.codex/config.lazy.toml", "--client", "codex"]
-- home/.codex/config.lazy.toml --
[mcp_servers.named]
command = "x"
[mcp_servers.other]
command = "y"
-- home/.codex/safe.config.toml --
[mcp_servers.named]
disabled_tools = ["a"]
`)
	serving, err := f.Serve("--config @/home/.codex/config.lazy.toml --client codex")
	if err != nil {
		t.Fatal(err)
	}
	f.Want(unknownIn(serving.HubRules), "in a profile of Codex")
	for _, served := range serving.Servers {
		if served.Rules[0].NeedsOwnName != (served.Name == "named") {
			t.Errorf("%s has %+v", served.Name, served.Rules)
		}
	}
}
