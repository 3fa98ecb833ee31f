//go:build unix

package proctree

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// descendants holds those processes below a supervisor that end with the server.
//
// That is all but the detached ones, which are in a session of their own and hold none of the server's pipes.
// A server detaches a process on purpose: a daemon that other clients share, or a browser for a sign-in.
type descendants struct {
	lineage lineage
	// pipes identifies the server's ends of its three pipes.
	pipes []string
	// sessions holds the supervisor's session, and those that the server or a holder of its pipes began.
	sessions map[int]bool
}

// newDescendants must be called while the supervisor still has the server's pipes.
func newDescendants() *descendants {
	d := &descendants{lineage: newLineage(), sessions: map[int]bool{os.Getpid(): true}}
	for fd := stdinFD; fd <= stderrFD; fd++ {
		if pipe := pipeAt(os.Getpid(), fd); pipe != "" {
			d.pipes = append(d.pipes, pipe)
		}
	}
	return d
}

// members returns the processes that have yet to end. server is the server's own process, or 0 once it has.
func (d *descendants) members(server int) []int {
	var members []int
	for _, pid := range d.lineage.descendants() {
		session, _ := unix.Getsid(pid)
		attached := d.sessions[session] || pid == server || d.holdsPipe(pid)
		if attached && session == pid {
			d.sessions[session] = true
		}
		// A child that has only just ended may have left us children that this look missed.
		if attached || (!isLive(pid) && parentOf(pid) == os.Getpid()) {
			members = append(members, pid)
		}
	}
	return members
}

func (d *descendants) holdsPipe(pid int) bool {
	return slices.ContainsFunc(descriptorsOf(pid), func(fd int) bool { return slices.Contains(d.pipes, pipeAt(pid, fd)) })
}
