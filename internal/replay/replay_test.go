//go:build darwin || (linux && (amd64 || arm64))

package replay

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/internal/userdir"
)

func TestImportsNothingThatWaitsForUnicode(t *testing.T) {
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", ".")
		list.Env = append(os.Environ(), "GOOS="+system)
		out, err := list.Output()
		if err != nil || slices.Contains(strings.Fields(string(out)), "unicode") {
			t.Errorf("on %s (%v), it imports:\n%s", system, err, out)
		}
	}
}

func TestRecordingsAreInTheCache(t *testing.T) {
	if got, want := filepath.Dir("/home"+folderInHome), userdir.CacheIn("/home"); got != want {
		t.Errorf("they are in %s, want %s", got, want)
	}
}

func TestOnlyTheSameLaunchOpensARecording(t *testing.T) {
	folder, now := t.TempDir(), time.Now().UnixNano()
	args, environ := []string{"proxy", "ab", "c"}, []string{"TOKEN=secret", "SESSION=1"}
	own := newLaunch(folder, "binary", "/dir", args, environ)
	store := func(l *Launch, from, until time.Duration) *Recording {
		r := &Recording{
			From: now + int64(from), Until: now + int64(until), Client: "client",
			Exchanges: []Exchange{{Template{"a", "b"}, Template{"secret", "d"}}},
		}
		r.Files.Add(filepath.Join(folder, "absent"), Content)
		data := own.Seal(r, []string{"TOKEN"})
		if err := os.WriteFile(l.Path, data, 0o600); err != nil || bytes.Contains(data, []byte("secret")) {
			t.Fatalf("stored %q: %v", data, err)
		}
		return r
	}
	want := store(own, -time.Hour, time.Hour)
	if diff := cmp.Diff(want, newLaunch(folder, "binary", "/dir", args, []string{"SESSION=2", "TOKEN=secret"}).Load()); diff != "" {
		t.Error(diff)
	}
	for name, other := range map[string]*Launch{
		"binary":    newLaunch(folder, "upgraded", "/dir", args, environ),
		"folder":    newLaunch(folder, "binary", "/other", args, environ),
		"arguments": newLaunch(folder, "binary", "/dir", []string{"proxy", "a", "bc"}, environ),
		"value":     newLaunch(folder, "binary", "/dir", args, []string{"TOKEN=secreT", "SESSION=1"}),
		"names":     newLaunch(folder, "binary", "/dir", args, environ[:1]),
	} {
		store(other, -time.Hour, time.Hour)
		if other.Load() != nil {
			t.Errorf("it opened with another %s", name)
		}
	}
	for _, shift := range []time.Duration{-2 * time.Hour, 2 * time.Hour} {
		store(own, shift-time.Hour, shift+time.Hour)
		if own.Load() != nil {
			t.Errorf("it held %v outside its time", shift)
		}
	}
}

func TestEveryDamagedOrMissingByteIsNoticed(t *testing.T) {
	key := digest{}.with("key")
	sealed := key.seal(append([]byte(strings.Repeat("text", 20)), 0, 0))
	for at := range sealed {
		damaged := slices.Clone(sealed)
		damaged[at] ^= 1
		_, openedDamaged := key.open(damaged)
		if _, openedShort := key.open(slices.Clone(sealed[:at])); openedShort || openedDamaged {
			t.Errorf("at byte %d, it opened cut short (%v) or damaged (%v)", at, openedShort, openedDamaged)
		}
	}
}

func TestOnlyAnIDFitsATemplate(t *testing.T) {
	r := Recording{Exchanges: []Exchange{{Request: Template{`{"id":`, `}`}}}}
	for id, fits := range map[string]bool{
		`0`: true, `120`: true, `"listen:0"`: true, `""`: true,
		``: false, `01`: false, `null`: false, `"`: false, `"a\"`: false, `1,"method":"x"`: false, `"a","method":"x"`: false, "\"\t\"": false,
	} {
		if found, got := r.Find(`{"id":`+id+`}`, true); (found != nil) != fits || (fits && got != id) {
			t.Errorf("id %s: found %v with id %s", id, found, got)
		}
	}
	if found, _ := r.Find(`{"id":1}`, false); found != nil {
		t.Error("the opening line was answered in the middle of a session")
	}
}
