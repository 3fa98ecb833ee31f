package audit

import (
	"errors"
	"os"
	"path/filepath"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/userdir"
)

func (a *audit) countsPath() string { return filepath.Join(a.store.Dir, a.settings.Encoding+".counts") }

func (a *audit) restoreCounts() bool {
	if a.store.Dir == "" {
		return false
	}
	snapshot, err := os.ReadFile(a.countsPath())
	return err == nil && a.counter.Restore(snapshot)
}

// saveCounts spares the next run the tokenizer. If it fails, that run is only slower.
func (a *audit) saveCounts() {
	if snapshot := a.counter.Snapshot(); snapshot != nil && a.store.Dir != "" {
		_ = atomicfile.Private(a.countsPath(), snapshot)
	}
}

// ClearCache removes every stored catalog and count, and returns the folder that held them.
func ClearCache() (string, error) {
	dir := userdir.Cache()
	if dir == "" {
		return "", errors.New("there is no home folder, and so no cache")
	}
	return dir, os.RemoveAll(dir)
}
