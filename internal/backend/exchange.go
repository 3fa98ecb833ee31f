package backend

import (
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/wire"
)

// A Call is a request for a server.
type Call struct {
	// Params must suit the server's era.
	Method, Params string
	// Tool is the one that a tools/call names, and otherwise nil.
	Tool *catalog.Tool
	// Retry is true if the call answers an input_required result.
	Retry bool
}

// An Exchange is a call that has been sent. It keeps the server running until it is closed.
type Exchange struct {
	Call
	Server *Server

	run      *run
	id       string
	answered func(wire.Message, error)
}

// A FollowUp says whether the client will come back to the very process that gave a result.
type FollowUp uint8

// The follow-ups: none, a retry with the input that was asked for, and requests about a task.
const (
	NoFollowUp FollowUp = iota
	RetryFollows
	TaskFollows
)

// Send sends a call to a server for which CheckReady has returned nil. Its only error is that of Withhold.
// answered is called without the lock, with the response or with why there is none.
func (s *Server) Send(call Call, answered func(wire.Message, error)) (*Exchange, error) {
	r := s.run
	x := &Exchange{Call: call, Server: s, run: r, answered: answered}
	r.noteExpiry()
	// Any other call runs, as it does when a client restarts a server, and its result carries a note.
	if s.lostChanges && call.Tool != nil && call.Tool.Destructive {
		return nil, x.Withhold()
	}
	r.changed = r.changed || !call.onlyReads()
	s.lastSent, r.served, r.unchanged = time.Now(), true, 0
	if call.Tool != nil {
		s.toolCalls++
	}
	x.count(1)
	x.Repeat(call.Params)
	return x, nil
}

func (x *Exchange) count(change int) {
	x.run.open += change
	if x.Tool != nil {
		x.run.openTools += change
	}
}

// Repeat sends the call again with other params, to the same process.
func (x *Exchange) Repeat(params string) {
	r := x.run
	x.id = r.session.Start(x.Method, params, func(response wire.Message, err error) {
		if err != nil && r.session.Err() != nil {
			r.reportLoss("stopped", err)
		} else if err != nil {
			r.pool.Do(func() { x.Server.noteError("gave no answer to "+x.Method, err.Error()) })
		}
		x.answered(response, err)
		r.pool.options.Throttle()
	})
}

// Record notes what a response says about the server.
func (x *Exchange) Record(response wire.Message, followUp FollowUp) {
	r := x.run
	x.Server.failures, x.Server.retryAt = 0, time.Time{}
	if response.Error != "" {
		return
	}
	if r.changed {
		r.session.NoteState()
	}
	if x.Method == "resources/subscribe" {
		r.subscriptions[wire.Unquote(wire.Get(x.Params, "uri"))] = &subscription{}
	}
	r.expect(followUp, x.Retry)
}

// Cancel withdraws the call if it has no response yet. params are those of the client's notification, or "".
func (x *Exchange) Cancel(params string) { x.run.session.Cancel(x.id, wire.WithoutModernMeta(params)) }

// Close must be called once, when the exchange is over.
func (x *Exchange) Close() {
	x.count(-1)
	x.run.lastUsed = time.Now()
	if x.Server.retired && !x.run.over() {
		x.Server.retire()
	}
}
