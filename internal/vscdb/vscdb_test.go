package vscdb

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()] = string(content)
	}
	return files
}

func TestReadChangesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "100% a #folder")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "state.vscdb")
	editor, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		t.Fatal(err)
	}
	defer editor.Close()
	step := func(script string, want map[string]string) {
		t.Helper()
		if script == "" {
			err = editor.Close()
		} else {
			err = editor.Exec(script)
		}
		if err != nil {
			t.Fatal(err)
		}
		before := contents(t, dir)
		got, err := Read(path, "k", "absent")
		if err != nil || !cmp.Equal(want, got) {
			t.Errorf("after %q: got %v, %v", script, got, err)
		}
		if !cmp.Equal(before, contents(t, dir)) {
			t.Errorf("after %q: reading changed the folder", script)
		}
	}
	step("PRAGMA synchronous = OFF", nil)
	step("CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB); INSERT INTO ItemTable VALUES ('k', x'626c6f62')", map[string]string{"k": "blob"})
	step("PRAGMA journal_mode = WAL; UPDATE ItemTable SET value = 'in the log'", map[string]string{"k": "in the log"})
	step("", map[string]string{"k": "in the log"})
}
