package proctree

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// maxListed bounds the processes that are reported for one job. All of them are ended, however many.
const maxListed = 1024

// longestPause bounds the time between two looks at a job whose first process has ended.
const longestPause = 50 * time.Millisecond

// A treeHandle holds a job object. Windows ends the job's processes when its handle closes, as it does at our death.
type treeHandle struct {
	server            *os.Process
	abandoned, forced atomic.Bool

	mu  sync.Mutex
	job windows.Handle // 0 once closed
}

func startTree(program program, stdio []*os.File) (*treeHandle, error) {
	path, line, err := windowsCommand(program)
	if err != nil {
		return nil, err
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	// It starts suspended, so that it has no child before it is in the job.
	flags := windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	server, err := os.StartProcess(path, program.args, &os.ProcAttr{
		Dir: program.dir, Env: program.env, Files: stdio,
		Sys: &syscall.SysProcAttr{CmdLine: line, CreationFlags: uint32(flags)},
	})
	if err == nil {
		err = enlist(server, job)
		if err != nil {
			_ = server.Kill()
			_ = server.Release()
		}
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	return &treeHandle{server: server, job: job}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pin runtime.Pinner
	pin.Pin(limits)
	defer pin.Unpin()
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

func enlist(server *os.Process, job windows.Handle) error {
	var assignErr error
	err := server.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err := cmp.Or(err, assignErr); err != nil {
		return err
	}
	return inspect(server.Pid).Resume()
}

// awaitServer returns how the server's own process ended.
func (h *treeHandle) awaitServer() string {
	state, err := h.server.Wait()
	if err != nil {
		return err.Error()
	}
	return state.String()
}

// awaitRest returns when the whole tree has ended, or has had time to since it was told to.
// It reports whether some of it had to be killed.
func (h *treeHandle) awaitRest() (wasForced bool) {
	for pause := time.Millisecond; len(h.processes()) > 0 && !h.abandoned.Load(); pause = min(2*pause, longestPause) {
		time.Sleep(pause)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = windows.CloseHandle(h.job)
	h.job = 0
	return h.forced.Load()
}

// hasReader cannot tell without writing, so what a launcher leaves runs until it ends or is stopped.
func (h *treeHandle) hasReader(uintptr) bool { return len(h.processes()) > 0 }

// stop has no step between the end of stdin and force: Windows has no signal for a process without a console.
func (h *treeHandle) stop(pace Pace) {
	time.AfterFunc(pace.Force, h.terminate)
	time.AfterFunc(pace.Force+abandonAfter, func() { h.abandoned.Store(true) })
}

func (h *treeHandle) terminate() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.job != 0 {
		h.forced.Store(true)
		_ = windows.TerminateJobObject(h.job, 1)
	}
}

func (h *treeHandle) processes() []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.job == 0 {
		return nil
	}
	list := new(struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		ids              [maxListed]uintptr
	})
	var pin runtime.Pinner
	pin.Pin(list)
	defer pin.Unpin()
	_ = windows.QueryInformationJobObject(h.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	pids := make([]int, list.listed)
	for i := range pids {
		pids[i] = int(list.ids[i])
	}
	return pids
}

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

// windowsCommand returns the file to run, and its command line if the usual quoting of program.args will not do.
func windowsCommand(program program) (path, line string, err error) {
	line = program.shellLine
	if extension := strings.ToLower(filepath.Ext(program.path)); extension == ".cmd" || extension == ".bat" {
		line, err = batchLine(program.path, program.args[1:])
	}
	if line == "" {
		return program.path, "", err
	}
	return interpreter(), `cmd.exe /e:on /v:off /d /s /c "` + line + `"`, nil
}
