package serverlog

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Sources lists the logs that there are.
func Sources(stateDir string) []Source {
	if stateDir == "" {
		return nil
	}
	var sources []Source
	entries, _ := os.ReadDir(filepath.Join(stateDir, "logs"))
	for _, entry := range entries {
		var source Source
		data, _ := os.ReadFile(filepath.Join(stateDir, "logs", entry.Name(), sourceFile))
		if json.Unmarshal(data, &source) == nil {
			sources = append(sources, source)
		}
	}
	return sources
}

// An Entry is a line with its source.
type Entry struct {
	Source
	Line
}

// A Reader gives each line of the logs once.
type Reader struct {
	stateDir string
	// seen holds the time of the last line that each proxy wrote to each stream. Unlike an offset, it survives a rotation.
	seen map[writtenBy]time.Time
	// read holds each stream's newer file as it was last found.
	read map[stream]os.FileInfo
}

type writtenBy struct {
	stream
	pid int
}

// NewReader returns a Reader that has given no line yet.
func NewReader(stateDir string) *Reader {
	return &Reader{stateDir, map[writtenBy]time.Time{}, map[stream]os.FileInfo{}}
}

// Next returns the lines of these logs that it has not given before, oldest first. It skips a line that is damaged.
func (r *Reader) Next(sources []Source) []Entry {
	var entries []Entry
	for _, source := range sources {
		entries = slices.Concat(entries, r.next(stream{source, Event}), r.next(stream{source, Stderr}))
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries
}

func (r *Reader) next(from stream) (entries []Entry) {
	path := filepath.Join(from.folder(r.stateDir), string(from.kind))
	now, _ := os.Stat(path)
	if before := r.read[from]; before != nil && now != nil && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime()) {
		return nil
	}
	r.read[from] = now
	// The newer file is read first. A rotation in between then shows its lines twice, where it would otherwise hide them.
	newer, _ := os.ReadFile(path)
	older, _ := os.ReadFile(path + olderSuffix)
	for text := range bytes.Lines(slices.Concat(older, []byte("\n"), newer)) {
		var line Line
		if json.Unmarshal(text, &line) == nil && line.Time.After(r.seen[writtenBy{from, line.PID}]) {
			r.seen[writtenBy{from, line.PID}] = line.Time
			entries = append(entries, Entry{from.Source, line})
		}
	}
	return entries
}
