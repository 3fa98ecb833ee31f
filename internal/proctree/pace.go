package proctree

import "time"

// A Pace says when each step of a stop comes, counted from its beginning.
type Pace struct {
	// Interrupt sends the server SIGINT at once.
	Interrupt bool
	// CloseInput closes the server's stdin, Ask sends it SIGTERM, and Force kills all that is left.
	CloseInput, Ask, Force time.Duration
}

// saveTime is what Claude Code, the least patient client, leaves a server between its first signal and SIGKILL.
const saveTime = 500 * time.Millisecond

// UsualGrace is how long the TypeScript SDK, which most clients use, waits for a server at each step of a stop.
const UsualGrace = 2 * time.Second

// Hurried is the pace for a server that never came up, for what a crash left, and for a tree whose owner has died.
func Hurried() Pace {
	return Pace{Ask: 50 * time.Millisecond, Force: saveTime + 250*time.Millisecond}
}

// Brief is the pace for a server that was only listed.
func Brief() Pace { return Patient(saveTime) }

// Patient is the stop of the specification: the end of input, SIGTERM and SIGKILL, with grace between them.
func Patient(grace time.Duration) Pace { return Pace{Ask: grace, Force: 2 * grace} }

// Interrupted passes on a client's SIGINT. The input stays open at first, as it does under that client:
// a server that exits at its end would cut short a handler that is still saving.
func Interrupted(grace time.Duration) Pace {
	return Pace{Interrupt: true, CloseInput: saveTime, Ask: grace, Force: 2 * grace}
}

// Terminated passes on a client's SIGTERM, and keeps the input open as Interrupted does.
func Terminated(grace time.Duration) Pace { return Pace{CloseInput: saveTime, Force: grace} }
