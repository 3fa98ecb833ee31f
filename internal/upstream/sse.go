package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/wire"
)

// An eventStream is a legacy HTTP+SSE connection: messages go out by POST, and all come back on one stream.
// The stream is the session, so its end is the end of the transport.
type eventStream struct {
	endpoint   *endpoint
	connection mcp.Connection
}

// messageKey is the key under which a request's context holds the wire.Message that it carries.
type messageKey struct{}

func (r *remote) openEvents(ctx context.Context) error {
	events := &eventStream{endpoint: r.endpoint}
	transport := mcp.SSEClientTransport{
		Endpoint: r.endpoint.url.String(), HTTPClient: &http.Client{Transport: events}, MaxEventSize: r.endpoint.limit,
	}
	var err error
	if events.connection, err = transport.Connect(ctx); ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return r.endpoint.reason(fmt.Errorf("the server does not speak MCP over SSE: %w", err))
	}
	r.mu.Lock()
	r.events = events
	r.mu.Unlock()
	go r.readEvents(events.connection)
	return nil
}

func (r *remote) readEvents(connection mcp.Connection) {
	defer connection.Close()
	for {
		incoming, err := connection.Read(r.life)
		if err == io.EOF || r.life.Err() != nil { //nolint:errorlint // A message that is cut short wraps io.EOF.
			r.end(errors.New("the server closed its event stream"))
			return
		}
		var message wire.Message
		if err == nil {
			message, err = fromSDK(incoming)
		}
		if err != nil {
			reason := r.endpoint.credentials.mask(err.Error())
			err = &wire.BadMessage{Code: wire.CodeParse, Reason: "the event is not a JSON-RPC message", ID: message.ID, Start: reason}
		}
		r.deliver(arrival{message, err})
	}
}

func (s *eventStream) send(ctx context.Context, message wire.Message) error {
	if message.Method == "server/discover" {
		return errors.New("SSE has no modern era") // A legacy server might leave the question unanswered.
	}
	outgoing, err := toSDK(message)
	if err != nil {
		return err
	}
	return s.endpoint.reason(s.connection.Write(context.WithValue(ctx, messageKey{}, message), outgoing))
}

// RoundTrip carries the go-sdk's requests.
func (s *eventStream) RoundTrip(request *http.Request) (*http.Response, error) {
	message, _ := request.Context().Value(messageKey{}).(wire.Message)
	message.ID = "" // No POST is answered in its response.
	return s.endpoint.do(request, message)
}
