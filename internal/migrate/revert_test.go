package migrate

import (
	"testing"
)

func TestRevertOfOneServerLeavesTheOthersWrapped(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a"), heavy("b"))})
	l.selection.Servers = []string{"b"}
	l.migrate(Options{})
	onlyB := l.snapshot()
	l.reset(files{userCursor: config(heavy("a"), heavy("b"))})
	l.selection.Servers = nil
	l.migrate(Options{})
	l.selection.Servers = []string{"a"}
	l.revertsTo(onlyB)
}

func TestRevertIgnoresABackupOfALaterRelease(t *testing.T) {
	original := files{userCursor: config(heavy("a"))}
	l := newLab(t, original)
	l.migrate(Options{})
	// A later release may store something other than the file's bytes.
	saved, other := historyOf(l.path(userCursor))[0], []byte(config(`"a": {"command": "other"}`))
	saved.Version, saved.Before = backupVersion+1, digest(other)
	l.check(saved.save(other))
	saved.settle()
	l.revert()
	l.expect(original)
}

func TestRevertNeverUndoesARevert(t *testing.T) {
	// The entry was wrapped elsewhere, so the only backup is the one that the revert makes.
	wrapped := `"a": {"command": "mcpbudget", "args": ["proxy", "--name", "a", "--", "run", "a"]}`
	l := newLab(t, files{userCursor: config(wrapped)})
	l.revert()
	l.expect(files{userCursor: config(heavy("a"))})
	reverted := &file{realPath: l.path(userCursor)}
	if stored, undoable := len(historyOf(reverted.realPath)), len(reverted.migrations()); stored != 1 || undoable != 0 {
		t.Errorf("of %d backups, %d count as a migration's", stored, undoable)
	}
	if changes := l.planRevert().Changes; len(changes) > 0 {
		t.Errorf("a second revert changes:\n%s", changes[0].Diff)
	}
}
