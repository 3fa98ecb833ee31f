package migrate

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"mcpbudget/analyze/api"
)

func TestApplyWritesClaudeStateOnlyUnderItsLock(t *testing.T) {
	original := files{claudeState: config(heavy("a"))}
	l := newLab(t, original)
	lock := l.path(claudeState + ".lock")
	// The lock's time is in the future, so it stays fresh however slow the machine is.
	later := time.Now().Add(time.Hour)
	l.check(errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, later, later)))
	plan := l.plan(Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if plan.Apply(ctx) == nil {
		t.Error("Apply succeeded while the client held its lock")
	}
	l.expect(original)
	l.check(os.Remove(lock))

	plan = l.plan(Options{})
	plan.BeforeWrite = func(string) error {
		_, err := os.Stat(lock)
		return err
	}
	l.check(plan.Apply(t.Context()))
	if _, err := os.Stat(lock); err == nil {
		t.Error("the lock was not released")
	}
}

func TestAnInterruptEndsApplyAfterTheWriteUnderWay(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
	plan := l.plan(Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	plan.BeforeWrite = func(string) error { cancel(); return nil }
	err := plan.Apply(ctx)
	if first, second := plan.Changes[0].Written, plan.Changes[1].Written; !errors.Is(err, context.Canceled) || !first || second {
		t.Errorf("got %v; the files were written: %v and %v", err, first, second)
	}
}

func TestAModeThatKeepsNamesKeepsTheProxysOwnExclusions(t *testing.T) {
	const settings = "home/.gemini/settings.json"
	l := newLab(t, files{settings: config(
		`"a": {"command": "mcpbudget", "args": ["proxy", "--name", "a", "--exclude", "erase", "--", "run"], "excludeTools": ["copy"]}`,
	)})
	for _, mode := range []api.Mode{"names", "passthrough", "outline"} {
		l.migrate(Options{Mode: mode})
		l.expectIn(l.read(settings), `"`+string(mode)+`"`, `"erase"`, `"excludeTools": ["copy"]`)
	}
}
