package proxyconfig

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/proxylog"
)

const (
	approved = `{"enabledMcpjsonServers": ["db"]}`
	shared   = `{"mcpServers": {"db": {"command": "shared"}}}`
)

// openOverride loads the files of an override of db, and returns what describes its servers as they are now.
func openOverride(t *testing.T, config, settings string) (*machinetest.Fixture, *Source, func() string) {
	t.Helper()
	f := machinetest.Lay(t, "-- project/.mcp.json --\n"+config+"\n-- home/.claude/settings.json --\n"+settings+
		"\n-- home/.claude.json --\n"+`{"mcpServers": {"db": {"command": "personal"}}}`+"\n")
	done := make(chan struct{})
	t.Cleanup(func() { close(done) })
	source := NewSource(Options{
		Command: launch.Proxy{Name: "db", FromProject: true, Client: "claude-code"},
		Machine: f.Machine, Log: &proxylog.Logger{Out: io.Discard}, Apply: func(*Config, bool) {}, Done: done,
	})
	if err := source.Load(); err != nil {
		t.Fatal(err)
	}
	return f, source, func() (text string) {
		for _, s := range source.config.servers {
			text += fmt.Sprint(s.Launch.Command, s.Exclude, s.Unavailable)
		}
		return text
	}
}

func TestAnOverrideStartsWhatTheClientWould(t *testing.T) {
	for name, test := range map[string]struct{ config, settings, want string }{
		"approved":   {shared, approved, "shared[]"},
		"unapproved": {shared, `{}`, ""},
		"rejected":   {shared, `{"enableAllProjectMcpServers": true, "disabledMcpjsonServers": ["db"]}`, "personal[]"},
		"removed":    {`{"mcpServers": {}}`, approved, "personal[]"},
		"denied":     {shared, `{"enableAllProjectMcpServers": true, "deniedMcpServers": [{"serverCommand": ["shared"]}]}`, ""},
		"wrapped":    {`{"mcpServers": {"db": {"command": "mcpbudget", "args": ["proxy", "--exclude", "drop", "--", "shared"]}}}`, approved, "shared[drop]"},
		"with a rule of its own": {
			`{"mcpServers": {"db": {"type": "http", "url": "https://db.example.com", "toolPermissions": {}}}}`, approved,
			`[]its "toolPermissions" may not apply behind the proxy`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, served := openOverride(t, test.config, test.settings)
			if got, _, _ := strings.Cut(served(), ";"); got != test.want {
				t.Errorf("serves %q, want %q", got, test.want)
			}
		})
	}
}

// A checkout in the middle of a session must not run another branch's command, since the client would not.
func TestAnOverrideKeepsWhatItStartedWith(t *testing.T) {
	for settings, want := range map[string]string{approved: "shared[]", `{}`: ""} {
		f, source, served := openOverride(t, shared, settings)
		f.Write("project/.mcp.json", `{"mcpServers": {"db": {"command": "another"}}}`)
		f.Write("home/.claude/settings.json", approved)
		if err := source.Load(); err != nil || served() != want {
			t.Errorf("serves %q, want %q; error %v", served(), want, err)
		}
	}
}

func TestAnOverrideThatHidesToolsEnforcesTheRules(t *testing.T) {
	_, source, _ := openOverride(t, shared, `{"enabledMcpjsonServers": ["db"], "permissions": {"deny": ["mcp__db__drop"]}}`)
	source.options.Command.Mode = launch.ToolSearch
	if err := source.Load(); err != nil || !policy.Denies(source.config.servers[0].Rules, "drop") {
		t.Errorf("the deny rule is lost; error %v", err)
	}
}
