package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBelow(t *testing.T) {
	for _, test := range []struct {
		path, want string
		ok         bool
	}{
		{"/app", ".", true},
		{"/app/src/main.go", "src/main.go", true},
		{"/app/..data", "..data", true},
		{"/apple", "/apple", false},
		{"/app/../etc", "/app/../etc", false},
		{"src", "src", false},
	} {
		got, ok := Below(filepath.FromSlash("/app"), filepath.FromSlash(test.path))
		if filepath.ToSlash(got) != test.want || ok != test.ok {
			t.Errorf("Below(/app, %s) = %s, %t; want %s, %t", test.path, got, ok, test.want, test.ok)
		}
	}
}

func TestRealResolvesThePartThatExists(t *testing.T) {
	target, link := Real(t.TempDir()), filepath.Join(t.TempDir(), "link")
	_ = os.Symlink(target, link) // Wine reports success without making one.
	if _, err := os.Readlink(link); err != nil {
		t.Skip("symbolic links cannot be made here:", err)
	}
	if got, want := Real(filepath.Join(link, "new", "file")), filepath.Join(target, "new", "file"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
