// Package usage counts the MCP calls in Claude Code's transcripts. Only names and sizes leave it.
package usage

import (
	"context"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"mcpbudget/internal/lists"
)

// maxReaders bounds the memory of a scan, since each reader has its own buffers.
const maxReaders = 4

// A Call is one way in which a tool was called.
type Call struct {
	// Dir is the folder that the session was launched in, or "" if its transcript does not say.
	Dir string
	// Name is what the model called, such as mcp__github__use_tool.
	Name string
	// Target is the call's tool_name argument, if it has one.
	Target string
}

// A Tally sums some calls.
type Tally struct {
	Calls int
	// ResultBytes is the size of their results' text, and LargestBytes that of the largest. Images are not counted.
	ResultBytes, LargestBytes int64
	// Large counts the results of over LargeResult tokens that are not errors, and LargeBytes is their size.
	Large      int
	LargeBytes int64
	// Saved counts the results that the client saved to a file. They count at their own size, not at their notice's.
	Saved int
}

// LargeResult is the size in tokens above which a result is large.
const LargeResult = 2000

// Add adds other to t.
func (t *Tally) Add(other Tally) {
	t.Calls += other.Calls
	t.ResultBytes += other.ResultBytes
	t.LargestBytes = max(t.LargestBytes, other.LargestBytes)
	t.Large += other.Large
	t.LargeBytes += other.LargeBytes
	t.Saved += other.Saved
}

// A History is what the transcripts of a period hold.
type History struct {
	Calls map[Call]Tally
	// Sessions counts, by Call.Dir, the conversations in which the model answered. Subagents add none.
	Sessions map[string]int
	// Ran holds the names of the skills, commands and agents that were run.
	Ran []string
	// SkippedLines were cut off or of an unknown kind. Unreadable counts files and folders.
	SkippedLines, Unreadable int
}

// Scan reads the transcripts under dir for what happened from since on. A missing dir holds none.
// Those that Claude Code files under the folder project count as launched there, since it may have been moved.
// The only error is the end of ctx.
func Scan(ctx context.Context, dir string, since time.Time, project string) (*History, error) {
	s := &scan{
		top: dir, since: since,
		project: project, filed: filepath.Join(dir, folderName(project)) + string(filepath.Separator),
		seed:    maphash.MakeSeed(),
		seen:    map[fingerprint]bool{},
		history: History{Calls: map[Call]Tally{}, Sessions: map[string]int{}},
	}
	paths := make(chan string)
	var readers errgroup.Group
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() error {
			lines := newLineReader()
			for path := range paths {
				s.merge(s.read(ctx, path, lines))
			}
			return ctx.Err()
		})
	}
	s.walk(ctx, dir, paths)
	close(paths)
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	return &s.history, nil
}

// folderName is Claude Code's name for the folder of a project's transcripts.
func folderName(project string) string {
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, project)
}

// A fingerprint stands for one call. As an array it needs no padding, which halves the size of a map of them.
type fingerprint [8]byte

type scan struct {
	// top is the folder of all transcripts.
	top   string
	since time.Time
	seed  maphash.Seed
	// filed is how the paths of the transcripts of project start.
	project, filed string

	mu      sync.Mutex // guards the fields below
	seen    map[fingerprint]bool
	history History
}

// walk sends the path of each transcript that was written to in the period.
func (s *scan) walk(ctx context.Context, dir string, paths chan<- string) {
	// The separator makes WalkDir enter dir when it is a link.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case os.IsNotExist(err):
		case err != nil:
			s.merge(History{Unreadable: 1})
		case entry.IsDir() && entry.Name() == savedFolder:
			return fs.SkipDir
		case strings.HasSuffix(path, ".jsonl"):
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(s.since) {
				paths <- path
			}
		}
		return ctx.Err()
	})
}

func (s *scan) merge(part History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for call, tally := range part.Calls {
		tally.Add(s.history.Calls[call])
		s.history.Calls[call] = tally
	}
	for dir, count := range part.Sessions {
		s.history.Sessions[dir] += count
	}
	s.history.Ran = lists.AppendNew(s.history.Ran, part.Ran...)
	s.history.SkippedLines += part.SkippedLines
	s.history.Unreadable += part.Unreadable
}
