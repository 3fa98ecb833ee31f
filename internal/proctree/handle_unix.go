//go:build unix

package proctree

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const shell = "/bin/sh"

// A treeHandle is our end of a supervisor.
//
// The orders are the program to run, then a line for each stop with its pace. Their end, which our death
// also brings, is a hurried stop. The reports are three lines: that the server has started or why not,
// how it ended, and how the rest did.
type treeHandle struct {
	supervisor *exec.Cmd
	orders     *os.File
	reportPipe *os.File
	reports    *bufio.Scanner
}

func startTree(program program, stdio []*os.File) (*treeHandle, error) {
	if program.shellLine != "" {
		program.path, program.args = shell, []string{shell, "-c", program.shellLine}
	}
	if strings.ContainsRune(strings.Join(program.args, ""), 0) {
		return nil, errors.New("an argument holds a NUL character")
	}
	h, err := startSupervisor(stdio)
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(h.orders, program.encode()) // A failure shows as a missing report.
	h.reports.Scan()
	if report := h.reports.Text(); report != started {
		closeAll(h.orders, h.reportPipe)
		if err := h.supervisor.Wait(); err != nil {
			return nil, fmt.Errorf("its supervisor failed: %w", err)
		}
		return nil, errors.New(report)
	}
	return h, nil
}

func startSupervisor(stdio []*os.File) (*treeHandle, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, ordersErr := os.Pipe()
	reports, theirReports, reportsErr := os.Pipe()
	defer closeAll(theirOrders, theirReports)
	supervisor := &exec.Cmd{
		Path:       self,
		Args:       []string{supervisorName},
		Env:        append(os.Environ(), "GOMAXPROCS=1"),
		ExtraFiles: append([]*os.File{theirOrders, theirReports}, stdio...),
		// In a session of its own it survives a signal to our process group, and no server can prompt on our terminal.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = errors.Join(ordersErr, reportsErr)
	if err == nil {
		err = supervisor.Start()
	}
	if err != nil {
		closeAll(orders, reports)
		return nil, err
	}
	return &treeHandle{supervisor: supervisor, orders: orders, reportPipe: reports, reports: bufio.NewScanner(reports)}, nil
}

// awaitServer returns how the server's own process ended.
func (h *treeHandle) awaitServer() string {
	if h.reports.Scan() {
		return h.reports.Text()
	}
	return "its supervisor killed"
}

// awaitRest returns when the whole tree has ended, and reports whether some of it had to be killed.
func (h *treeHandle) awaitRest() (wasForced bool) {
	defer closeAll(h.orders, h.reportPipe)
	if !h.reports.Scan() {
		// Someone killed the supervisor. Until we reap it, its id and so its group are still ours.
		_ = syscall.Kill(-h.supervisor.Process.Pid, syscall.SIGKILL)
	}
	_ = h.supervisor.Wait()
	return h.reports.Text() == forced
}

func (*treeHandle) hasReader(pipe uintptr) bool {
	state := []unix.PollFd{{Fd: int32(pipe), Events: unix.POLLOUT}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0
}

func (h *treeHandle) stop(pace Pace) {
	fmt.Fprintln(h.orders, pace.Interrupt, int64(pace.Ask), int64(pace.Force))
}

func (h *treeHandle) processes() []int {
	all := descendantsOf(childLister(), h.supervisor.Process.Pid)
	return slices.DeleteFunc(all, func(pid int) bool { return !isLive(pid) })
}

// encode returns a line for the supervisor. Unlike arguments, it does not show in a list of processes.
func (p program) encode() string {
	fields := slices.Concat([]string{p.path, p.dir, strconv.Itoa(len(p.args))}, p.args, p.env)
	return strconv.Quote(strings.Join(fields, "\x00")) + "\n"
}

func decodeProgram(line string) (program, error) {
	joined, err := strconv.Unquote(strings.TrimSuffix(line, "\n"))
	if err != nil {
		return program{}, err
	}
	fields := strings.Split(joined, "\x00")
	count, err := strconv.Atoi(fields[2])
	return program{path: fields[0], dir: fields[1], args: fields[3 : 3+count], env: fields[3+count:]}, err
}
