// Package proctree starts a server so that it and its descendants end with us, however we end.
// A descendant that the server has detached on purpose is left alone.
//
// A supervisor holds the tree: a copy of the running program that this package's init diverts,
// and that lives as long as the tree. It carries none of the server's data.
package proctree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"mcpbudget/internal/launch"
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
	// Stdin is closed when the tree ends. Stdout is the caller's to close, since it can still be read after the end.
	Stdin, Stdout *os.File

	handle *treeHandle
	status string        // set before exited is closed
	forced bool          // set before gone is closed
	gone   chan struct{} // closed when no process is left
	exited chan struct{}
	// stopping is closed when a stop begins, whose pace then holds.
	stopping chan struct{}
	stopOnce sync.Once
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
	return start(program{path: "the shell", shellLine: line, env: environment(runtime.GOOS, spec), dir: spec.Dir}, stderr)
}

func start(program program, stderr io.Writer) (*Tree, error) {
	serverIn, in, inErr := os.Pipe()
	out, serverOut, outErr := os.Pipe()
	diagnostics, serverErr, diagnosticsErr := os.Pipe()
	defer closeAll(serverIn, serverOut, serverErr)

	var handle *treeHandle
	err := errors.Join(inErr, outErr, diagnosticsErr)
	if err == nil {
		handle, err = startTree(program, []*os.File{serverIn, serverOut, serverErr}, []*os.File{out, diagnostics})
	}
	if err != nil {
		closeAll(in, out, diagnostics)
		return nil, fmt.Errorf("cannot start %s: %w", program.path, err)
	}
	tree := &Tree{Stdin: in, Stdout: out, handle: handle, gone: make(chan struct{}), exited: make(chan struct{}), stopping: make(chan struct{})}
	go tree.watch(diagnostics, stderr)
	return tree, nil
}

func (t *Tree) watch(diagnostics *os.File, stderr io.Writer) {
	go func() {
		t.status = t.handle.awaitServer()
		t.endUnlessServing()
		t.forced = t.handle.awaitRest()
		close(t.gone)
		// Windows pipes take no deadline, but there the tree lasts as long as a process holds one.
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

// endUnlessServing follows the end of the server's own process. It returns once a stop is under way.
func (t *Tree) endUnlessServing() {
	defer t.Stdin.Close()
	for t.Succeeded() && t.inputIsRead() {
		select {
		case <-t.stopping:
			return
		case <-time.After(readerCheckEvery):
		}
	}
	select {
	case <-t.stopping:
	default:
		t.handle.stop(Hurried())
	}
}

// inputIsRead reports whether our end of stdin is open, and some process has the other.
func (t *Tree) inputIsRead() (read bool) {
	if connection, err := t.Stdin.SyscallConn(); err == nil {
		_ = connection.Control(func(fd uintptr) { read = t.handle.hasReader(fd) })
	}
	return read
}

// Exited is closed when the server and its descendants have ended and their stderr has been copied.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Status says how the server ended, such as "exit status 4". It is valid once Exited is closed.
func (t *Tree) Status() string { return t.status }

// Succeeded reports whether the server ended with status 0. It is valid once Exited is closed.
func (t *Tree) Succeeded() bool { return t.status == exitStatus(0) }

// BeginStop begins to end the tree at this pace. Of a stop that is under way, it brings the later steps forward.
func (t *Tree) BeginStop(pace Pace) {
	t.stopOnce.Do(func() { close(t.stopping) })
	t.handle.stop(pace)
	time.AfterFunc(pace.CloseInput, func() { t.Stdin.Close() })
}

// Wait returns when the tree has ended.
func (t *Tree) Wait() { <-t.gone }

// Stop is BeginStop and then Wait.
func (t *Tree) Stop(pace Pace) {
	t.BeginStop(pace)
	t.Wait()
}

// Forced reports whether some of the tree had to be killed. It is valid once the tree has ended.
func (t *Tree) Forced() bool { return t.forced }

// Processes returns the ids of the server and its live descendants.
func (t *Tree) Processes() []int {
	select {
	case <-t.gone:
		return nil
	default:
		return t.handle.processes()
	}
}

// Memory returns the resident bytes of the server and its descendants.
func (t *Tree) Memory() uint64 { return memoryOf(t.Processes()) }

func exitStatus(code int) string { return fmt.Sprintf("exit status %d", code) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
