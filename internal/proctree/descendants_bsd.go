//go:build unix && !linux

package proctree

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A processRow is one process in the system's table. born orders processes by the time of their birth.
type processRow struct {
	parent int
	born   int64
}

// A lineage finds a supervisor's descendants. On macOS an orphan passes to launchd, so they are known by
// their session, or by having been seen in the tree before. It looks only once a stop has begun or the server has
// ended, so it misses a process that had by then both started a session and lost its parent.
type lineage struct {
	born map[int]int64 // by id; the time of birth tells a process from a later one with its id
}

func newLineage() lineage { return lineage{born: map[int]int64{}} }

// descendants reads the process table once.
func (l lineage) descendants() []int {
	self, table := os.Getpid(), processTable()
	roots := []int{self}
	for pid, row := range table {
		if pid == self || row.born < table[self].born {
			continue
		}
		born, seen := l.born[pid]
		if session, _ := unix.Getsid(pid); session == self || (seen && born == row.born) {
			roots = append(roots, pid)
		}
	}
	clear(l.born)
	var found []int
	for _, pid := range append(roots, descendantsOf(childrenIn(table), roots...)...) {
		if _, listed := l.born[pid]; !listed && pid != self && isLive(pid) {
			l.born[pid], found = table[pid].born, append(found, pid)
		}
	}
	return found
}

func childLister() func(pid int) []int { return childrenIn(processTable()) }

// isLive relies on getpgid, which does not find a zombie here.
func isLive(pid int) bool {
	_, err := syscall.Getpgid(pid)
	return err == nil
}

func serverAttributes() *syscall.SysProcAttr { return nil }

func ownExecutable() (string, error) { return os.Executable() }
