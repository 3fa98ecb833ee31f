package upstream

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/wire"
)

// fallbackTimeout is how long a server that has refused Streamable HTTP may take to open a legacy stream.
const fallbackTimeout = 5 * time.Second

// A remote is the transport to a server over Streamable HTTP, in either era, or over legacy SSE.
type remote struct {
	endpoint *endpoint
	options  Options
	tools    toolHeaders
	lastID   atomic.Int64

	life     context.Context
	end      context.CancelCauseFunc
	incoming chan arrival

	// sseAddress takes our messages if the server speaks legacy SSE, and is otherwise nil.
	sseAddress atomic.Pointer[url.URL]

	// renewal is held while an expired session is replaced.
	renewal sync.Mutex
	// renewed is set when that has happened, until StateLost reports it.
	renewed atomic.Bool
	// stateful is set once the session holds something that a later call may depend on.
	stateful atomic.Bool

	mu      sync.Mutex
	session httpSession
	setup   sessionSetup
}

// An arrival is a message from the server, or a *wire.BadMessage.
type arrival struct {
	message wire.Message
	err     error
}

// dialRemote returns the transport to a remote server. ctx limits the dialling alone.
func dialRemote(ctx context.Context, spec launch.Spec, options Options) (transport, error) {
	endpoint, err := newEndpoint(ctx, spec, options)
	if err != nil {
		return nil, err
	}
	r := &remote{endpoint: endpoint, options: options, incoming: make(chan arrival)}
	r.life, r.end = context.WithCancelCause(context.Background())
	if spec.Transport == launch.SSE {
		if err := r.openSSE(ctx); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func (r *remote) send(ctx context.Context, message wire.Message) error {
	if address := r.sseAddress.Load(); address != nil {
		return r.sendOverSSE(ctx, address, message)
	}
	var response wire.Message
	var err error
	switch {
	case message.Method == "initialize":
		response, err = r.initialize(ctx, message)
		if r.endpoint.spec.Transport == "" && suggestsLegacySSE(err) {
			opening, cancel := context.WithTimeout(ctx, fallbackTimeout)
			defer cancel()
			sseErr := r.openSSE(opening)
			if sseErr == nil {
				return r.send(ctx, message)
			}
			if hasStatus(sseErr, http.StatusUnauthorized) {
				return sseErr
			}
		}
	case message.Method == "notifications/initialized":
		return r.begin(ctx, r.currentSession())
	case r.isModern(message):
		response, err = r.sendModern(ctx, message)
	default:
		response, err = r.sendInSession(ctx, message)
	}
	if failure, ok := errors.AsType[*httpError](err); ok && failure.rpcError != "" && isCall(message) {
		response, err = wire.Message{ID: message.ID, Error: failure.rpcError}, nil
	}
	if err == nil && isCall(message) {
		r.deliver(response, nil)
	}
	return err
}

// isModern reports whether a message belongs to the modern era. The session alone does not tell,
// since a slow answer to server/discover can win after initialize was also sent.
func (r *remote) isModern(message wire.Message) bool {
	return r.currentSession().version == "" || wire.Get(message.Params, "_meta", wire.MetaVersion) != ""
}

func suggestsLegacySSE(err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	if !ok || failure.code() == wire.CodeUnsupportedVersion || failure.code() == codeHeaderMismatch {
		return false
	}
	return failure.status == http.StatusBadRequest || failure.status == http.StatusNotFound ||
		failure.status == http.StatusMethodNotAllowed
}

// deliver hands receive a message, or a *wire.BadMessage.
func (r *remote) deliver(message wire.Message, err error) {
	select {
	case r.incoming <- arrival{message, err}:
	case <-r.life.Done():
	}
}

func (r *remote) receive() (wire.Message, error) {
	select {
	case arrival := <-r.incoming:
		return arrival.message, arrival.err
	case <-r.life.Done():
		return wire.Message{}, context.Cause(r.life)
	}
}

func (r *remote) close() {
	r.end(errClosed)
	r.endSession()
	r.endpoint.transport.CloseIdleConnections()
}

func isCall(message wire.Message) bool { return message.Method != "" && message.ID != "" }
