package migrate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/machinetest"
)

const editedSinceRead = "it changed after it was read"

func TestAFailureAtAnyWriteLeavesEveryServerReachable(t *testing.T) {
	original := files{
		userCursor: config(heavy("a"), heavy("b")), projectCursor: config(heavy("c"), heavy("d"), heavy("e")),
		claudeState: `{"mcpServers": {` + heavy("f") + `}, "projects": {"@ROOT@/project": {"mcpServers": {` + heavy("g") + `}}}}`,
	}
	l := newLab(t, nil)
	only := func(names ...string) func() {
		return func() {
			l.selection.Servers = names
			l.migrate(hub)
			l.selection.Servers = nil
		}
	}
	migration := func(options Options) func() *Plan { return func() *Plan { return l.plan(options) } }
	for name, c := range map[string]struct {
		prepare func()
		plan    func() *Plan
	}{
		"wrap":        {func() {}, migration(Options{})},
		"passthrough": {func() { l.migrate(Options{}) }, migration(Options{Mode: "passthrough"})},
		"hub":         {func() { l.migrate(Options{}) }, migration(hub)},
		"hub gains and loses": {func() {
			only("a", "c", "d")()
			l.write(files{"project/.cursor/cli.json": `{"permissions": {"deny": ["Mcp(a:erase)", "Mcp(c:erase)"]}}`})
		}, migration(hub)},
		"revert":                {only(), l.planRevert},
		"revert without backup": {func() { only()(); l.loseBackups() }, l.planRevert},
		"revert one":            {func() { only()(); l.selection.Servers = []string{"a", "d", "g"} }, l.planRevert},
	} {
		t.Run(name, func(t *testing.T) {
			l.failer = t
			l.selection.Servers = nil
			l.reset(original)
			c.prepare()
			launches, prepared, backups := l.launches(), l.snapshot(), t.TempDir()
			_ = os.CopyFS(backups, os.DirFS(backupRoot())) // Some cases have none.
			l.check(c.plan().Apply(t.Context()))
			finished := l.snapshot()
			// A full disk fails one write and lets the others be tried. A kill lets none follow.
			for _, killed := range []bool{false, true} {
				for failing := 1; ; failing++ {
					l.reset(prepared)
					l.check(os.CopyFS(backupRoot(), os.DirFS(backups)))
					plan, writes := c.plan(), 0
					plan.BeforeWrite = func(path string) error {
						if isBackup := strings.HasPrefix(path, backupRoot()); isBackup && killed {
							return nil
						}
						writes++
						if writes == failing || (killed && writes > failing) {
							return errors.New("injected")
						}
						return nil
					}
					if err := plan.Apply(t.Context()); writes < failing {
						break
					} else if !errors.Is(err, edit.ErrIncomplete) {
						t.Fatalf("write %d: %v", failing, err)
					}
					l.expectLaunches(launches)
					l.check(c.plan().Apply(t.Context()))
					l.expect(finished)
				}
			}
		})
	}
}

func TestABackupWithoutItsWriteCountsForNothing(t *testing.T) {
	const agent = "project/.claude/agents/x.md"
	original := files{"project/.mcp.json": config(heavy("a")), agent: "---\nname: x\ndescription: d\ntools: mcp__a\n---\n"}
	l := newLab(t, original)
	l.migrate(Options{})
	migrated := l.read(agent)
	l.revert()
	l.write(files{agent: migrated})
	l.check(os.WriteFile(l.newestBackup(agent)+".pending", nil, 0o600))
	l.revert()
	l.expect(original)
}

func TestApplyKeepsLinksAndModesAndHidesItsBackups(t *testing.T) {
	l := newLab(t, files{"home/dotfiles/mcp.json": config(heavy("a")), "home/dotfiles/.mcpbudget-1.tmp": "left by a kill"})
	target := l.path("home/dotfiles/mcp.json")
	l.check(errors.Join(os.Chmod(target, 0o604), os.Mkdir(l.path("home/.cursor"), 0o700)))
	machinetest.Symlink(t, target, l.path(userCursor))
	plan := l.migrate(Options{})
	info, err := os.Stat(target)
	if link, _ := os.Readlink(l.path(userCursor)); err != nil || (machinetest.HasModes && info.Mode() != 0o604) || link != target || len(l.snapshot()) != 1 {
		t.Errorf("%v, %v, %q, %v", info, err, link, l.snapshot())
	}
	l.expectIn(l.read(userCursor), `"proxy"`)
	l.check(filepath.WalkDir(plan.Backups, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); machinetest.HasModes && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestApplyRefusesAFileThatItMustNotReplace(t *testing.T) {
	l := newLab(t, nil)
	for want, interfere := range map[string]func(){
		"it is read-only": func() { l.check(os.Chmod(l.path(userCursor), 0o444)) },
		editedSinceRead:   func() { l.write(files{userCursor: config(heavy("a"), heavy("new"))}) },
	} {
		l.reset(files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
		plan := l.plan(Options{})
		interfere()
		before := l.read(userCursor)
		if err := plan.Apply(t.Context()); err == nil || !strings.Contains(err.Error(), want) || l.read(userCursor) != before {
			t.Errorf("got %v, want %v", err, want)
		}
		l.expectIn(l.read(projectCursor), `"proxy"`)
	}
}

func TestApplySharesClaudeStateWithItsClient(t *testing.T) {
	state := func(starts, entry string) files {
		return files{claudeState: `{"numStartups": ` + starts + `, "mcpServers": {` + entry + `}}`}
	}
	l := newLab(t, state("1", heavy("a")))
	plan, lock := l.plan(hub), l.path(claudeState+".lock")
	l.check(os.Mkdir(lock, 0o700))
	// The client holds its lock until the lazy file, which is written first, is under way.
	reached, applied := make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(reached) })
	plan.BeforeWrite = func(string) error { announce(); return nil }
	go func() { applied <- plan.Apply(t.Context()) }()
	<-reached
	l.write(state("2", heavy("a")))
	l.check(os.Remove(lock))
	l.check(<-applied)
	l.expectIn(l.read(claudeState), `"numStartups": 2`, `"mcpbudget"`)
	l.revertsTo(state("2", heavy("a")))

	// An abandoned lock is taken over, but an entry that has changed is not overwritten.
	plan = l.plan(Options{})
	longAgo := time.Now().Add(-time.Hour)
	l.check(errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, longAgo, longAgo)))
	l.write(state("3", `"a": {"command": "other"}`))
	l.expectIn(plan.Apply(t.Context()).Error(), editedSinceRead)
	l.expect(state("3", `"a": {"command": "other"}`))
}

func TestTwoRunsAtOnceDoTheJobOnce(t *testing.T) {
	original := files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))}
	l := newLab(t, original)
	launches, results := l.launches(), make(chan error)
	for _, plan := range []*Plan{l.plan(hub), l.plan(hub)} {
		go func() { results <- plan.Apply(t.Context()) }()
	}
	l.check(errors.Join(<-results, <-results))
	l.expectLaunches(launches)
	l.revertsTo(original)
}
