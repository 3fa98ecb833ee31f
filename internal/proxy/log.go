package proxy

import (
	"fmt"
	"io"
	"slices"
	"strings"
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

// A logger writes whole lines. It may be used without the proxy's lock.
type logger struct {
	out   io.Writer
	least atomic.Int32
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

func (l *logger) line(text string) { _, _ = io.WriteString(l.out, text+"\n") }
