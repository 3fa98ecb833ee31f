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
)

// The descriptors that a supervisor inherits. The standard three are left to other packages' initialisation.
const (
	ordersFD = 3 + iota
	reportsFD
	stdinFD
	stdoutFD
	stderrFD
)

// A supervisor is the parent of one server.
//
// The server shares the supervisor's process group. As the leader of its own it could not call setsid,
// which it can under a client.
type supervisor struct {
	server      int // 0 once it has ended
	reports     *os.File
	descendants *descendants

	// The steps of a stop. The server is asked alone at first, as by a client, since it may need the rest to save its state.
	askServer, askRest, force step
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

	s := &supervisor{reports: reports, descendants: newDescendants()}
	var err error
	s.server, err = startServer(orders)
	if err != nil {
		fmt.Fprintln(reports, err)
		return
	}
	fmt.Fprintln(reports, started)
	s.run(readStops(orders), childEnded, interrupted)
	reportEnd(reports, s.server != 0, s.force.done)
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

// run returns when the descendants have ended.
func (s *supervisor) run(stops <-chan Pace, childEnded, interrupted <-chan os.Signal) {
	for {
		var sweep <-chan time.Time
		if s.stopping() {
			sweep = time.After(sweepEvery)
		}
		select {
		case pace := <-stops:
			s.stopBy(pace)
		case <-interrupted:
			s.stopBy(Hurried())
		case <-childEnded:
		case <-sweep:
		}
		s.reap()
		if s.server == 0 && len(s.descendants.members(0)) == 0 {
			return
		}
		if s.stopping() && time.Since(s.force.at) > abandonAfter {
			return
		}
		s.signal()
	}
}

func (s *supervisor) stopping() bool { return !s.force.at.IsZero() }

// stopBy begins a stop, or brings forward the one under way.
func (s *supervisor) stopBy(pace Pace) {
	s.descendants.members(s.server) // While the server lives, its session and its descendants can still be told.
	s.askServer.within(pace.Ask)
	s.force.within(pace.Force)
	if s.server == 0 && !s.askServer.done {
		s.askRest.within(pace.Ask)
		return
	}
	s.askRest.within((pace.Ask + pace.Force) / 2)
	if pace.Interrupt && s.server != 0 {
		_ = syscall.Kill(s.server, syscall.SIGINT)
	}
}

// reap collects the children that have ended.
func (s *supervisor) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			return
		case pid == s.server:
			s.server = 0
			if s.stopping() {
				// It may have been a shell, whose child now sees the end of its input and saves.
				s.askServer.done = true
				s.askRest.within(saveTime)
			}
			fmt.Fprintln(s.reports, describe(status))
		}
	}
}

// signal takes the steps that are due. Each process is asked once, since many take a second signal for an order
// to skip their clean-up. Force is repeated, for the processes that were born meanwhile.
func (s *supervisor) signal() {
	if s.askServer.due() && !s.askServer.done && s.server != 0 {
		s.askServer.done = true
		_ = syscall.Kill(s.server, syscall.SIGTERM)
	}
	if s.askRest.due() && !s.askRest.done {
		s.askRest.done = true
		for _, pid := range s.descendants.members(s.server) {
			if pid != s.server {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		}
	}
	if s.force.due() {
		s.force.done = true
		for _, pid := range s.descendants.members(s.server) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "signal: " + status.Signal().String()
	}
	return exitStatus(status.ExitStatus())
}
