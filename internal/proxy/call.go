package proxy

import (
	"slices"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/era"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/wire"
)

// A callState says what a call is doing.
type callState uint8

const (
	// routing lasts only while the lock is held. Any of the other states may follow.
	routing callState = iota
	// waiting is in the queue, until the obstacle is gone. Then the call is routed again.
	waiting
	// searching is in the search index or in a kept result, without the lock.
	searching
	// sent is with a server.
	sent
	// gatheringInput is between a modern server's input_required result and a legacy client's answers. Then it is sent again.
	gatheringInput
	// held has its answer, and waits for a modern client that has gone for input to come back.
	held
	// finished has been answered or cancelled.
	finished
)

// A call is one request of the client's, from its arrival to its answer.
type call struct {
	era.Request
	state callState
	// id is that of the request which gets the answer. It is "" while the client has gone for input; see bridge.suspend.
	id      string
	arrival int
	// given is the answer that the client has had from the fast start, or "".
	given string

	// obstacle is set while it is waiting, and exchange from when it is sent until it has its answer.
	obstacle *backend.Obstacle
	exchange *backend.Exchange
	// tool is set for a tools/call whose name has been resolved.
	tool  *invoke.Call
	limit resultLimit
	// relisted is true once its unknown name has caused a new listing.
	relisted bool
	input    inputRounds
}

func (c *call) attached() bool { return c.id != "" }

func (c *call) waitsFor(s *backend.Server) bool { return c.state == waiting && c.obstacle.Server == s }

func (c *call) isWith(s *backend.Server) bool { return c.exchange != nil && c.exchange.Server == s }

// callsWhere returns some of the unfinished calls, in the order of their arrival.
func (p *proxy) callsWhere(wanted func(*call) bool) []*call {
	var found []*call
	for c := range p.calls {
		if wanted(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *call) int { return a.arrival - b.arrival })
	return found
}

// These functions end a call. They return no obstacle, so that a handler can return their result.

// succeed answers with a result in the legacy form.
func (p *proxy) succeed(c *call, result string) *backend.Obstacle {
	return p.reply(c, wire.Message{Result: c.FromLegacyResult(result)})
}

// fail answers that the work could not be done. For a tool that is a result, which the model gets to read.
func (p *proxy) fail(c *call, text string) *backend.Obstacle {
	if c.Method == "tools/call" {
		return p.succeed(c, wire.ToolError(text))
	}
	return p.refuse(c, wire.CodeInternal, text)
}

// failWithWaiting fails c, and the calls of tools that wait for the server: the model made them knowing no more.
func (p *proxy) failWithWaiting(c *call, s *backend.Server, text string) *backend.Obstacle {
	p.fail(c, text)
	for _, other := range p.callsWhere(func(other *call) bool { return other.waitsFor(s) && other.Method == "tools/call" }) {
		p.fail(other, text)
	}
	return nil
}

func (p *proxy) refuse(c *call, code int, text string) *backend.Obstacle {
	return p.reply(c, wire.Failure("", code, text))
}

// reply answers a call, unless it has an answer already.
func (p *proxy) reply(c *call, response wire.Message) *backend.Obstacle {
	switch {
	case c.state == held || c.state == finished:
	case c.given != "":
		response.ID = c.id
		p.compareWithGiven(c, response)
		p.finish(c)
	case c.attached():
		response.ID = c.id
		p.out.Send(response)
		p.finish(c)
	default:
		p.release(c)
		c.state, c.input.held = held, response
	}
	return nil
}

// cancel ends a call without an answer. params are those of the client's notification, or "".
func (p *proxy) cancel(c *call, params string) {
	if c.state == sent {
		c.exchange.Cancel(params)
	}
	p.finish(c)
}

func (p *proxy) finish(c *call) {
	c.state = finished
	delete(p.calls, c)
	p.release(c)
	if l, ok := p.listeners[c.id]; ok && !l.open {
		p.endListener(c.id)
	}
}

// release lets go of the server that a call was sent to.
func (p *proxy) release(c *call) {
	p.bridge.withdraw(c.input.asked...)
	if c.exchange != nil {
		c.exchange.Close()
	}
	c.exchange, c.input.asked = nil, nil
}
