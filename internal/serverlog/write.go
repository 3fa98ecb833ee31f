// Package serverlog keeps what happened to each server, and what it wrote to stderr, for `logs`.
//
// Each name has a folder for each project that defines it. Events and stderr are in separate files there, so that a
// talkative server cannot push its own failure out. Any number of proxies may append to a file at once.
package serverlog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/plain"
)

const (
	// A file that has reached maxFile bytes takes the place of the one before it, whose name ends in olderSuffix.
	maxFile     = 128 << 10
	olderSuffix = ".old"
	// maxText is the length at which a line is cut, in characters.
	maxText = 2000
	// maxFolders is how many logs are kept. The one that was written longest ago goes first.
	maxFolders = 200
	// stderrDelay gathers a burst of lines into one write, which then does not compete with the call that caused them.
	stderrDelay = 50 * time.Millisecond
	// lockTimeout bounds the wait for another proxy, which may have been suspended in the middle of a write.
	lockTimeout = time.Second

	sourceFile = "source.json"
)

// A Source says whose log it is.
type Source struct {
	Server string `json:"server"`
	// Project is the folder of the project that defines the server, or "" if it serves every project.
	Project string `json:"project,omitempty"`
}

// folder is named by a digest, since a server's name can be any text.
func (s Source) folder(stateDir string) string {
	sum := sha256.Sum256([]byte(s.Server + "\x00" + s.Project))
	return filepath.Join(stateDir, "logs", fmt.Sprintf("%x", sum[:10]))
}

// A Kind says where a line comes from. It is also the name of its file.
type Kind string

// An Event is a remark of the proxy's, and Stderr a line of the server's.
const (
	Event  Kind = "event"
	Stderr Kind = "stderr"
)

// A Line is one line of a log.
type Line struct {
	// Time rises with each line of one proxy.
	Time time.Time `json:"time"`
	// PID is the proxy's, and Client the name that its client gave, or "" before the handshake.
	PID    int    `json:"pid"`
	Client string `json:"client,omitempty"`
	Kind   Kind   `json:"kind"`
	Text   string `json:"text"`
}

type stream struct {
	Source
	kind Kind
}

type backlog struct {
	lines []Line
	size  int
}

// A Writer appends one proxy's lines to the logs. It touches no file until it has a line, and only Flush waits for one.
// Its methods may be called concurrently. It reports no error, since a proxy serves as well without a log.
type Writer struct {
	// StateDir is the folder of our own records. With "", nothing is kept.
	StateDir string

	// flushing keeps the writes in order.
	flushing, mu sync.Mutex
	client       string
	last         time.Time
	waiting      map[stream]*backlog
}

// SetClient names the client of the lines that have yet to be written.
func (w *Writer) SetClient(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.client = plain.ShortLine(name, 60)
}

// Add takes a line whose secrets have been masked. Of a flood, only the newest lines are kept.
func (w *Writer) Add(source Source, kind Kind, text string) {
	if w.StateDir == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now().Round(0)
	if !now.After(w.last) {
		now = w.last.Add(time.Nanosecond)
	}
	w.last = now
	if w.waiting == nil {
		w.waiting = map[stream]*backlog{}
	}
	b := w.waiting[stream{source, kind}]
	if b == nil {
		b = &backlog{}
		w.waiting[stream{source, kind}] = b
		if kind == Stderr {
			time.AfterFunc(stderrDelay, w.Flush)
		} else {
			go w.Flush() // A client may kill a proxy as soon as it hears of a failure.
		}
	}
	line := Line{Time: now, PID: os.Getpid(), Kind: kind, Text: plain.Shorten(text, maxText)}
	b.lines, b.size = append(b.lines, line), b.size+line.size()
	for b.size > maxFile {
		b.lines, b.size = b.lines[1:], b.size-b.lines[0].size()
	}
}

// size is about what the line takes in a file.
func (l Line) size() int { return len(l.Text) + 100 }

// Flush returns when every line has been written.
func (w *Writer) Flush() {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	waiting, client := w.waiting, w.client
	w.waiting = nil
	w.mu.Unlock()
	for to, b := range waiting {
		var data []byte
		for _, line := range b.lines {
			line.Client = client
			encoded, _ := json.Marshal(line) // Strings and the present time always encode.
			data = append(append(data, encoded...), '\n')
		}
		folder := to.folder(w.StateDir)
		if create(folder, to.Source) == nil {
			appendTo(filepath.Join(folder, string(to.kind)), data)
		}
	}
}

// create makes a log's folder, unless it is there.
func create(folder string, source Source) error {
	path := filepath.Join(folder, sourceFile)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	prune(filepath.Dir(folder))
	encoded, _ := json.Marshal(source) // Strings always encode.
	return atomicfile.Private(path, encoded)
}

// prune makes room for one more log.
func prune(logs string) {
	entries, _ := os.ReadDir(logs)
	if len(entries) < maxFolders {
		return
	}
	written := map[string]time.Time{}
	for _, entry := range entries {
		for _, name := range []string{".", string(Event), string(Stderr)} {
			if info, err := os.Stat(filepath.Join(logs, entry.Name(), name)); err == nil && info.ModTime().After(written[entry.Name()]) {
				written[entry.Name()] = info.ModTime()
			}
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return written[a.Name()].Compare(written[b.Name()]) })
	for _, entry := range entries[:len(entries)-maxFolders+1] {
		_ = os.RemoveAll(filepath.Join(logs, entry.Name()))
	}
}

// appendTo adds whole lines in one write. Proxies take turns, so that a second does not put the new, short file over
// the old one, and none has the file open during a rotation, which Windows forbids. One that waits too long only appends.
func appendTo(path string, data []byte) {
	lock := flock.New(path + ".lock")
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_, _ = lock.TryLockContext(ctx, time.Millisecond) // A file system without locks leaves ctx running.
	if ctx.Err() == nil && sizeOf(path) >= maxFile {
		_ = os.Rename(path, path+olderSuffix)
	}
	// Rotating can fail, as on Windows while another program has the file open. The bound holds then too.
	if sizeOf(path) >= 2*maxFile {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(data)
		file.Close()
	}
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
