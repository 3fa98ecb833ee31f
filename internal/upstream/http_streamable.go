package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"mcpbudget/internal/wire"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"

	// drainTimeout is how long a stream may take to end by itself after its answer, so that its connection can be used again.
	drainTimeout = time.Second
	// A stream that breaks off is resumed up to maxResumptions times without bringing a new event.
	// Unless the server names a pause, each try waits resumePause longer than the last.
	maxResumptions = 5
	resumePause    = time.Second
)

// post sends one message over Streamable HTTP, with these headers. For a call it returns the response,
// and delivers the messages that come before that. If the server names a session, it is added to header.
func (r *remote) post(ctx context.Context, header http.Header, message wire.Message) (wire.Message, error) {
	// The caller ends ctx as soon as it has the response, which must not close the connection.
	exchange, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	response, err := r.exchange(exchange, header, message)
	if err == nil {
		time.AfterFunc(drainTimeout, abandon)
		return response, nil
	}
	abandon()
	return wire.Message{}, cmp.Or(context.Cause(ctx), err)
}

func (r *remote) exchange(ctx context.Context, header http.Header, message wire.Message) (wire.Message, error) {
	reply, err := r.endpoint.post(ctx, r.endpoint.url, header, message)
	if err != nil {
		return wire.Message{}, err
	}
	if !isCall(message) {
		reply.Body.Close()
		return wire.Message{}, nil
	}
	if id := reply.Header.Get(sessionHeader); id != "" && message.Method == "initialize" {
		header.Set(sessionHeader, id)
	}
	var response wire.Message
	switch kind := mediaType(reply); {
	case kind == eventStreamType && isHandshake(message.Method) && startsWith(reply, "event: endpoint"):
		// A legacy server that is mounted for every method opens its stream at a POST too.
		reply.Body.Close()
		return wire.Message{}, &httpError{status: http.StatusMethodNotAllowed, text: "the server speaks legacy SSE: check the type"}
	case kind == eventStreamType:
		response, err = r.follow(ctx, header, reply.Body, r.awaitResponse)
	case kind == jsonType && startsWith(reply, "<"):
		return wire.Message{}, notMCP(reply, htmlType)
	case kind == jsonType:
		response, err = readResponse(reply.Body, r.endpoint.limit)
	default:
		return wire.Message{}, notMCP(reply, kind)
	}
	if err != nil {
		// The server has taken the call. So the error keeps no status, which might have it sent again.
		return wire.Message{}, &httpError{text: r.endpoint.quote("no usable answer came: " + err.Error())}
	}
	response.ID = message.ID // A POST carries one call, so this answers it, whatever became of the id.
	return response, nil
}

// readResponse reads a body that is one response, and closes it.
func readResponse(body io.ReadCloser, limit int) (wire.Message, error) {
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if err != nil {
		return wire.Message{}, fmt.Errorf("failed to read body: %w", err)
	}
	if len(text) > limit {
		return wire.Message{}, fmt.Errorf("the message is over the limit of %d MB", limit>>20)
	}
	response, err := parseMessage(string(text))
	if err != nil {
		return wire.Message{}, fmt.Errorf("failed to decode response: %w", err)
	}
	if response.Method != "" {
		return wire.Message{}, errors.New("the server sent a request in place of the response")
	}
	return response, nil
}

// awaitResponse delivers the messages on a call's stream until the response comes.
func (r *remote) awaitResponse(events *eventReader) (wire.Message, error) {
	for {
		message, err := events.message()
		if err != nil || message.Method == "" {
			return message, err
		}
		r.deliver(message, nil)
	}
}

// deliverAll delivers the messages on a stream that belongs to no call, and returns why it ended.
func (r *remote) deliverAll(events *eventReader) (wire.Message, error) {
	for {
		message, err := events.message()
		if err != nil && !isBadMessage(err) {
			return wire.Message{}, err
		}
		r.deliver(message, err)
	}
}

// follow has read consume a stream, and closes it. If the stream breaks off after an event with an id,
// follow asks the server for the rest, and has read go on with that.
func (r *remote) follow(ctx context.Context, header http.Header, body io.ReadCloser, read func(*eventReader) (wire.Message, error)) (wire.Message, error) {
	var from resumption
	for {
		events := newEventReader(body, r.endpoint.limit)
		response, err := read(events)
		if err == nil {
			go drain(body)
			return response, nil
		}
		body.Close()
		switch {
		case isBadMessage(err), errors.Is(err, errEventTooLarge):
			return wire.Message{}, fmt.Errorf("failed to decode event: %w", err)
		case events.lastID == "":
			return wire.Message{}, errors.New("request terminated without response")
		case events.lastID != from.lastID:
			from.lastID, from.tries = events.lastID, 0
		}
		from.pause = cmp.Or(events.retry, from.pause)
		body, err = r.resume(ctx, header, &from)
		if err != nil {
			return wire.Message{}, fmt.Errorf("the stream broke off, and could not be resumed: %w", err)
		}
	}
}

// A resumption is the place in a stream to go on from.
type resumption struct {
	lastID string
	// pause is what the server has asked for, or 0. tries counts those that were made from this place.
	pause time.Duration
	tries int
}

func (r *remote) resume(ctx context.Context, header http.Header, from *resumption) (io.ReadCloser, error) {
	header = header.Clone()
	header.Set("Last-Event-ID", from.lastID)
	failure := errors.New("the server sends nothing new")
	for from.tries < maxResumptions && !isRefusedForGood(failure) {
		from.tries++
		if err := sleep(ctx, cmp.Or(from.pause, time.Duration(from.tries)*resumePause)); err != nil {
			return nil, err
		}
		body, err := r.endpoint.openStream(ctx, header)
		if err == nil {
			return body, nil
		}
		failure = err
	}
	return nil, failure
}

// drain reads a body to its end, or until its request's context ends, and closes it.
func drain(body io.ReadCloser) {
	_, _ = io.Copy(io.Discard, body)
	body.Close()
}

func isBadMessage(err error) bool {
	_, bad := errors.AsType[*wire.BadMessage](err)
	return bad
}
