package edit

import (
	"os"
	"path/filepath"
	"slices"
)

// MigratedFiles returns the real path of each file that has a backup below stateDir and still exists, sorted.
// Every file that a migration wrote has one, since a file's newest backups are never removed.
func MigratedFiles(stateDir string) []string {
	if stateDir == "" {
		return nil
	}
	root := NewDraft("", stateDir).backupRoot()
	folders, _ := os.ReadDir(root) // There is none before the first migration.
	var files []string
	for _, folder := range folders {
		for _, number := range backupNumbers(filepath.Join(root, folder.Name())) {
			b := readBackup(backupStem(filepath.Join(root, folder.Name()), number))
			if b == nil || b.Command != Migrate {
				continue
			}
			if _, err := os.Lstat(b.Path); err == nil && filepath.IsAbs(b.Path) {
				files = append(files, b.Path)
			}
			break
		}
	}
	slices.Sort(files)
	return files
}
