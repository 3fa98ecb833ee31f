package proxyconfig

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFileInTheMiddleOfASaveHasNotChangedYet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	w := newWatcher([]string{path}, time.Now().Add(time.Hour))
	defer w.close()
	if empty := (stamp{exists: true, written: time.Now().UnixNano()}); !empty.midSave(w.seen[0]) {
		t.Error("a file that was just emptied counts as changed")
	}
	earlier := time.Now().Add(-2 * saveTimeout)
	if err := os.Truncate(path, 0); err != nil || os.Chtimes(path, earlier, earlier) != nil {
		t.Fatal("cannot empty the file", err)
	}
	if !w.changed() {
		t.Error("a file that stays empty does not count as changed")
	}
}
