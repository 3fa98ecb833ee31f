//go:build unix && !linux

package proctree

import (
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const censusEvery = time.Second

// A brood finds a supervisor's descendants. On macOS an orphan passes to launchd, so they are known by
// their session, or by having been seen in the tree before. One that starts a session and loses its parent
// between two censuses is missed.
type brood struct {
	born   map[int]int64 // by id; the time of birth tells a process from a later one with its id
	census *time.Ticker
}

func newBrood() *brood { return &brood{census: time.NewTicker(censusEvery)} }

func (b *brood) censusDue() <-chan time.Time { return b.census.C }

// members takes a census and returns the processes to signal next.
func (b *brood) members() []int {
	self := os.Getpid()
	var members []int
	pids, _ := process.Pids()
	for _, id := range pids {
		pid := int(id)
		born, seen := b.born[pid]
		if session, _ := unix.Getsid(pid); pid != self && (session == self || seen && born == birthOf(pid)) {
			members = append(members, pid)
		}
	}
	b.born = map[int]int64{}
	for _, pid := range slices.Concat(members, descendants(childLister(), append(members, self)...)) {
		b.born[pid] = birthOf(pid)
	}
	return slices.Collect(maps.Keys(b.born))
}

func birthOf(pid int) int64 {
	born, _ := inspect(pid).CreateTime()
	return born
}

func childLister() func(pid int) []int { return scanChildren() }

// isLive relies on getpgid, which does not find a zombie here.
func isLive(pid int) bool {
	_, err := syscall.Getpgid(pid)
	return err == nil
}

func serverAttributes() *syscall.SysProcAttr { return nil }

func ownExecutable() (string, error) { return os.Executable() }
