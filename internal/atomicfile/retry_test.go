package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestReplaceWaitsBrieflyForAFileThatIsHeld(t *testing.T) {
	held, edited := errors.New("held"), errors.New("edited")
	defer func(own []error) { heldErrors = own }(heldErrors)
	heldErrors = []error{held}
	for name, c := range map[string]struct {
		heldFor, took time.Duration
		then, want    error
		content       string
	}{
		"let go":           {heldFor: time.Second, took: time.Second, content: "new"},
		"edited meanwhile": {heldFor: time.Second, took: time.Second, then: edited, want: edited, content: "old"},
		"never let go":     {heldFor: time.Hour, took: heldTimeout, want: held, content: "old"},
	} {
		synctest.Test(t, func(t *testing.T) {
			path, start := oldFile(t), time.Now()
			err := Replace(path, []byte("new"), "", func() error {
				if time.Since(start) < c.heldFor {
					return &fs.PathError{Op: "open", Path: path, Err: held}
				}
				return c.then
			})
			content, _ := os.ReadFile(path)
			if !errors.Is(err, c.want) || time.Since(start) != c.took || string(content) != c.content || Littered(filepath.Dir(path)) {
				t.Errorf("%s: got %v and %q after %v", name, err, content, time.Since(start))
			}
		})
	}
}

func TestWriteOutlastsAReaderOnWindows(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("only Windows refuses to replace an open file")
	}
	synctest.Test(t, func(t *testing.T) {
		path, start := oldFile(t), time.Now()
		reader, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(time.Second, func() { _ = reader.Close() })
		if err := Write(path, []byte("new"), 0o600); err != nil || time.Since(start) < time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
