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
)

// A supervisorLink is our end of a supervisor.
//
// The orders are the program to run, then a line for each stop with its pace. Their end, which our death
// also brings, is a hurried stop. The reports are three lines: that the server has started or why not,
// how it ended, and how the rest did.
type supervisorLink struct {
	supervisor *exec.Cmd
	orders     *os.File
	reportPipe *os.File
	reports    *bufio.Scanner
}

// startSupervisor has a new supervisor run program. equip gives the supervisor its pipes, in this system's way.
func startSupervisor(program program, equip func(supervisor *exec.Cmd, orders, reports *os.File)) (*supervisorLink, error) {
	if strings.ContainsRune(strings.Join(program.args, ""), 0) {
		return nil, errors.New("an argument holds a NUL character")
	}
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, ordersErr := os.Pipe()
	reports, theirReports, reportsErr := os.Pipe()
	supervisor := &exec.Cmd{Path: self, Args: []string{supervisorName}, Env: append(os.Environ(), "GOMAXPROCS=1")}
	equip(supervisor, theirOrders, theirReports)
	err = errors.Join(ordersErr, reportsErr)
	if err == nil {
		err = supervisor.Start()
	}
	closeAll(theirOrders, theirReports)
	if err != nil {
		closeAll(orders, reports)
		return nil, err
	}
	h := &supervisorLink{supervisor: supervisor, orders: orders, reportPipe: reports, reports: bufio.NewScanner(reports)}
	_, _ = io.WriteString(orders, program.encode()) // A failure shows as a missing report.
	h.reports.Scan()
	if report := h.reports.Text(); report != started {
		closeAll(orders, reports)
		if err := supervisor.Wait(); err != nil {
			return nil, fmt.Errorf("its supervisor failed: %w", err)
		}
		return nil, errors.New(report)
	}
	return h, nil
}

// awaitServer returns how the server's own process ended.
func (h *supervisorLink) awaitServer() string {
	if h.reports.Scan() {
		return h.reports.Text()
	}
	return "its supervisor killed"
}

// awaitEnd returns when the supervisor has ended, and reports whether it had to kill some of the tree.
// If someone killed the supervisor itself, killRest does its work.
func (h *supervisorLink) awaitEnd(killRest func()) (wasForced bool) {
	defer closeAll(h.orders, h.reportPipe)
	if !h.reports.Scan() {
		killRest()
	}
	_ = h.supervisor.Wait()
	return h.reports.Text() == forced
}

func (h *supervisorLink) stop(pace Pace) {
	fmt.Fprintln(h.orders, pace.Interrupt, int64(pace.Ask), int64(pace.Force))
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
