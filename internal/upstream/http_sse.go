package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"mcpbudget/internal/wire"
)

// In the legacy HTTP+SSE transport, all the server's messages come on one stream, whose first event names the address
// to which ours are posted. The stream is the session, so its end is the end of the connection.

// openSSE opens that stream. ctx limits the opening alone.
func (r *remote) openSSE(ctx context.Context) error {
	stream, abandon := context.WithCancel(r.life)
	stop := context.AfterFunc(ctx, abandon)
	events, address, err := r.readAddress(stream)
	inTime := stop()
	if !inTime {
		return context.Cause(ctx)
	}
	if err != nil {
		abandon()
		return err
	}
	r.sseAddress.Store(address)
	go func() {
		defer abandon()
		_, _ = r.deliverAll(events)
		r.end(errors.New("the server closed its event stream"))
	}()
	return nil
}

// readAddress opens the stream and reads its first event. The stream is closed when ctx ends.
func (r *remote) readAddress(ctx context.Context) (*eventReader, *url.URL, error) {
	body, err := r.endpoint.openStream(ctx, http.Header{})
	if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(ctx, func() { body.Close() })
	events := newEventReader(body, r.endpoint.limit)
	name, data, err := events.next()
	if err != nil || name != "endpoint" {
		return nil, nil, notSSE(r.endpoint.quote(fmt.Sprintf("first event is %q, want \"endpoint\"", name)))
	}
	address, err := r.endpoint.url.Parse(data)
	if err != nil {
		return nil, nil, notSSE("its address is no URL")
	}
	return events, address, nil
}

func notSSE(reason string) error {
	return &httpError{text: "the server does not speak MCP over SSE: missing endpoint: " + reason}
}

func (r *remote) sendOverSSE(ctx context.Context, address *url.URL, message wire.Message) error {
	if message.Method == "server/discover" {
		return errors.New("SSE has no modern era") // A legacy server might leave the question unanswered.
	}
	if isCall(message) {
		// A call can be answered or cancelled just as its POST ends. Breaking the POST off at that moment
		// would have net/http close a connection that it has already given to another call.
		ctx = r.life
	}
	reply, err := r.endpoint.post(ctx, address, http.Header{}, message)
	if err == nil {
		reply.Body.Close()
	}
	return err
}
