package backend

import (
	"errors"
	"slices"
	"strings"

	"mcpbudget/internal/wire"
)

// A server's process, or its session with us, may hold what earlier calls left there, such as an open transaction.
// lostState records that this is gone until the model has been told, which must be before it acts on it.
type lostState struct {
	// reset is true if any call was served in what has been lost, and lostChanges if one was not read-only.
	reset, lostChanges bool
}

func (r *run) loseState() {
	if s := r.server; r.served && !r.session.Stateless() {
		s.reset, s.lostChanges = true, s.lostChanges || r.changed
	}
}

// noteExpiry looks whether a remote server's session has expired and been replaced.
func (r *run) noteExpiry() {
	if r.session.StateLost() {
		r.loseState()
	}
}

// Withhold returns the news of lost state for a call that was not run because of it. The loss then counts as told.
func (x *Exchange) Withhold() error {
	x.run.noteExpiry()
	x.Server.lostState = lostState{}
	//nolint:revive // The model reads these sentences.
	return errors.New(wire.NotRun + "the " + x.Server.Name + " server was restarted, so its state from earlier calls was reset, " +
		"such as an open transaction, page or session. Set up again whatever this call depends on, if anything, and repeat it.")
}

// TellReset calls add with a note for the result, if it is the first since a restart.
// add reports whether the model is sure to see the note. If not, the next destructive call is still withheld.
func (x *Exchange) TellReset(add func(note string) (visible bool)) {
	x.run.noteExpiry()
	s := x.Server
	if !s.reset {
		return
	}
	visible := add("Note: the " + s.Name + " server was restarted before this call, so its state from earlier calls was reset.")
	s.reset, s.lostChanges = false, s.lostChanges && !visible
}

// onlyReads reports whether a call is known to leave nothing in the server that a restart would not restore.
func (c Call) onlyReads() bool {
	if c.Tool != nil {
		return c.Tool.ReadOnly
	}
	return strings.HasSuffix(c.Method, "/list") || slices.Contains([]string{
		"prompts/get", "resources/read", "resources/subscribe", "completion/complete", "tasks/get", "tasks/result",
	}, c.Method)
}
