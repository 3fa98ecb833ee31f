package rewrite

import (
	"slices"
	"strings"

	"mcpbudget/analyze"
)

// keepLockTrue adds the project's lock, if it has one, to a finished draft. The lock is written first:
// after a kill, the edits that it depends on are then still to be made, and are planned again.
func (d *draft) keepLockTrue() error {
	if !slices.ContainsFunc(d.plan.Changes, func(change *Change) bool { return change.file.shared }) {
		return nil
	}
	edit, err := analyze.Relock(d.workspace.Options.Machine.Dir, d.plan.overlay())
	if err != nil {
		d.plan.note(analyze.LockName + " is left as it is: " + err.Error())
	}
	if edit == nil {
		return nil
	}
	lock, err := d.readText(edit.Path)
	if err != nil {
		return err
	}
	lock.before, lock.summary, lock.describesProject = edit.Before, "the modes and the costs of the edited servers", true
	d.setText(lock, edit.After, beforeLazyFiles)
	if len(edit.Stale) > 0 {
		d.plan.note("Run `mcpbudget lock` afterwards: the lock cannot cover " + strings.Join(edit.Stale, ", ") + " without measuring.")
	}
	return d.finish()
}
