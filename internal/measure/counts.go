package measure

import (
	"errors"
	"os"
	"path/filepath"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/userdir"
)

func (s *Session) countsPath() string {
	return filepath.Join(s.store.Dir, s.Settings.Encoding+".counts")
}

// RestoreCounts loads the token counts of earlier runs, and reports whether there were any.
func (s *Session) RestoreCounts() bool {
	if s.store.Dir == "" {
		return false
	}
	snapshot, err := os.ReadFile(s.countsPath())
	return err == nil && s.Counter.Restore(snapshot)
}

// SaveCounts spares the next run the tokenizer. If it fails, that run is only slower.
func (s *Session) SaveCounts() {
	if snapshot := s.Counter.Snapshot(); snapshot != nil && s.store.Dir != "" {
		_ = atomicfile.Private(s.countsPath(), snapshot)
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
