package clients

import (
	"maps"
	"slices"

	"mcpbudget/internal/disk"
)

// A Log holds what one reading met on its way. The zero value is empty, and a nil Log discards what it is given.
type Log struct {
	// Problems holds each problem once, in the order in which they were met.
	Problems []Problem
	// SkippedFile is true when a large file was taken for empty.
	SkippedFile bool

	reported map[Problem]bool
	watched  map[string]bool
	state    map[string]bool
	included map[*Log]bool
}

// Report adds a problem.
func (l *Log) Report(problem Problem) {
	if l != nil && !l.reported[problem] {
		l.reported, l.Problems = with(l.reported, problem), append(l.Problems, problem)
	}
}

// Watch notes a file or a folder that the result depends on, whether or not it exists.
func (l *Log) Watch(path string) {
	if l != nil && path != "" && !disk.IsInline(path) {
		l.watched = with(l.watched, path)
	}
}

// Watched lists those paths, sorted.
func (l *Log) Watched() []string { return slices.Sorted(maps.Keys(l.watched)) }

// NoteState marks a file that its client rewrites at every launch, and that holds no rule and no filter.
func (l *Log) NoteState(path string) {
	if l != nil {
		l.state = with(l.state, path)
	}
}

// Lasting is Watched without those files.
func (l *Log) Lasting() []string {
	return slices.DeleteFunc(l.Watched(), func(path string) bool { return l.state[path] })
}

// Include adds all that a finished log holds.
func (l *Log) Include(other *Log) {
	if l == nil || l.included[other] {
		return
	}
	l.included, l.SkippedFile = with(l.included, other), l.SkippedFile || other.SkippedFile
	for _, problem := range other.Problems {
		l.Report(problem)
	}
	for path := range other.watched {
		l.Watch(path)
	}
	for path := range other.state {
		l.NoteState(path)
	}
}

// with adds a member to a set, which may be nil.
func with[T comparable](set map[T]bool, member T) map[T]bool {
	if set == nil {
		set = map[T]bool{}
	}
	set[member] = true
	return set
}
