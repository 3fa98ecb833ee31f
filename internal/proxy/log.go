package proxy

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

type level int32

const (
	detail level = iota
	info
	warn
	failure
)

// maxLogBacklog is how many bytes may wait for a client that does not read our stderr. Further lines are dropped.
const maxLogBacklog = 1 << 20

// A logger writes whole lines, and never waits for their reader. It may be used without the proxy's lock.
type logger struct {
	out   io.Writer
	least atomic.Int32

	mu      sync.Mutex
	backlog []byte
	// written is closed when the backlog has been written, and is nil while nothing is being written.
	written chan struct{}
}

func (l *logger) setLevel(name string) error {
	names := []string{detail: "debug", info: "info", warn: "warn", failure: "error"}
	at := slices.Index(names, name)
	if at < 0 {
		return fmt.Errorf("unknown log level %q: use one of %s", name, strings.Join(names, ", "))
	}
	l.least.Store(int32(at))
	return nil
}

func (l *logger) printf(at level, format string, args ...any) {
	if int32(at) >= l.least.Load() {
		l.line(launch.Program + ": " + plain.Line(fmt.Sprintf(format, args...)))
	}
}

func (l *logger) line(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog) < maxLogBacklog {
		l.backlog = append(append(l.backlog, text...), '\n')
	}
	if l.written == nil {
		l.written = make(chan struct{})
		go l.write()
	}
}

func (l *logger) write() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.backlog != nil {
		lines := l.backlog
		l.backlog = nil
		l.mu.Unlock()
		_, _ = l.out.Write(lines)
		l.mu.Lock()
	}
	close(l.written)
	l.written = nil
}

// flush gives the last lines time to be written.
func (l *logger) flush() {
	l.mu.Lock()
	written := l.written
	l.mu.Unlock()
	if written != nil {
		waitFor(written, flushPatience)
	}
}
