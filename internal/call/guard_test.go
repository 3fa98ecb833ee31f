package call

import (
	"strings"
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/policy"
)

const (
	personal = "-- home/.claude.json --\n" + `{"mcpServers": {"s": {"command": "srv"}}}` + "\n"
	inHub    = "-- home/servers.json --\n" + `{"mcpServers": {"s": {"command": "srv"}}}` + "\n"
	opencode = "-- home/.config/opencode/opencode.json --\n" + `{"mcp": {"s": {"type": "local", "command": ["srv"]}}, `
	qwen     = "-- home/.qwen/settings.json --\n" + `{"mcpServers": {"s": {"command": "srv"}}, `
	copilot  = "-- home/.copilot/mcp-config.json --\n" + `{"mcpServers": {"s": {"command": "srv"}}}` + "\n"
	shared   = "-- project/.mcp.json --\n" + `{"mcpServers": {"s": {"command": "srv"}}}` + "\n"
	claude   = "-- home/.claude/settings.json --\n"
	hub      = "-- home/.claude.json --\n" + `{"mcpServers": {"hub": {"command": "mcpbudget", "args": ["proxy", "--config", "../home/servers.json"]}}}` + "\n"
)

// outcome says what becomes of a call of the read-only tool get of the server s.
func outcome(t *testing.T, files string) string {
	t.Helper()
	target, err := find(Options{Machine: machinetest.Lay(t, files+"\n").Machine, Server: "s"})
	if err != nil {
		return err.Error()
	}
	switch v := target.guard.judge(&catalog.Tool{Name: "get", ReadOnly: true}); {
	case v.refusal != "":
		return "never: " + v.refusal
	case v.question != "":
		return "asks: " + v.question
	case !target.vouched:
		return "asks for its command"
	}
	return "runs"
}

func TestWhatTheFilesMakeOfACall(t *testing.T) {
	entry := func(file, fields string) string {
		return "-- home/" + file + " --\n" + `{"mcpServers": {` + fields + "}}\n"
	}
	for name, test := range map[string]struct{ files, want string }{
		"no rule":            {personal, "runs"},
		"user's approval":    {shared + claude + `{"enableAllProjectMcpServers": true}`, "runs"},
		"clone's approval":   {shared + "-- project/.claude/settings.json --\n" + `{"enableAllProjectMcpServers": true}`, "asks for its command"},
		"rejected, replaced": {personal + shared + claude + `{"disabledMcpjsonServers": ["s"]}`, "runs"},
		"two servers":        {personal + entry(".cursor/mcp.json", `"s": {"command": "other"}`), "choose with --client"},
		"broken entry":       {entry(".claude.json", `"s": {"url": "https://s.example.com"}`), "cannot be started"},
		"whole server":       {personal + claude + `{"permissions": {"deny": ["mcp__s"]}}`, "never"},
		"off in a namesake":  {personal + entry(".cursor/mcp.json", `"s": {"command": "other", "disabled": true}`), "does not start"},
		"entry's exclusion":  {entry(".gemini/settings.json", `"s": {"command": "srv", "excludeTools": ["get"]}`), "never: the filter"},
		"entry's inclusion":  {entry(".gemini/settings.json", `"s": {"command": "srv", "includeTools": ["put"]}`), "never: the filter"},
		"proxy's name": {entry(".claude.json", `"s": {"command": "mcpbudget", "args": ["proxy", "--name", "old", "--", "srv"]}`) +
			claude + `{"permissions": {"deny": ["mcp__old__get"]}}`, "never"},
		"hub's exclusion": {inHub + entry(".gemini/settings.json",
			`"hub": {"command": "mcpbudget", "args": ["proxy", "--config", "../home/servers.json"], "excludeTools": ["get"]}`), "never: the filter"},
		"proxy behind a hub": {entry("servers.json", `"s": {"command": "mcpbudget", "args": ["proxy", "--exclude", "get", "--", "srv"]}`) + hub, "never: the filter"},
		"hub's arguments":    {inHub + hub + claude + `{"permissions": {"deny": ["mcp__hub__read_tool(arguments:x)"]}}`, "may apply"},
		"hub's file edited":  {inHub + strings.Replace(hub, `"proxy",`, `"proxy", "--digest", "0123456789ab",`, 1), "changed"},

		"OpenCode, deny":       {opencode + `"permission": {"*": "allow", "s_g*": "deny"}}`, "never: the deny rule s_g*"},
		"OpenCode, last match": {opencode + `"permission": {"*": "deny", "s_get": "allow", "bash": {"rm *": "deny"}}}`, "runs"},
		"OpenCode, all":        {opencode + `"permission": "ask"}`, "asks: the ask rule"},
		"OpenCode, tools":      {opencode + `"tools": {"s_*": false}}`, "never"},
		"OpenCode 2":           {opencode + `"permissions": [{"action": "s_get", "resource": "*", "effect": "deny"}]}`, "never"},
		"OpenCode, not its":    {personal + "-- project/opencode.json --\n" + `{"permission": "deny"}`, "runs"},
		"Qwen, deny":           {qwen + `"permissions": {"deny": ["mcp__s__get"]}}`, "never"},
		"Qwen, exclude":        {qwen + `"tools": {"exclude": ["mcp__s__get"]}}`, "never"},
		"Qwen, another tool":   {qwen + `"permissions": {"deny": ["mcp__s__put"]}}`, "runs"},
		"Copilot, hook":        {copilot + "-- project/.github/hooks/h.json --\n" + `{"hooks": {"preToolUse": [{"matcher": "s-get"}]}}`, "asks: the hook"},
		"Copilot, other hook":  {copilot + "-- project/.github/hooks/h.json --\n" + `{"hooks": {"preToolUse": [{"matcher": "bash"}]}}`, "runs"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcome(t, test.files); !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestFlagsOfTheClientAbove(t *testing.T) {
	codex := "-- home/.codex/config.toml --\n[mcp_servers.s]\ncommand = \"srv\"\n"
	for _, test := range []struct {
		files, command  string
		refused, asking bool
	}{
		{copilot, "copilot --deny-tool s(get)", true, false},
		{copilot, "copilot --deny-tool=write,s", true, false},
		{copilot, "copilot --deny-tool write s(get)", true, false},
		{copilot, "copilot --deny-tool s(put) --allow-tool s(get)", false, false},
		{codex, "codex -c mcp_servers.s.disabled_tools=['get']", false, true},
	} {
		f, g := readFiles(machinetest.Lay(t, test.files).Machine, [][]string{strings.Fields(test.command)}), guard{}
		g.add(f, f.servers[0], false)
		if v := g.judgeName("get"); (v.refusal != "") != test.refused || (v.question != "") != test.asking {
			t.Errorf("%s: %+v", test.command, v)
		}
	}
}

func TestStrictestOfTwoToolsWithOneName(t *testing.T) {
	_, v, err := new(target).lookUp([]catalog.Tool{{Name: "get"}, {Name: "get", ReadOnly: true}}, "get")
	if err != nil || v.question == "" {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestToolThatIsSwitchedOffNeverRuns(t *testing.T) {
	g := guard{rules: []namedRule{{Rule: policy.Rule{Effect: policy.Toggle, Matches: policy.EveryTool}}}}
	if v := g.judgeName("get"); v.refusal == "" {
		t.Errorf("got %+v", v)
	}
}
