package machinetest

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// HasModes is false on Windows, where a file is only writable or not, and ACLs say who may read it.
const HasModes = runtime.GOOS != "windows"

// AppData returns the folder in a home, with slashes, where this system's desktop programs keep their settings.
func AppData() string {
	return cmp.Or(map[string]string{"darwin": "Library/Application Support", "windows": "AppData/Roaming"}[runtime.GOOS], ".config")
}

// Executable returns the file name that a program needs on this system.
func Executable(name string) string { return name + map[string]string{"windows": ".exe"}[runtime.GOOS] }

// HasLinks reports whether symbolic links can be made. Windows allows them only in developer mode or to an
// administrator, and Wine reports success without making one.
func HasLinks(t testing.TB) bool {
	link := filepath.Join(t.TempDir(), "link")
	_ = os.Symlink("target", link)
	_, err := os.Readlink(link)
	return err == nil
}

// Symlink makes a link, or skips the test where none can be made.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	if !HasLinks(t) {
		t.Skip("symbolic links cannot be made here")
	}
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
}

// Expand writes folder for mark where that begins a path, as a client would spell it: with slashes, except for
// the keys of Codex's projects, which have the system's separators.
func Expand(text, folder, mark string) string {
	slashed := filepath.ToSlash(folder)
	codexKey := regexp.MustCompile(`projects\.["']` + regexp.QuoteMeta(mark) + `(/[^"']*)["']`)
	text = codexKey.ReplaceAllStringFunc(text, func(key string) string {
		return "projects.'" + filepath.Join(folder, codexKey.FindStringSubmatch(key)[1]) + "'"
	})
	return strings.NewReplacer("file://"+mark+"/", "file:///"+strings.TrimPrefix(slashed, "/")+"/", mark+"/", slashed+"/").Replace(text)
}

// Abbreviate writes mark for folder wherever a path in text begins with it, and the rest of that path with slashes.
// So one expected text serves for every system, whether a path stands bare or in a JSON string.
func Abbreviate(text, folder, mark string) string {
	if runtime.GOOS != "windows" {
		return strings.ReplaceAll(text, folder, mark)
	}
	slashed := filepath.ToSlash(folder)
	text = strings.NewReplacer(strings.ReplaceAll(slashed, "/", `\\`), mark, folder, mark, slashed, mark).Replace(text)
	return regexp.MustCompile(regexp.QuoteMeta(mark)+`(\\{1,2}[^"\\\n]+|/[^"\\\n]*)+`).ReplaceAllStringFunc(text, toSlashes.Replace)
}

var toSlashes = strings.NewReplacer(`\\`, "/", `\`, "/")
