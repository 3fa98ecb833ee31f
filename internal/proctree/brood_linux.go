package proctree

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A brood finds a supervisor's descendants. On Linux every orphan among them becomes the supervisor's child,
// so it is enough to signal the children, again and again, until there are none.
type brood struct{}

func newBrood() *brood {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &brood{}
}

func (*brood) censusDue() <-chan time.Time { return nil }

// members returns the processes to signal next.
func (*brood) members() []int { return childLister()(os.Getpid()) }

func serverAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// ownExecutable still works after an upgrade has replaced the file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }
