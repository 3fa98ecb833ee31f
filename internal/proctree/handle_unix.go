//go:build unix

package proctree

import (
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const shell = "/bin/sh"

// A treeHandle is a supervisor, whose descendants are the tree.
type treeHandle struct{ *supervisorLink }

func startTree(program program, stdio, _ []*os.File) (*treeHandle, error) {
	if program.shellLine != "" {
		program.path, program.args = shell, []string{shell, "-c", program.shellLine}
	}
	link, err := startSupervisor(program, func(supervisor *exec.Cmd, orders, reports *os.File) {
		supervisor.ExtraFiles = append([]*os.File{orders, reports}, stdio...)
		// In a session of its own it survives a signal to our process group, and no server can prompt on our terminal.
		supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	})
	return &treeHandle{link}, err
}

// awaitRest returns when the whole tree has ended, and reports whether some of it had to be killed.
func (h *treeHandle) awaitRest() (wasForced bool) {
	// Until we reap the supervisor, its id and so its group are still ours.
	return h.awaitEnd(func() { _ = syscall.Kill(-h.supervisor.Process.Pid, syscall.SIGKILL) })
}

func (*treeHandle) hasReader(pipe uintptr) bool {
	state := []unix.PollFd{{Fd: int32(pipe), Events: unix.POLLOUT}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0
}

func (h *treeHandle) processes() []int {
	all := descendantsOf(childLister(), h.supervisor.Process.Pid)
	return slices.DeleteFunc(all, func(pid int) bool { return !isLive(pid) })
}
