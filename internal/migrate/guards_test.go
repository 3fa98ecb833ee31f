package migrate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
)

func TestAnEditMadeWhileTheBackupIsStoredIsNotOverwritten(t *testing.T) {
	const lazy = "home/.cursor/mcp.lazy.json"
	l := newLab(t, nil)
	for name, c := range map[string]struct {
		plan func() *Plan
		file string
	}{
		"a replacement": {func() *Plan { return l.plan(Options{}) }, userCursor},
		"a removal":     {func() *Plan { l.migrate(hub); return l.planRevert() }, lazy},
	} {
		l.reset(files{userCursor: config(heavy("a"))})
		plan, edited := c.plan(), config(heavy("a"), heavy("new"))
		plan.BeforeWrite = func(path string) error {
			if path == l.path(c.file) {
				l.write(files{c.file: edited})
			}
			return nil
		}
		if err := plan.Apply(t.Context()); err == nil || !strings.Contains(err.Error(), editedSinceRead) || l.snapshot()[c.file] != edited {
			t.Errorf("%s: got %v, and the file holds %q", name, err, l.snapshot()[c.file])
		}
	}
}

func TestRevertDoesNotTrustADamagedBackup(t *testing.T) {
	original := files{userCursor: config(heavy("a"))}
	l := newLab(t, nil)
	for _, options := range []Options{{}, hub} {
		for _, damage := range []string{"", "{}", config(heavy("other"))} {
			l.reset(original)
			l.migrate(options)
			l.check(os.WriteFile(l.newestBackup(userCursor)+".bak", []byte(damage), 0o600))
			l.revert()
			l.expect(original)
		}
	}
}

func TestRevertKeepsAnEditOfTheLazyFile(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"), heavy("b"))})
	l.migrate(hub)
	l.edit("home/.cursor/mcp.lazy.json", `["a"]`, `["edited"]`)
	l.revert()
	l.expect(files{userCursor: config(`"a": {"command": "run", "args": ["edited"]}`, heavy("b"))})
}

func TestRevertRefusesABackupThatDiffersOutsideItsEntries(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"), `"kept": {"command": "light"}`)})
	l.migrate(Options{})
	migrated := l.snapshot()
	// The backup is whole by its own digest, but lacks a server that the migration did not touch.
	l.forgeBackup(userCursor, config(heavy("a")), 1)
	plan, err := Revert(l.selection)
	if err == nil {
		err = errors.Join(errors.New("the plan was made"), plan.Apply(t.Context()))
	}
	l.expectIn(err.Error(), "it would change more than the servers' entries")
	l.expect(migrated)
}

func TestAPlanThatWouldSwitchAServerOffIsHeldBack(t *testing.T) {
	// The hub's own name is excluded, so a server behind it would not run.
	l := newLab(t, files{"home/.gemini/settings.json": `{"mcp": {"excluded": ["mcpbudget"]}, "mcpServers": {` + heavy("a") + `}}`})
	l.expectIn(outcome(l.migrate(hub), "a"), "wrap ", "would not run")
}

func TestAnyChangeOfALaunchIsHarm(t *testing.T) {
	local := launch.Spec{Command: "run", Args: []string{"a"}, Dir: filepath.FromSlash("/one"), Vars: map[string]string{"A": "1"}}
	remote := launch.Spec{URL: "https://example.com/a", Transport: launch.HTTP, Headers: map[string]string{"A": "1"}}
	for name, c := range map[string]struct {
		before launch.Spec
		change func(*launch.Spec)
	}{
		"command":   {local, func(s *launch.Spec) { s.Command = "other" }},
		"arguments": {local, func(s *launch.Spec) { s.Args = []string{"b"} }},
		"folder":    {local, func(s *launch.Spec) { s.Dir = filepath.FromSlash("/two") }},
		"variables": {local, func(s *launch.Spec) { s.Vars = map[string]string{"A": "2"} }},
		"URL":       {remote, func(s *launch.Spec) { s.URL += "b" }},
		"transport": {remote, func(s *launch.Spec) { s.Transport = launch.SSE }},
		"headers":   {remote, func(s *launch.Spec) { s.Headers = nil }},
		"helper":    {remote, func(s *launch.Spec) { s.HeadersHelper = "helper" }},
	} {
		before, after := &clients.Server{Launch: c.before}, &clients.Server{Launch: c.before}
		if harm := harmTo(before, after); harm != "" {
			t.Errorf("%s: an equal launch %s", name, harm)
		}
		c.change(&after.Launch)
		if harm := harmTo(before, after); harm != "would not be launched the same way" {
			t.Errorf("%s: got %q", name, harm)
		}
	}
}
