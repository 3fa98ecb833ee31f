//go:build unix

package proctree

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"mcpbudget/internal/launch"
)

// supervisorName, as a whole command line, makes any program that links this package a supervisor.
const supervisorName = launch.Program + ": supervisor"

// The first and the last report of a supervisor whose server could be started.
const started, ended = "started", "ended"

// The descriptors that a supervisor inherits. The standard three are left to other packages' initialisation.
const (
	ordersFD = 3 + iota
	reportsFD
	stdinFD
	stdoutFD
	stderrFD
)

// sweepEvery is how often a stop looks for processes that the last signal missed.
const sweepEvery = 10 * time.Millisecond

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
		syscall.Exit(0) // os.Exit would run the hooks of coverage and of the race detector.
	}
}

// A supervisor is the parent of one server. One goroutine both reaps and signals, so an id that it
// signals cannot have passed to another process.
//
// The server shares the supervisor's process group. As the leader of its own it could not call setsid,
// which it can under a client.
type supervisor struct {
	server  int // 0 once it has ended
	reports *os.File
	brood   *brood

	askAt, forceAt time.Time    // zero until a stop begins
	asked          map[int]bool // the groups that have had SIGTERM
}

func supervise() {
	for fd := ordersFD; fd <= stderrFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	orders := bufio.NewReader(os.NewFile(ordersFD, "orders"))
	reports := os.NewFile(reportsFD, "reports")
	childEnded, interrupted := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)
	signal.Notify(interrupted, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	s := &supervisor{reports: reports, brood: newBrood(), asked: map[int]bool{}}
	var err error
	if s.server, err = startServer(orders); err != nil {
		fmt.Fprintln(reports, err)
		return
	}
	fmt.Fprintln(reports, started)
	s.run(readStops(orders), childEnded, interrupted)
	if s.server != 0 {
		fmt.Fprintln(reports, "a process that could not be stopped")
	}
	fmt.Fprintln(reports, ended)
}

func startServer(orders *bufio.Reader) (pid int, err error) {
	line, _ := orders.ReadString('\n')
	program, err := decodeProgram(line)
	if err != nil {
		return 0, err
	}
	stdio := []uintptr{stdinFD, stdoutFD, stderrFD}
	attributes := &syscall.ProcAttr{Dir: program.dir, Env: program.env, Files: stdio, Sys: serverAttributes()}
	pid, err = syscall.ForkExec(program.path, program.args, attributes)
	switch {
	case errors.Is(err, syscall.ENOEXEC): // Clients use execvp, which gives a script with no #! line to the shell.
		pid, err = syscall.ForkExec(shell, append([]string{shell, program.path}, program.args[1:]...), attributes)
	case errors.Is(err, syscall.ENOENT):
		err = errors.New("the interpreter that it names was not found")
	}
	for _, fd := range stdio {
		syscall.Close(int(fd))
	}
	return pid, err
}

func readStops(orders *bufio.Reader) <-chan pace {
	stops := make(chan pace)
	go func() {
		for {
			if _, err := orders.ReadByte(); err != nil {
				stops <- hurriedPace
				return
			}
			stops <- patientPace
		}
	}()
	return stops
}

// run returns when the tree has ended.
func (s *supervisor) run(stops <-chan pace, childEnded, interrupted <-chan os.Signal) {
	for {
		var sweep <-chan time.Time
		if s.stopping() {
			sweep = time.After(sweepEvery)
		}
		select {
		case pace := <-stops:
			s.stopBy(pace)
		case <-interrupted:
			if !s.asked[os.Getpid()] { // Otherwise it is our own signal, come back.
				s.stopBy(pace{force: hurriedPace.force})
			}
		case <-s.brood.censusDue():
			s.brood.members()
		case <-childEnded:
		case <-sweep:
		}
		if hasChildren := s.reap(); !hasChildren && len(s.brood.members()) == 0 {
			return
		}
		if s.stopping() {
			if time.Since(s.forceAt) > abandonAfter {
				return
			}
			s.signal()
		}
	}
}

func (s *supervisor) stopping() bool { return !s.forceAt.IsZero() }

// stopBy begins a stop, or brings forward the one under way.
func (s *supervisor) stopBy(pace pace) {
	now := time.Now()
	if askAt := now.Add(pace.ask); !s.stopping() || askAt.Before(s.askAt) {
		s.askAt = askAt
	}
	if forceAt := now.Add(pace.force); !s.stopping() || forceAt.Before(s.forceAt) {
		s.forceAt = forceAt
	}
}

// reap collects the children that have ended, and reports whether any is left.
func (s *supervisor) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			return err == nil
		case pid == s.server:
			s.server, s.askAt = 0, time.Now() // A stop under way need not wait to ask the rest.
			fmt.Fprintln(s.reports, describe(status))
		}
	}
}

// signal reaches descendants through their process groups. A group cannot span sessions, and every
// session that a descendant can be in began with us or below us, so these groups hold no stranger.
func (s *supervisor) signal() {
	now := time.Now()
	if now.Before(s.askAt) {
		return
	}
	for _, pid := range s.brood.members() {
		switch group, err := syscall.Getpgid(pid); {
		case err != nil || group <= 1:
		case now.Before(s.forceAt):
			if !s.asked[group] {
				s.asked[group] = true
				_ = syscall.Kill(-group, syscall.SIGTERM)
			}
		case group == os.Getpid():
			_ = syscall.Kill(pid, syscall.SIGKILL)
		default:
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "signal: " + status.Signal().String()
	}
	return exitStatus(status.ExitStatus())
}
