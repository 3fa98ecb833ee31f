package proctree

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// pipeCloseTimeout is how long the server's pipes may stay open once all that shared its console has been killed.
const pipeCloseTimeout = 500 * time.Millisecond

// A supervisor is the parent of one server, and shares its hidden console.
//
// The console stands for Unix's session. A process that is started detached, in a new console or with windows of its
// own is not in it, and is left alone. Windows does not say who holds a pipe, so if one of those keeps the server's
// output open to the end of a stop, they are all killed.
type supervisor struct {
	server  *os.Process // nil once it has ended
	job     job
	reports *os.File
	// outputs are the reading ends of the server's stdout and stderr. They are never read here.
	outputs [2]windows.Handle

	// Windows has no signal for a hidden process, so a stop has no step between the end of stdin and force.
	force, killDetached step
}

func supervise() {
	s, orders := &supervisor{reports: os.Stdout}, bufio.NewReader(os.Stdin)
	if err := s.startServer(orders); err != nil {
		fmt.Fprintln(s.reports, err)
		return
	}
	fmt.Fprintln(s.reports, started)
	if s.run(readStops(orders)) {
		s.job.release()
	}
	reportEnd(s.reports, s.server != nil, s.force.done)
}

func (s *supervisor) startServer(orders *bufio.Reader) error {
	line, _ := orders.ReadString('\n')
	program, err := decodeProgram(line)
	if err != nil {
		return err
	}
	var in, out, diagnostics uintptr
	if _, err := fmt.Sscan(os.Getenv(handlesVariable), &s.job, &in, &out, &diagnostics, &s.outputs[0], &s.outputs[1]); err != nil {
		return err
	}
	stdio := []*os.File{os.NewFile(in, "stdin"), os.NewFile(out, "stdout"), os.NewFile(diagnostics, "stderr")}
	defer closeAll(stdio...)
	// It starts suspended, so that it has no child before it is in the job.
	s.server, err = os.StartProcess(program.path, nil, &os.ProcAttr{
		Dir: program.dir, Env: program.env, Files: stdio,
		Sys: &syscall.SysProcAttr{CmdLine: program.args[0], CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP},
	})
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // Our owner adds the program's path.
	}
	err = s.job.add(s.server)
	if err == nil {
		err = inspect(s.server.Pid).Resume()
	}
	if err != nil {
		_ = s.server.Kill()
	}
	return err
}

// run returns true when only detached processes are left, and false when it gives up.
func (s *supervisor) run(stops <-chan Pace) bool {
	status, outputsClosed := make(chan string), make(chan struct{})
	go func(server *os.Process) {
		state, _ := server.Wait()
		status <- state.String()
		awaitClosed(s.outputs[0])
		awaitClosed(s.outputs[1])
		close(outputsClosed)
	}(s.server)
	for {
		var sweep <-chan time.Time
		if s.stopping() {
			sweep = time.After(sweepEvery)
		} else if s.server == nil {
			sweep = time.After(readerCheckEvery)
		}
		select {
		case pace := <-stops:
			s.force.within(pace.Force)
		case text := <-status:
			s.server = nil
			fmt.Fprintln(s.reports, text)
		case <-outputsClosed:
			outputsClosed = nil
		case <-sweep:
		}
		if outputsClosed == nil && len(s.attached()) == 0 {
			return true
		}
		if s.stopping() && time.Since(s.force.at) > abandonAfter {
			return false
		}
		s.killWhatIsDue()
	}
}

func (s *supervisor) stopping() bool { return !s.force.at.IsZero() }

// killWhatIsDue is repeated, for the processes that were born meanwhile.
func (s *supervisor) killWhatIsDue() {
	if !s.force.due() {
		return
	}
	s.force.done = true
	if s.server != nil {
		_ = s.server.Kill()
	}
	attached := s.attached()
	for _, pid := range attached {
		_ = inspect(pid).Kill()
	}
	if s.server == nil && len(attached) == 0 {
		s.killDetached.within(pipeCloseTimeout)
	}
	if s.killDetached.due() {
		s.job.kill()
	}
}

var getConsoleProcessList = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetConsoleProcessList")

// attached lists the job's processes that share our console, or all of them if the console cannot be listed.
func (s *supervisor) attached() []int {
	var sharing [maxListed]uint32
	count, _, _ := getConsoleProcessList.Call(uintptr(unsafe.Pointer(&sharing)), maxListed)
	listed := count > 0 && count <= maxListed
	return slices.DeleteFunc(s.job.processes(), func(pid int) bool { return listed && !slices.Contains(sharing[:count], uint32(pid)) })
}

// awaitClosed returns when no process has the other end of a pipe. It takes nothing out of the pipe.
// A query waits for a read that is pending, which ends at the latest when the pipe closes.
func awaitClosed(pipe windows.Handle) {
	const localInformation, connected = 24, 3 // FilePipeLocalInformation, FILE_PIPE_CONNECTED_STATE
	var info struct {                         // FILE_PIPE_LOCAL_INFORMATION
		_        [8]uint32
		state, _ uint32
	}
	for pause := time.Millisecond; ; pause = min(2*pause, readerCheckEvery) {
		err := windows.NtQueryInformationFile(pipe, new(windows.IO_STATUS_BLOCK), (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), localInformation)
		if err != nil || info.state != connected {
			return
		}
		time.Sleep(pause)
	}
}
