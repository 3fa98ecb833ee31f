// Package proctree starts a server so that it and all its descendants end with us, however we end.
//
// On Windows a job object holds the tree. Elsewhere a supervisor does: a copy of the running program that
// this package's init diverts, and that lives as long as the tree. It carries none of the server's data.
package proctree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
)

// A pace says when, counted from the closing of its stdin, a tree is asked and then forced to end.
type pace struct{ ask, force time.Duration }

var (
	hurriedPace = pace{ask: 50 * time.Millisecond, force: 200 * time.Millisecond}
	patientPace = pace{ask: time.Second, force: 2 * time.Second}
)

// abandonAfter bounds the wait for a process that force does not end, such as one of another user.
const abandonAfter = 2 * time.Second

// stderrGrace bounds the wait for the end of stderr, which a process outside the tree may have been handed.
const stderrGrace = 500 * time.Millisecond

// readerCheckEvery is how often a tree whose first process has left is checked for one that still serves.
const readerCheckEvery = 100 * time.Millisecond

// A Tree is a running server and its descendants. When the server's own process ends, so does the rest, unless
// it was a launcher: one that ends with status 0 and leaves its stdin to another.
// Its methods may be called concurrently and repeatedly.
type Tree struct {
	// Stdin is closed by Stop. Stdout is the caller's to close, since it can still be read after the end.
	Stdin, Stdout *os.File

	keeper *keeper
	status string        // set before exited is closed
	gone   chan struct{} // closed when no process is left
	exited chan struct{}
	// stopping is set by Stop, whose pace then holds.
	stopping atomic.Bool
}

// Start launches spec's command, found on spec's PATH. What the tree writes to stderr is copied to stderr.
func Start(spec launch.Spec, stderr io.Writer) (*Tree, error) {
	program, err := resolve(spec)
	if err != nil {
		return nil, err
	}
	return start(program, stderr)
}

// StartShell is like Start for a line in the language of the system's shell. It uses only spec's Env and Dir.
func StartShell(line string, spec launch.Spec, stderr io.Writer) (*Tree, error) {
	if err := checkFolder(spec.Dir); err != nil {
		return nil, err
	}
	return start(program{path: "the shell", shellLine: line, env: environment(spec), dir: spec.Dir}, stderr)
}

func start(program program, stderr io.Writer) (*Tree, error) {
	serverIn, in, inErr := os.Pipe()
	out, serverOut, outErr := os.Pipe()
	diagnostics, serverErr, diagnosticsErr := os.Pipe()
	defer closeAll(serverIn, serverOut, serverErr)

	var keeper *keeper
	err := errors.Join(inErr, outErr, diagnosticsErr)
	if err == nil {
		keeper, err = startKeeper(program, []*os.File{serverIn, serverOut, serverErr})
	}
	if err != nil {
		closeAll(in, out, diagnostics)
		return nil, fmt.Errorf("cannot start %s: %w", program.path, err)
	}
	tree := &Tree{Stdin: in, Stdout: out, keeper: keeper, gone: make(chan struct{}), exited: make(chan struct{})}
	go tree.watch(diagnostics, stderr)
	return tree, nil
}

func (t *Tree) watch(diagnostics *os.File, stderr io.Writer) {
	go func() {
		t.status = t.keeper.awaitServer()
		go t.endUnlessServing()
		t.keeper.awaitRest()
		close(t.gone)
		// Windows pipes take no deadline, but there nothing outlives the job.
		_ = diagnostics.SetReadDeadline(time.Now().Add(stderrGrace))
	}()
	if stderr != nil {
		_, _ = io.Copy(stderr, diagnostics)
	}
	_, _ = io.Copy(io.Discard, diagnostics) // A writer that fails must not block the server.
	<-t.gone
	diagnostics.Close()
	close(t.exited)
}

func (t *Tree) endUnlessServing() {
	for t.Succeeded() && isRead(t.Stdin) {
		select {
		case <-t.gone:
			return
		case <-time.After(readerCheckEvery):
		}
	}
	if !t.stopping.Load() {
		t.keeper.stop(true)
	}
}

// isRead reports whether our end of a pipe is open, and some process has the other.
func isRead(pipe *os.File) (read bool) {
	if connection, err := pipe.SyscallConn(); err == nil {
		_ = connection.Control(func(fd uintptr) { read = hasReader(fd) })
	}
	return read
}

// Exited is closed when the server and its descendants have ended and their stderr has been copied.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Status says how the server ended, such as "exit status 4". It is valid once Exited is closed.
func (t *Tree) Status() string { return t.status }

// Succeeded reports whether the server ended with status 0. It is valid once Exited is closed.
func (t *Tree) Succeeded() bool { return t.status == exitStatus(0) }

// Stop closes stdin, then asks and then forces the whole tree to end, and returns when it has.
// A hurried stop is over within 300 ms; a patient one gives the server two seconds to save its state.
// A hurried stop also hurries a patient one that is under way.
func (t *Tree) Stop(hurried bool) {
	t.stopping.Store(true)
	t.keeper.stop(hurried)
	t.Stdin.Close()
	<-t.gone
}

// Processes returns the ids of the server and its live descendants.
func (t *Tree) Processes() []int {
	select {
	case <-t.gone:
		return nil
	default:
		return t.keeper.processes()
	}
}

// Memory returns the resident bytes of the server and its descendants.
func (t *Tree) Memory() uint64 {
	var total uint64
	for _, pid := range t.Processes() {
		if memory, err := inspect(pid).MemoryInfo(); err == nil {
			total += memory.RSS
		}
	}
	return total
}

func exitStatus(code int) string { return fmt.Sprintf("exit status %d", code) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
