package upstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/wire"
)

var errClosed = errors.New("the server was stopped")

// A Session is a connection whose handshake is over. Its methods may be called concurrently,
// and only Call and Close wait for the server. Its errors hold no secret.
type Session struct {
	// Modern is true when the server is spoken to in the modern era.
	Modern bool
	// ServerInfo and Capabilities are the JSON objects of the handshake, or "".
	ServerInfo, Capabilities string
	Instructions             string

	options   Options
	transport transport
	// local is the transport again for a server that is our child, and otherwise nil.
	local  *stdio
	masker secret.Masker
	// life ends, with the reason as its cause, when the connection does.
	life context.Context
	end  context.CancelCauseFunc
	done chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[string]request
}

type request struct {
	answered func(wire.Message, error)
	// abandon ends the HTTP exchange. It is nil over stdio.
	abandon context.CancelFunc
}

// Start sends a request, whose params must suit the session's era, and returns its id.
// Unless it is cancelled, answered is called once, on another goroutine, with the response or with why there is none.
func (s *Session) Start(method, params string, answered func(wire.Message, error)) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	message := wire.Message{ID: strconv.FormatInt(s.lastID, 10), Method: method, Params: params}
	switch {
	case s.pending == nil:
		go answered(wire.Message{}, s.Err())
	case s.local != nil:
		s.pending[message.ID] = request{answered: answered}
		s.local.out.Send(message)
	default:
		ctx, abandon := context.WithCancel(s.life)
		s.pending[message.ID] = request{answered, abandon}
		go func() {
			if err := s.transport.send(ctx, message); err != nil {
				s.finish(message.ID, wire.Message{}, s.masked(err))
			}
		}()
	}
	return message.ID
}

// Cancel withdraws a request. params are those of the client's own notifications/cancelled, or "".
func (s *Session) Cancel(id, params string) {
	request, ok := s.take(id)
	if !ok {
		return
	}
	// Over modern HTTP, closing the response is the cancellation.
	if s.local != nil || !s.Modern {
		s.Send(wire.Message{Method: "notifications/cancelled", Params: wire.Set(params, "requestId", id)})
	}
	if request.abandon != nil {
		request.abandon()
	}
}

// Send sends a notification, or the response to a request of the server's.
func (s *Session) Send(message wire.Message) {
	if s.local != nil {
		s.local.out.Send(message)
		return
	}
	go func() {
		if err := s.transport.send(s.life, message); err != nil && s.life.Err() == nil {
			s.options.log("could not send a message: " + s.masked(err).Error())
		}
	}()
}

// Call makes a request of our own, in the session's era, and waits for its result.
// An error response is returned as a *Refusal.
func (s *Session) Call(ctx context.Context, method, params string) (string, error) {
	if s.Modern {
		params = s.options.Client.Stamp(params)
	}
	id, outcomes := s.ask(method, params)
	select {
	case outcome := <-outcomes:
		return outcome.result, outcome.err
	case <-ctx.Done():
		s.Cancel(id, "")
		return "", s.explain(context.Cause(ctx))
	}
}

type outcome struct {
	result string
	err    error
}

func (s *Session) ask(method, params string) (id string, outcomes <-chan outcome) {
	one := make(chan outcome, 1)
	return s.Start(method, params, func(response wire.Message, err error) {
		if response.Error != "" {
			text := s.mask(wire.Unquote(wire.Get(response.Error, "message")))
			err = &Refusal{Method: method, Code: response.Code(), Text: plain.ShortLine(text, 300)}
		}
		one <- outcome{response.Result, err}
	}), one
}

// A Refusal is a server's error response.
type Refusal struct {
	Method string
	Code   int
	Text   string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s failed with error %d: %s", r.Method, r.Code, r.Text)
}

// Client returns the party that the session was opened for.
func (s *Session) Client() Client { return s.options.Client }

// Tree returns the server's processes, or nil for a remote server.
func (s *Session) Tree() *proctree.Tree {
	if s.local == nil {
		return nil
	}
	return s.local.tree
}

// Ended is closed when the connection has ended. The requests in flight fail after that.
func (s *Session) Ended() <-chan struct{} { return s.life.Done() }

