// Package proxylog writes a running proxy's remarks and its servers' stderr.
package proxylog

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// A Level is how much a remark matters.
type Level int32

// The levels, as --log-level names them.
const (
	Debug Level = iota
	Info
	Warn
	Error
)

const (
	// maxBacklog is how many bytes may wait for a client that does not read our stderr. Further lines are dropped.
	maxBacklog   = 1 << 20
	flushTimeout = 100 * time.Millisecond
)

// A Logger writes whole lines, and never waits for their reader. Its methods may be called concurrently.
type Logger struct {
	Out   io.Writer
	least atomic.Int32

	mu      sync.Mutex
	backlog []byte
	// written is closed when the backlog has been written, and is nil while nothing is being written.
	written chan struct{}
	used    bool
}

// SetLevel drops the remarks below the named level.
func (l *Logger) SetLevel(name string) error {
	names := []string{Debug: "debug", Info: "info", Warn: "warn", Error: "error"}
	at := slices.Index(names, name)
	if at < 0 {
		return fmt.Errorf("unknown log level %q: use one of %s", name, strings.Join(names, ", "))
	}
	l.least.Store(int32(at))
	return nil
}

// Printf writes a remark of our own.
func (l *Logger) Printf(at Level, format string, args ...any) {
	if int32(at) >= l.least.Load() {
		l.Line(launch.Program + ": " + plain.Line(fmt.Sprintf(format, args...)))
	}
}

// Line writes text as it is, whatever the level.
func (l *Logger) Line(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used = true
	if len(l.backlog) < maxBacklog {
		l.backlog = append(append(l.backlog, text...), '\n')
	}
	if l.written == nil {
		l.written = make(chan struct{})
		go l.write()
	}
}

// Used reports whether any line has been written.
func (l *Logger) Used() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.used
}

func (l *Logger) write() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.backlog != nil {
		lines := l.backlog
		l.backlog = nil
		l.mu.Unlock()
		_, _ = l.Out.Write(lines)
		l.mu.Lock()
	}
	close(l.written)
	l.written = nil
}

// Flush gives the last lines time to be written.
func (l *Logger) Flush() {
	l.mu.Lock()
	written := l.written
	l.mu.Unlock()
	if written != nil {
		select {
		case <-written:
		case <-time.After(flushTimeout):
		}
	}
}
