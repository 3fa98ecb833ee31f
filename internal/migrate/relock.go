package migrate

import (
	"context"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
)

// keepLockTrue adds the project's lock, if it has one, to a finished draft. The lock is written first:
// after a kill, the edits that it depends on are then still to be made, and are planned again.
func (d *draft) keepLockTrue() error {
	if !slices.ContainsFunc(d.plan.Changes, func(change *Change) bool { return change.file.shared }) {
		return nil
	}
	edit, err := audit.Relock(d.workspace.Options.Machine.Dir, d.plan.overlay())
	if err != nil {
		d.plan.note(audit.LockName + " is left as it is: " + err.Error())
	}
	if edit == nil {
		return nil
	}
	lock, err := d.readText(edit.Path)
	if err != nil {
		return err
	}
	lock.before, lock.summary, lock.lockEdit = edit.Before, "the modes and the costs of the edited servers", edit
	d.setText(lock, edit.After, beforeLazyFiles)
	if len(edit.Stale) > 0 {
		d.plan.note("Run `mcpbudget lock` afterwards: the lock cannot cover " + strings.Join(edit.Stale, ", ") + " without measuring.")
	}
	return d.finish()
}

// correctLock follows the writes. If the lock was written and another file was not, it takes back that file's part.
func (a applier) correctLock(ctx context.Context) {
	at := slices.IndexFunc(a.Changes, func(change *Change) bool { return change.file.lockEdit != nil && change.Written })
	if at < 0 || !slices.ContainsFunc(a.Changes, func(change *Change) bool { return !change.Written }) {
		return
	}
	lock, originals := a.Changes[at], map[string][]byte{}
	for _, change := range a.Changes {
		originals[change.file.realPath] = change.Before
	}
	content, err := lock.file.lockEdit.AsWritten(originals)
	if err == nil && !sameContent(content, lock.After) {
		err = a.write(ctx, write{change: &Change{After: content, file: lock.file}, from: lock.After, to: content})
		lock.Written = err != nil
		if err == nil {
			a.note(audit.LockName + " follows only the configs that were written.")
		}
	}
	if err != nil {
		a.problem(lock.Path, 0, "it describes edits that were not made, so run the command again: "+err.Error())
	}
}
