package proctree

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// handlesVariable tells a supervisor the handles that it inherits: the job's, the server's three ends of its pipes,
// and our ends of its stdout and stderr.
const handlesVariable = "MCPBUDGET_SUPERVISOR_HANDLES"

// A treeHandle is a supervisor, and the job that holds the tree. The supervisor is not in the job.
type treeHandle struct {
	*supervisorLink

	mu  sync.Mutex
	job job // 0 once closed
}

func startTree(program program, stdio, outputs []*os.File) (*treeHandle, error) {
	program, err := withCommandLine(program)
	if err != nil {
		return nil, err
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	handles := []syscall.Handle{syscall.Handle(job)}
	for _, pipe := range slices.Concat(stdio, outputs) {
		handles = append(handles, syscall.Handle(pipe.Fd())) // os.Pipe makes them inheritable.
	}
	link, err := startSupervisor(program, func(supervisor *exec.Cmd, orders, reports *os.File) {
		supervisor.Stdin, supervisor.Stdout = orders, reports
		supervisor.Env = append(supervisor.Env, handlesVariable+"="+strings.Trim(fmt.Sprint(handles), "[]"))
		// It gets a hidden console of its own, so it survives our Ctrl-C, and no server can prompt on our terminal.
		supervisor.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW, AdditionalInheritedHandles: handles}
	})
	if err != nil {
		job.close()
		return nil, err
	}
	return &treeHandle{supervisorLink: link, job: job}, nil
}

// awaitRest returns when the whole tree has ended, and reports whether some of it had to be killed.
func (h *treeHandle) awaitRest() (wasForced bool) {
	wasForced = h.awaitEnd(h.job.kill)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job.close()
	h.job = 0
	return wasForced
}

// hasReader cannot tell without writing, so what a launcher leaves runs until it ends, with its supervisor, or is stopped.
func (h *treeHandle) hasReader(uintptr) (supervised bool) {
	_ = h.supervisor.Process.WithHandle(func(process uintptr) {
		state, _ := windows.WaitForSingleObject(windows.Handle(process), 0)
		supervised = state == uint32(windows.WAIT_TIMEOUT)
	})
	return supervised
}

func (h *treeHandle) processes() []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.job == 0 {
		return nil
	}
	return h.job.processes()
}

func ownExecutable() (string, error) { return os.Executable() }

func commandLine(pid int) ([]string, error) {
	line, err := inspect(pid).Cmdline()
	if err != nil {
		return nil, err
	}
	return windows.DecomposeCommandLine(line)
}

func interpreter() string {
	return cmp.Or(os.Getenv("ComSpec"), filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"))
}

// withCommandLine returns the program with its whole command line as its one argument, which is how Windows passes it.
func withCommandLine(p program) (program, error) {
	line := p.shellLine
	if extension := strings.ToLower(filepath.Ext(p.path)); extension == ".cmd" || extension == ".bat" {
		var err error
		line, err = batchLine(p.path, p.args[1:])
		if err != nil {
			return p, err
		}
	}
	if line != "" {
		p.path, p.args = interpreter(), []string{`cmd.exe /e:on /v:off /d /s /c "` + line + `"`}
		return p, nil
	}
	words := make([]string, len(p.args))
	for at, arg := range p.args {
		words[at] = syscall.EscapeArg(arg)
	}
	p.args = []string{strings.Join(words, " ")}
	return p, nil
}
