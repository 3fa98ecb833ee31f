package migrate

import (
	"slices"
	"testing"

	"mcpbudget/rewrite/plans"
)

const userCodex = "home/.codex/config.toml"

const networkVariables = `"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"`

func TestIncludeFiltersAdmitTheMetaToolsAndStillHold(t *testing.T) {
	const settings = "home/.gemini/settings.json"
	original := files{settings: config(`"a": {"command": "run", "includeTools": ["read", "list(x)", "find", "copy"], "excludeTools": ["copy"]}`)}
	l := newLab(t, original)
	definition := l.load().Servers[0].Definition()
	l.expectIn(outcome(l.migrate(hiding), "a"), "wrap tool-search")
	l.expectIn(l.read(settings),
		`"--include", "read", "--include", "list", "--include", "find", "--include", "copy", "--exclude", "copy", "--client", "gemini", "--", "run"]`,
		`"includeTools": ["search_tools", "use_tool", "read_tool", "read", "list(x)", "find", "copy"]`)
	if now := l.load().Servers[0].Definition(); now != definition {
		t.Errorf("the lock would go stale: %s", now)
	}
	l.revertsTo(original)

	l.migrate(hiding)
	l.edit(settings, `"find", "copy"]`, `"move", "copy"]`)
	l.migrate(Options{})
	l.expectIn(l.read(settings), `"--include", "list", "--include", "move", "--include", "copy", "--exclude"`)
}

func TestCodexKeepsItsCommentsTablesAndTimeout(t *testing.T) {
	const rest = "\n[mcp_servers.r]\nurl = 'https://example.invalid/mcp'\n[mcp_servers.r.http_headers]\nAuthorization = 'x' # mine\n\n[other]\nk = 1\n\n[mcp_servers.a.env]\nK = \"1\""
	original := files{userCodex: "# top\nmodel = 'm'\n\n[mcp_servers.a] # work\ncommand = 'run'\nargs = [\n  'x', # why\n]\nstartup_timeout_sec = 90\n" + rest}
	l := newLab(t, original)
	l.migrate(Options{})
	l.expect(files{userCodex: "# top\nmodel = 'm'\n\n[mcp_servers.a] # work\ncommand = \"mcpbudget\"\nargs = [\n  \"proxy\",\n  \"--name\",\n  \"a\",\n" +
		"  \"--startup-timeout\",\n  \"1m30s\",\n  \"--\",\n  'run',\n  'x', # why\n]\nstartup_timeout_sec = 90\n" +
		"\n[mcp_servers.r]\ncommand = \"mcpbudget\"\nargs = [\"proxy\", \"--name\", \"r\", \"--url\", 'https://example.invalid/mcp', \"--transport\", \"http\", " +
		"\"--header-env\", \"Authorization=MCPBUDGET_HEADER_AUTHORIZATION\"]\nenv_vars = [" + networkVariables + "]\n[mcp_servers.r.env]\nMCPBUDGET_HEADER_AUTHORIZATION = 'x' # mine\n\n[other]\nk = 1\n\n[mcp_servers.a.env]\nK = \"1\""})
	l.revertsTo(original)
}

func TestACodexHub(t *testing.T) {
	original := files{userCodex: "model = 'm'\n\n# first\n[mcp_servers.a]\ncommand = 'run'\n[mcp_servers.a.env]\nK = '1'\n\n" +
		"[mcp_servers.b]\ncommand = 'run'\nenv_vars = ['TOKEN']\n\n[mcp_servers.c]\ncommand = 'run'\nstartup_timeout_sec = 90\n\n[mcp_servers.d]\ncommand = 'run'\n\n[other]\nk = 1\n"}
	l := newLab(t, original)
	plan := l.migrate(hub)
	l.expectIn(outcome(plan, "a"), "move hub")
	l.expectIn(outcome(plan, "b"), "wrap", `"env_vars"`)
	l.expectIn(outcome(plan, "c"), "wrap", "longer to start")
	l.revertsTo(original)
}

func TestACodexHubStandsWhereItsServersDid(t *testing.T) {
	l := newLab(t, nil)
	for _, top := range []string{"", "model = 'm'\n\n", "[mcp_servers]\n"} {
		original := files{userCodex: top + "[mcp_servers.a]\ncommand = 'run'\n[mcp_servers.a.env]\nK = '1'\n\n[mcp_servers.b]\ncommand = 'run'\n\n[other]\nk = 1"}
		l.reset(original)
		l.migrate(hub)
		l.expectIn(l.read(userCodex), "\"codex\"]\n\n[other]")
		l.revertsTo(original)
	}
}

func TestCodexTablesThatAreMergedStay(t *testing.T) {
	original := files{
		userCodex:                  "[mcp_servers.a]\ncommand = 'run'\n[projects.'@ROOT@/other']\ntrust_level = 'trusted'\n",
		"other/.codex/config.toml": "[mcp_servers.a]\nargs = ['there']\n",
	}
	l := newLab(t, original)
	for _, dir := range []string{"project", "other"} {
		l.selection.Dir = l.path(dir)
		l.expectIn(outcome(l.migrate(Options{}), "a"), "keep direct: Codex merges it")
		l.expect(original)
	}
}

func TestAFileThatTwoClientsReadIsEditedOnce(t *testing.T) {
	original := files{
		"project/.mcp.json":                   config(heavy("a")),
		"project/.vscode/mcp.json":            `{"servers": {}}`,
		"project/.claude/settings.local.json": `{"enableAllProjectMcpServers": true}`,
	}
	l := newLab(t, original)
	for _, options := range []Options{{}, hub} {
		plan := l.migrate(options)
		if len(plan.Clients) != 2 || len(plan.NextSteps()) < 2 || slices.ContainsFunc(plan.Clients, func(c *plans.Client) bool { return c.After.Loaded*5 > 3000 }) {
			t.Errorf("%+v", plan)
		}
	}
	l.revertsTo(original)
}

func TestCodexForwardsABearerTokenToTheProxy(t *testing.T) {
	const other = "[mcp_servers.e]\nurl = 'https://example.invalid/e'\nenv_http_headers = {Authorization = 'TOKEN'}\n"
	original := files{userCodex: "[mcp_servers.r]\nurl = 'https://example.invalid/mcp'\nbearer_token_env_var = 'TOKEN' # mine\n" + other}
	l := newLab(t, original)
	t.Setenv("TOKEN", "value")
	definition := l.load().Servers[0].Definition()
	l.expectIn(outcome(l.migrate(Options{}), "e"), `keep direct: the proxy cannot carry its "env_http_headers"`)
	l.expect(files{userCodex: "[mcp_servers.r]\ncommand = \"mcpbudget\"\nargs = [\"proxy\", \"--name\", \"r\", \"--url\", 'https://example.invalid/mcp', " +
		"\"--transport\", \"http\", \"--bearer-env\", \"TOKEN\"]\nenv_vars = [" + networkVariables + ", 'TOKEN'] # mine\n" + other})
	if now := l.load().Servers[0].Definition(); now != definition {
		t.Errorf("the lock would go stale: %s", now)
	}
	l.migrate(Options{Mode: "passthrough"})
	l.revertsTo(original)
}
