//go:build unix

package proctree

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A brood is the part of a supervisor's descendants that ends with the server.
//
// That is all but the detached ones, which are in a session of their own and hold none of the server's pipes.
// A server detaches a process on purpose: a daemon that other clients share, or a browser for a sign-in.
type brood struct {
	lineage lineage
	// pipes identifies the server's ends of its three pipes.
	pipes []string
	// sessions holds the supervisor's session, and those that the server or a holder of its pipes began.
	sessions map[int]bool
}

// newBrood must be called while the supervisor still has the server's pipes.
func newBrood() *brood {
	b := &brood{lineage: newLineage(), sessions: map[int]bool{os.Getpid(): true}}
	for fd := stdinFD; fd <= stderrFD; fd++ {
		if pipe := pipeAt(os.Getpid(), fd); pipe != "" {
			b.pipes = append(b.pipes, pipe)
		}
	}
	return b
}

// members returns the processes that have yet to end. server is the server's own process, or 0 once it has.
func (b *brood) members(server int) []int {
	var members []int
	for _, pid := range b.lineage.descendants() {
		session, _ := unix.Getsid(pid)
		attached := b.sessions[session] || pid == server || b.holdsPipe(pid)
		if attached && session == pid {
			b.sessions[session] = true
		}
		// A child that has only just ended may have left us children that this look missed.
		if attached || (!isLive(pid) && parentOf(pid) == os.Getpid()) {
			members = append(members, pid)
		}
	}
	return members
}

func (b *brood) holdsPipe(pid int) bool {
	return slices.ContainsFunc(descriptorsOf(pid), func(fd int) bool { return slices.Contains(b.pipes, pipeAt(pid, fd)) })
}
