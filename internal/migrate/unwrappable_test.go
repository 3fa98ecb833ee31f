package migrate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/userdir"
)

const (
	userGemini    = "home/.gemini/settings.json"
	projectGemini = "project/.gemini/settings.json"
	wrappedRun    = `"command": "mcpbudget", "args": ["proxy", "--name", "a", "--", "run"]`
)

var passthrough = Options{Mode: "passthrough"}

// measureAs stores the usual catalog for every server, with a change.
func (l *lab) measureAs(change func(*catalog.Catalog)) {
	store := catalog.Store{Dir: userdir.Cache()}
	for _, server := range l.load().Servers {
		offered := catalogFor(server.Launch)
		change(offered)
		l.check(store.Entry(server.Launch).Save(offered))
	}
}

// expectDirect checks that no migration touches the server a, and that each gives the reason.
func (l *lab) expectDirect(reason string) {
	l.Helper()
	before := l.snapshot()
	for _, options := range []Options{{}, {All: true, Remote: true}, {All: true, Hub: true}, passthrough} {
		l.expectIn(outcome(l.migrate(options), "a"), "keep direct", reason)
		l.expect(before)
	}
}

func TestAChannelStaysDirect(t *testing.T) {
	original := files{claudeState: config(`"a": {"command": "channel"}`)}
	for _, first := range []Options{{}, hub} {
		l := newLab(t, original)
		l.measureAs(func(*catalog.Catalog) {})
		l.migrate(first)
		l.measureAs(func(c *catalog.Catalog) { c.Capabilities = `{"tools":{},"experimental":{"claude/channel":{}}}` })
		l.expectIn(outcome(l.migrate(Options{}), "a"), "restore direct: it is a channel")
		l.expect(original)
		l.expectDirect("it is a channel")
	}
}

func TestAStartMustLeaveTimeForTheCall(t *testing.T) {
	for _, original := range []files{
		{claudeState: config(`"a": {"command": "slow", "timeout": 60000}`)},
		{userGemini: config(`"a": {"command": "slow", "timeout": 60000}`)},
		{userCodex: "[mcp_servers.a]\ncommand = 'slow'\ntool_timeout_sec = 60.0\n"},
		{userCodex: "[mcp_servers.a]\ncommand = 'slow'\nstartup_timeout_sec = 120\n"},
		{"project/.mcp.json": config(`"a": {"command": "slow", "timeout": 60000}`), "project/.vscode/mcp.json": "{}"},
	} {
		l := newLab(t, original)
		startIn := func(seconds time.Duration) { l.measureAs(func(c *catalog.Catalog) { c.Start = seconds * time.Second }) }
		startIn(35)
		l.expectDirect("its start of 35s would count against the 1m0s")
		startIn(25)
		l.expectIn(outcome(l.migrate(passthrough), "a"), "wrap passthrough")
		startIn(35)
		l.expectIn(outcome(l.migrate(passthrough), "a"), "keep passthrough")
		startIn(50)
		l.expectIn(outcome(l.migrate(passthrough), "a"), "restore direct")
		l.expect(original)
	}
}

func TestAnEntrysTimeoutLimitsTheStart(t *testing.T) {
	for _, file := range []string{userGemini, claudeState, userCursor} {
		original := files{file: config(`"a": {"command": "run", "timeout": 120000}`, `"b": {"command": "run", "timeout": 20000}`)}
		l := newLab(t, original)
		l.migrate(passthrough)
		l.expectIn(l.read(file), `"a", "--mode", "passthrough", "--startup-timeout", "2m0s", "--"`, `"b", "--mode", "passthrough", "--"`)
		l.revertsTo(original)
	}
}

func TestAURLEntryWithAnUnknownKeyStaysDirect(t *testing.T) {
	const remote = `"a": {"type": "http", "url": "https://example.invalid/mcp", "headers": {"Authorization": "x"}, `
	l := newLab(t, nil)
	for _, c := range []struct{ file, key string }{
		{claudeState, `"toolPermissions": {"erase": "blocked"}`},
		{claudeState, `"tools": [{"name": "erase", "permission_policy": "always_deny"}]`},
		{claudeState, `"trust": true`},
		{userCursor, `"somethingNew": 1`},
		{userGemini, `"tcp": "host:1"`},
	} {
		original := files{c.file: config(remote + `"description": "known"}`)}
		l.reset(original)
		l.expectIn(outcome(l.migrate(passthrough), "a"), "wrap passthrough")
		l.edit(c.file, `"description": "known"`, c.key)
		name, _, _ := strings.Cut(c.key, ":")
		l.expectIn(outcome(l.migrate(Options{}), "a"), "restore direct: its "+name)
		l.expect(files{c.file: config(remote + c.key + "}")})
		l.expectDirect(name)
	}
}

