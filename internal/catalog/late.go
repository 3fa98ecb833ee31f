package catalog

import (
	"os"
	"path/filepath"

	"mcpbudget/internal/atomicfile"
)

// MarkLate records that the entry's server kept someone waiting for its catalog in vain.
func (e Entry) MarkLate() {
	if e.folder != "" {
		// Without the mark, the next hub merely waits again.
		_ = atomicfile.Private(e.lateMark(), nil)
	}
}

// Late reports whether MarkLate has been called for the entry.
func (e Entry) Late() bool {
	_, err := os.Stat(e.lateMark())
	return e.folder != "" && err == nil
}

func (e Entry) lateMark() string { return filepath.Join(e.folder, shortName(e.key)+"-late") }
