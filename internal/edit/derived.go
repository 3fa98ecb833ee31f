package edit

import (
	"context"
	"path/filepath"
	"slices"
)

// Derived describes a file whose content follows from the project's shared files, as that of its lockfile does.
type Derived struct {
	Before, After []byte
	// Summary is shown in place of a diff.
	Summary string
	// Recompute returns the content that fits the files as they are on disk, given what they held before, by real path.
	Recompute func(originals map[string][]byte) ([]byte, error)
}

// Derive has the file written before the project's other files. After a kill, the edits that it follows
// from are then still to be made, so the next run plans them, and this file, again.
func (f *File) Derive(derived Derived) {
	f.Before, f.derived = derived.Before, &derived
	f.SetText(derived.After, BeforeLazyFiles)
}

// correctDerived runs after the writes. If a derived file was written and another file was not,
// it takes that file's part out of the derived one again.
func (a applier) correctDerived(ctx context.Context) {
	at := slices.IndexFunc(a.Changes, func(change *Change) bool { return change.derived != nil && change.Written })
	if at < 0 || !slices.ContainsFunc(a.Changes, func(change *Change) bool { return !change.Written }) {
		return
	}
	written, originals := a.Changes[at], map[string][]byte{}
	for _, change := range a.Changes {
		originals[change.RealPath] = change.Before
	}
	content, err := written.derived.Recompute(originals)
	if err == nil && !sameContent(content, written.After) {
		err = a.write(ctx, write{change: &Change{File: written.File, After: content}, from: written.After, to: content})
		if err == nil {
			written.Written = false
			a.Note(filepath.Base(written.Path) + " follows only the configs that were written.")
		}
	}
	if err != nil {
		a.Problem(written.Path, 0, "it describes edits that were not made, so run the command again: "+err.Error())
	}
}
