package upstream

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
)

const (
	// maxStderrLine is the length at which a line is cut. The rest is dropped, since a cut could split a secret.
	maxStderrLine = 32 << 10
	// keptLines are remembered, and the last of them that fit in shownBytes explain a failure.
	keptLines  = 8
	shownBytes = 600
)

// A stderrLog takes a server's stderr. It works on whole lines, so that a secret is masked however it was written.
type stderrLog struct {
	masker  secret.Masker
	forward func(line string)

	mu      sync.Mutex
	partial []byte
	last    []string
}

func (l *stderrLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(data) {
		l.partial = append(l.partial, piece[:min(len(piece), maxStderrLine-len(l.partial))]...)
		if piece[len(piece)-1] == '\n' {
			l.endLine()
		}
	}
	return len(data), nil
}

// flush ends a last line that has no newline.
func (l *stderrLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.endLine()
	}
}

func (l *stderrLog) endLine() {
	line := strings.TrimRight(string(l.partial), "\r\n")
	if len(l.partial) == maxStderrLine {
		line = line[:strings.LastIndexAny(line, " \t")+1] + "…"
	}
	l.partial = l.partial[:0]
	if l.forward != nil {
		l.forward(plain.Text(l.masker.Text(uncoloured(line))))
	}
	if isInformative(line) {
		l.last = append(l.last[max(len(l.last)-keptLines+1, 0):], line)
	}
}

// isInformative is false for the blank lines and stack frames that would push the cause of a crash out of sight.
func isInformative(line string) bool {
	text := strings.TrimSpace(line)
	frame := text != line && strings.HasPrefix(text, "at ")
	return !frame && strings.Trim(text, "^~{}[], ") != "" && !strings.HasPrefix(text, "Node.js v")
}

// uncoloured removes the escape sequences with which servers colour their logs.
func uncoloured(line string) string {
	parts := strings.Split(line, "\x1b[")
	for at := 1; at < len(parts); at++ {
		parts[at] = strings.TrimPrefix(strings.TrimLeft(parts[at], "0123456789;"), "m")
	}
	return strings.Join(parts, "")
}

func (l *stderrLog) lastLines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append(slices.Clone(l.last), string(l.partial))
}

// explain returns err with the end of stderr, on one line.
func (l *stderrLog) explain(err error) error {
	var shown []string
	room := shownBytes
	for _, line := range slices.Backward(l.lastLines()) {
		line = plain.ShortLine(l.masker.Text(uncoloured(line)), shownBytes/2)
		room -= len(line)
		if room < 0 && shown != nil {
			break
		}
		if line != "" {
			shown = slices.Insert(shown, 0, line)
		}
	}
	if shown == nil {
		return err
	}
	return fmt.Errorf("%w; stderr: %s", err, strings.Join(shown, " | "))
}
