package edit

import "slices"

// Rewind restores f from the backups of its latest migrations, for as long as the file is as a migration left it
// and every entry which that migration changed is selected. The companion, a config's lazy file, is restored
// in step with it; if that cannot be done, neither file is.
func (f *File) Rewind(companion *File, selected func(keys []string) bool) {
	current := digest(f.text)
	for _, saved := range f.Migrations() {
		if saved.After != current {
			continue
		}
		content, intact := saved.Content()
		if !intact || slices.ContainsFunc(saved.Entries, func(keys []string) bool { return !selected(keys) }) {
			return
		}
		if !companion.rewindRun(saved.Run) {
			return
		}
		f.restore(content, saved)
		current = saved.Before
	}
}

// rewindRun undoes what one run wrote to f, and reports false if that would lose a later edit or a backup is damaged.
func (f *File) rewindRun(run string) bool {
	backups := slices.DeleteFunc(slices.Clone(f.Migrations()), func(saved *Backup) bool { return saved.Run != run })
	if len(backups) == 0 {
		return true
	}
	content, intact := backups[len(backups)-1].Content()
	// A file that is gone has no edits to lose.
	editedSince := f.text != nil && backups[0].After != digest(f.text)
	if !intact || editedSince {
		return false
	}
	f.restore(content, backups...)
	return true
}

func (f *File) restore(content []byte, undone ...*Backup) {
	f.text, f.doc, f.rewound = content, nil, true
	for _, saved := range undone {
		for _, keys := range saved.Entries {
			f.Touch(keys...)
		}
	}
}

// Rewound reports whether the file's content comes from a backup.
func (f *File) Rewound() bool { return f.rewound }
