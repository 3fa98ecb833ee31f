package launch

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestCommandLineRoundTrips(t *testing.T) {
	for _, want := range []Proxy{
		{Name: "--odd name", Command: []string{"run wiki", "", "--", "--name", "x"}},
		{Name: "a", Mode: Passthrough, Pin: []string{"x,y", "z*"}, Include: []string{"i"}, Exclude: []string{"e"}, IdleTimeout: Never, Command: []string{"a"}},
		{Name: "a", URLEnv: "ADDRESS", Transport: SSE, HeaderEnv: []string{"Authorization=A"}, StartupTimeout: 90 * time.Second, LogLevel: "debug"},
		{Config: "mcp.lazy.json", Client: "cursor", Servers: []string{"a", "b"}, Digest: "abc", PrefixTools: true},
	} {
		got, err := Parse(want.Args(Program))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", want.Args(Program), err, diff)
		}
	}
}

func TestRunsKnowsOnlyOurProxy(t *testing.T) {
	proxy := Proxy{Name: "a", Command: []string{"server"}}
	for _, command := range []string{"mcpbudget", "/usr/bin/mcpbudget", `C:\bin\MCPBudget.exe`, "${userHome}${/}mcpbudget", "/opt/renamed"} {
		if !Runs(command, proxy.Args(command)) {
			t.Errorf("%s is not recognised", command)
		}
	}
	if Runs("other-wrapper", proxy.Args(Program)) || Runs(Program, []string{"audit"}) || Runs(Program, nil) {
		t.Error("another command is taken for our proxy")
	}
}

func TestParseRefuses(t *testing.T) {
	for want, args := range map[string][]string{
		"put -- before the server's command: mcpbudget proxy -- COMMAND ARG":                 {"proxy", "server"},
		`unknown --mode "hub": use outline (the default), names, passthrough or tool-search`: {"proxy", "--mode", "hub"},
		"give only one of -- COMMAND, --url, --url-env, --config and --from-project":         {"proxy", "--url", "u", "--", "server"},
		"a timeout cannot be negative": {"proxy", "--idle-timeout", "-1s"},
	} {
		if _, err := Parse(args); err == nil || err.Error() != want {
			t.Errorf("Parse(%q) = %v, want %s", args, err, want)
		}
	}
}

func TestLiteralMatchesOnlyItself(t *testing.T) {
	glob := []string{Literal(`a*?\`)}
	if !Match(glob, `a*?\`) || Match(glob, `abc\`) {
		t.Errorf("%q matches wrongly", glob)
	}
}
