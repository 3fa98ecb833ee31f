package proctree

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A lineage finds a supervisor's descendants. On Linux every orphan among them becomes the supervisor's child.
type lineage struct{}

func newLineage() lineage {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return lineage{}
}

// descendants lists parents before their children.
func (lineage) descendants() []int { return descendantsOf(childLister(), os.Getpid()) }

// descriptorsOf is empty for a process that may not be inspected, such as ssh-agent.
func descriptorsOf(pid int) []int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	descriptors := make([]int, len(entries))
	for at, entry := range entries {
		descriptors[at], _ = strconv.Atoi(entry.Name())
	}
	return descriptors
}

// pipeAt identifies the pipe at a process's descriptor, and is "" for anything else.
func pipeAt(pid, fd int) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
	if !strings.HasPrefix(target, "pipe:") {
		return ""
	}
	return target
}

func serverAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// ownExecutable still works after an upgrade has replaced the file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }
