package proctree

import (
	"bufio"
	"fmt"
	"os"
	"syscall"
	"time"

	"mcpbudget/internal/launch"
)

// supervisorName, as a whole command line, makes any program that links this package a supervisor.
const supervisorName = launch.Program + ": supervisor"

// The first report of a supervisor whose server could be started, and the two that can be its last.
const started, ended, forced = "started", "ended", "forced"

// sweepEvery is how often a stop looks whether its next step is due, or it is over.
const sweepEvery = 10 * time.Millisecond

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
		syscall.Exit(0) // os.Exit would run the hooks of coverage and of the race detector.
	}
}

// A step is one part of a stop.
type step struct {
	at   time.Time // zero until a stop begins
	done bool
}

// within plans the step, or brings it forward.
func (s *step) within(delay time.Duration) {
	if at := time.Now().Add(delay); s.at.IsZero() || at.Before(s.at) {
		s.at = at
	}
}

func (s *step) due() bool { return !s.at.IsZero() && !time.Now().Before(s.at) }

func readStops(orders *bufio.Reader) <-chan Pace {
	stops := make(chan Pace)
	go func() {
		for {
			var pace Pace
			if _, err := fmt.Fscanln(orders, &pace.Interrupt, &pace.Ask, &pace.Force); err != nil {
				stops <- Hurried()
				return
			}
			stops <- pace
		}
	}()
	return stops
}

// reportEnd writes the reports that a supervisor still owes.
func reportEnd(reports *os.File, serverLives, wasForced bool) {
	if serverLives {
		fmt.Fprintln(reports, "a process that could not be stopped")
	}
	if wasForced {
		fmt.Fprintln(reports, forced)
	} else {
		fmt.Fprintln(reports, ended)
	}
}
