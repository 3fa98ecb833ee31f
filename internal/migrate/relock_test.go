package migrate

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/gate"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/internal/selection"
)

func TestTheLockFollowsOnlyTheConfigsThatWereWritten(t *testing.T) {
	const claude, lock = "project/.mcp.json", "project/" + api.LockName
	words := sampleserver.Command("tracker")
	entry := config(fmt.Sprintf(`"tracker": {"command": %q, "args": [%q, %q]}`, words[0], words[1], words[2]))
	l := newLab(t, files{claude: entry, projectCursor: entry})
	l.selection.NoStart = false
	shared := selection.Options{Dir: l.selection.Dir}
	_, err := gate.Lock(t.Context(), gate.LockOptions{Options: shared})
	l.check(err)
	original := l.snapshot()
	migration := func() *Plan { return l.plan(Options{All: true, Mode: "tool-search"}) }
	l.check(migration().Apply(t.Context()))
	finished := l.snapshot()

	refuse := func(names ...string) func(*Plan) {
		return func(plan *Plan) {
			plan.BeforeWrite = func(path string) error {
				if slices.ContainsFunc(names, func(name string) bool { return path == l.path(name) }) {
					return errors.New("held by another program")
				}
				return nil
			}
		}
	}
	for name, c := range map[string]struct {
		interfere     func(*Plan)
		lockUnchanged bool
	}{
		"one config is held":      {refuse(claude), false},
		"both configs are held":   {refuse(claude, projectCursor), true},
		"the lock is held":        {refuse(lock), true},
		"one config is read-only": {func(*Plan) { l.check(os.Chmod(l.path(claude), 0o444)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			l.failer = t
			l.reset(original)
			plan := migration()
			c.interfere(plan)
			if err := plan.Apply(t.Context()); !errors.Is(err, edit.ErrIncomplete) {
				t.Fatalf("got %v", err)
			}
			if unchanged := l.read(lock) == original[lock]; unchanged != c.lockUnchanged {
				t.Errorf("the lock is unchanged: %v", unchanged)
			}
			relocked, err := gate.Lock(t.Context(), gate.LockOptions{Options: shared})
			if err != nil || relocked.Written {
				t.Errorf("the lock was not true: %+v, %v", relocked, err)
			}
			l.check(os.Chmod(l.path(claude), 0o644))
			l.check(migration().Apply(t.Context()))
			l.expect(finished)
		})
	}

	// A kill leaves no chance to correct the lock, and the next run then finishes the job.
	l.failer = t
	for _, written := range [][]string{{lock}, {lock, claude}} {
		l.reset(original)
		for _, name := range written {
			l.write(files{name: finished[name]})
		}
		l.check(migration().Apply(t.Context()))
		l.expect(finished)
	}
}
