package migrate

import (
	"testing"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/userdir"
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
	l.forgeBackup(userCursor, config(`"a": {"command": "other"}`), 2)
	l.revert()
	l.expect(original)
}

func TestRevertNeverUndoesARevert(t *testing.T) {
	// The entry was wrapped elsewhere, so the only backup is the one that the revert makes.
	wrapped := `"a": {"command": "mcpbudget", "args": ["proxy", "--name", "a", "--", "run", "a"]}`
	l := newLab(t, files{userCursor: config(wrapped)})
	l.revert()
	l.expect(files{userCursor: config(heavy("a"))})
	draft := edit.NewDraft(edit.Revert, userdir.State())
	reverted, err := draft.Read(l.path(userCursor))
	l.check(err)
	if stored, undoable := len(draft.History(reverted.RealPath)), len(reverted.Migrations()); stored != 1 || undoable != 0 {
		t.Errorf("of %d backups, %d count as a migration's", stored, undoable)
	}
	if changes := l.planRevert().Changes; len(changes) > 0 {
		t.Errorf("a second revert changes:\n%s", changes[0].Diff)
	}
}
