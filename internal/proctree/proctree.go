// Package proctree starts a server so that it and all its descendants end with us, however we end.
package proctree

import (
	"io"
	"os"

	"mcpbudget/internal/launch"
)

// A Tree is a running server and its descendants.
type Tree struct {
	Stdin, Stdout *os.File
}

// Start launches spec's command, found on spec's PATH. What the tree writes to stderr is copied to stderr.
func Start(spec launch.Spec, stderr io.Writer) (*Tree, error) { panic("unimplemented") }

// Exited is closed when the server's own process has ended and its stderr has been copied.
func (t *Tree) Exited() <-chan struct{} { panic("unimplemented") }

// Status says how the server ended, such as "exit status 4". It is valid once Exited is closed.
func (t *Tree) Status() string { panic("unimplemented") }

// Stop closes stdin, then asks and then forces the whole tree to end, and returns when it has.
// A hurried stop is over within 300 ms; a patient one gives the server two seconds to save its state.
func (t *Tree) Stop(hurried bool) { panic("unimplemented") }

// Processes returns the ids of the server and its live descendants.
func (t *Tree) Processes() []int { panic("unimplemented") }

// Memory returns the resident bytes of the server and its descendants.
func (t *Tree) Memory() uint64 { panic("unimplemented") }

// Ancestors returns the command lines of this process's ancestors, nearest first.
func Ancestors() [][]string { panic("unimplemented") }