func TestAServerInASandboxOrOnAnotherHostStaysDirect(t *testing.T) {
	l := newLab(t, files{userCodex: "[mcp_servers.a]\ncommand = 'run'\nenvironment_id = 'cloud'\n"})
	l.expectDirect("another environment")
	l.edit(userCodex, "cloud", "local")
	l.expectIn(outcome(l.migrate(passthrough), "a"), "wrap passthrough")

	for _, setting := range []string{`true`, `"docker"`, `{"enabled": true}`} {
		l.reset(files{projectGemini: `{"tools": {"sandbox": ` + setting + `}, "mcpServers": {"a": {` + wrappedRun + `}}}`})
		l.expectIn(outcome(l.migrate(Options{}), "a"), "restore direct", "sandbox")
		l.expectDirect("tools.sandbox")
	}
	l.reset(files{userGemini: `{"tools": {"sandbox": true}}`, projectGemini: `{"tools": {"sandbox": false}, "mcpServers": {"a": {"command": "run"}}}`})
	l.expectIn(outcome(l.migrate(passthrough), "a"), "wrap passthrough")
	l.revert()
	t.Setenv("GEMINI_SANDBOX", "podman")
	l.expectDirect("GEMINI_SANDBOX")
}

func TestAPersonalCauseDoesNotUnwrapASharedEntry(t *testing.T) {
	original := files{userGemini: `{"tools": {"sandbox": true}}`, projectGemini: config(`"a": {` + wrappedRun + `}`)}
	l := newLab(t, original)
	l.expectIn(outcome(l.migrate(Options{}), "a"), "keep", "mcpbudget revert --server a")
	l.expect(original)
}

func TestCodexGivesARemoteServersProxyItsNetwork(t *testing.T) {
	const header = "http_headers = {Authorization = 'x'}\n"
	original := files{userCodex: "[mcp_servers.a]\nurl = 'https://example.invalid/mcp'\n" + header}
	l := newLab(t, original)
	t.Setenv("https_proxy", "http://proxy.invalid:1")
	t.Setenv("TOKEN", "value")
	definition := l.load().Servers[0].Definition()
	l.migrate(passthrough)
	wrapped := l.load().Servers[0]
	if wrapped.Launch.Getenv("https_proxy") == "" || len(wrapped.Unset) > 0 || wrapped.Definition() != definition {
		t.Errorf("unset %v, definition %s", wrapped.Unset, wrapped.Definition())
	}
	l.expectIn(outcome(l.migrate(hub), "a"), "move hub")
	l.expectIn(l.read(userCodex), "env_vars = ["+networkVariables+"]")
	l.revertsTo(original)

	// These were written without the variables.
	const start = "[mcp_servers.a]\ncommand = \"mcpbudget\"\nargs = [\"proxy\", \"--name\", \"a\", \"--url\", 'https://example.invalid/mcp', \"--transport\", \"http\""
	for rest, own := range map[string]string{"]\n": "", ", \"--bearer-env\", \"TOKEN\"]\nenv_vars = ['TOKEN']\n": "bearer_token_env_var = 'TOKEN'\n"} {
		want := files{userCodex: "[mcp_servers.a]\nurl = 'https://example.invalid/mcp'\n" + own}
		l.reset(files{userCodex: start + rest})
		l.revertsTo(want)
		l.reset(files{userCodex: start + rest})
		l.migrate(Options{})
		l.expectIn(l.read(userCodex), networkVariables)
		l.revertsTo(want)
	}
}

func TestACommandWithAVariableMustExistForTheClient(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"))})
	self, err := os.Executable()
	l.check(err)
	t.Setenv("BIN", filepath.Dir(self))
	l.expectIn(l.plan(Options{Command: "${BIN}/" + filepath.Base(self)}).Refusal, "Cursor would find no program")
	if refusal := l.plan(Options{Command: "${env:BIN}/" + filepath.Base(self)}).Refusal; refusal != "" {
		t.Error(refusal)
	}
}
