package serverlog

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestAFloodStaysBoundedAndKeepsEventsAndTheNewestLines(t *testing.T) {
	dir, source := t.TempDir(), Source{Server: "../../a/b\x00:*"}
	w := &Writer{StateDir: dir}
	w.Add(source, Event, "failed")
	for at := range 5000 {
		w.Add(source, Stderr, strconv.Itoa(at)+strings.Repeat(" x", 2000))
		if at%100 == 99 {
			w.Flush()
		}
	}
	var total int64
	err := filepath.Walk(filepath.Join(dir, "logs"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		total += info.Size()
		return err
	})
	if err != nil || total > 5*maxFile {
		t.Errorf("the log takes %d bytes: %v", total, err)
	}
	got := NewReader(dir).Next(Sources(dir))
	if first, last := got[0], got[len(got)-1]; first.Source != source || first.Text != "failed" || !strings.HasPrefix(last.Text, "4999 ") {
		t.Errorf("the log goes from %+v to %.20q", first, last.Text)
	}
}

func TestFollowingMissesAndRepeatsNothingAcrossRotations(t *testing.T) {
	dir, source := t.TempDir(), Source{Server: "s"}
	w, r, next := &Writer{StateDir: dir}, NewReader(dir), 0
	for at := range 400 {
		w.Add(source, Stderr, strconv.Itoa(at)+" "+strings.Repeat("x", 1000))
		if at%40 != 39 {
			continue
		}
		w.Flush()
		for _, entry := range r.Next([]Source{source}) {
			if !strings.HasPrefix(entry.Text, strconv.Itoa(next)+" ") {
				t.Fatalf("got %.10q, want line %d", entry.Text, next)
			}
			next++
		}
	}
	if next != 400 {
		t.Errorf("got %d lines, want 400", next)
	}
}

func TestWritersAtOnceLoseNoLineInARotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stderr")
	line := strings.Repeat("x", 999) + "\n"
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 25 {
				appendTo(path, []byte(line))
			}
		})
	}
	writers.Wait()
	older, _ := os.ReadFile(path + olderSuffix)
	newer, _ := os.ReadFile(path)
	if got := string(older) + string(newer); got != strings.Repeat(line, 200) {
		t.Errorf("the files hold %d bytes, want 200 whole lines", len(got))
	}
}

func TestTheNumberOfLogsIsBounded(t *testing.T) {
	dir := t.TempDir()
	for at := range maxFolders + 5 {
		if err := os.MkdirAll(filepath.Join(dir, "logs", strconv.Itoa(at)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	w := &Writer{StateDir: dir}
	w.Add(Source{Server: "new"}, Stderr, "hello")
	w.Flush()
	if entries, _ := os.ReadDir(filepath.Join(dir, "logs")); len(entries) != maxFolders || len(Sources(dir)) != 1 {
		t.Errorf("there are %d logs, and the sources %v", len(entries), Sources(dir))
	}
}