// Err says why the connection ended, and is nil until it has.
func (s *Session) Err() error { return context.Cause(s.life) }

// Close ends the connection and the server's process tree, and returns when they have ended.
// A hurried stop suits a server that was only listed; any other gives it two seconds at each step.
func (s *Session) Close(hurried bool) {
	if hurried {
		s.BeginStop(proctree.Brief())
	} else {
		s.BeginStop(proctree.Patient(proctree.UsualGrace))
	}
	s.Wait()
}

// BeginStop ends the connection, and begins to end the server's process tree; see proctree.Tree.BeginStop.
func (s *Session) BeginStop(pace proctree.Pace) {
	s.end(errClosed)
	if s.local != nil {
		s.local.tree.BeginStop(pace)
	}
}

// Wait follows BeginStop, and returns when the connection and the processes have ended.
func (s *Session) Wait() {
	if s.local != nil {
		s.local.tree.Wait()
	}
	<-s.done
}

// Forced reports whether some of the server's processes had to be killed. It is valid after Close or Wait.
func (s *Session) Forced() bool { return s.local != nil && s.local.tree.Forced() }

// read hands out the server's messages until the connection ends.
func (s *Session) read() {
	for {
		message, err := s.transport.receive()
		if bad, ok := errors.AsType[*wire.BadMessage](err); ok {
			s.reject(bad)
		} else if err != nil {
			s.end(s.masked(err))
			return
		} else {
			s.deliver(message)
		}
	}
}

// cleanUp waits for the end of the connection, and then fails what was in flight.
func (s *Session) cleanUp() {
	<-s.life.Done()
	s.mu.Lock()
	pending := s.pending
	s.pending = nil
	s.mu.Unlock()
	for _, request := range pending {
		request.answered(wire.Message{}, s.Err())
	}
	s.transport.close()
	close(s.done)
}

func (s *Session) deliver(message wire.Message) {
	switch {
	case message.Method == "":
		s.finish(wire.OwnID(message.ID), message, nil)
	case message.Method == "ping" && message.ID != "":
		s.Send(wire.Message{ID: message.ID, Result: "{}"})
	case s.options.Receive != nil:
		s.options.Receive(s, message)
	case message.ID != "":
		s.AnswerAlone(message)
	}
}

// AnswerAlone answers a server's request when there is no client to ask: there are no roots, and all else is refused.
func (s *Session) AnswerAlone(request wire.Message) {
	if request.Method == "roots/list" {
		s.Send(wire.Message{ID: request.ID, Result: `{"roots":[]}`})
	} else {
		s.Send(wire.Failure(request.ID, wire.CodeNoMethod, "Method not found"))
	}
}

// reject skips what is not a message. If it was meant as the answer to a call, that call fails.
func (s *Session) reject(bad *wire.BadMessage) {
	s.options.log("skipped output, as " + bad.Reason + ": " + plain.ShortLine(s.mask(bad.Start), 200))
	switch {
	case bad.ID == "" || bad.Foreign:
	case bad.Request:
		s.Send(wire.Failure(bad.ID, bad.Code, bad.Reason))
	default:
		s.finish(wire.OwnID(bad.ID), wire.Message{}, errors.New("the server's answer was dropped: "+bad.Reason))
	}
}

func (s *Session) finish(id string, response wire.Message, err error) {
	if request, ok := s.take(id); ok {
		request.answered(response, err)
		if request.abandon != nil {
			request.abandon()
		}
	}
}

func (s *Session) take(id string) (request, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, ok := s.pending[id]
	delete(s.pending, id)
	return request, ok
}

// explain adds to err, which ended a wait for an answer, what a local server last wrote to stderr.
func (s *Session) explain(err error) error {
	if s.local == nil {
		return err
	}
	return s.local.stderr.explainSilence(err)
}

func (s *Session) mask(text string) string {
	if remote, ok := s.transport.(*remote); ok {
		return remote.endpoint.credentials.mask(text) // It also knows the tokens that are not in the entry.
	}
	return s.masker.Text(text)
}

func (s *Session) masked(err error) error { return maskedError{plain.Text(s.mask(err.Error())), err} }

// A maskedError shows its text in place of its cause's.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
