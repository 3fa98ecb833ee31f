package upstream

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/wire"
)

// fallbackPatience is how long a server that has refused Streamable HTTP may take to open a legacy stream.
const fallbackPatience = 5 * time.Second

// A remote is the transport to a server over Streamable HTTP, in either era, or over legacy SSE.
type remote struct {
	endpoint *endpoint
	options  Options
	tools    toolHeaders
	lastID   atomic.Int64

	life     context.Context
	end      context.CancelCauseFunc
	incoming chan arrival

	// renewal is held while an expired session is replaced.
	renewal sync.Mutex
	// renewed is set when that has happened, until StateLost reports it.
	renewed atomic.Bool
	// stateful is set once the session holds something that a later call may depend on.
	stateful atomic.Bool

	mu      sync.Mutex
	session httpSession
	// setup holds the requests that made the session what it is, for when it has to be made again.
	setup  sessionSetup
	events *eventStream // nil unless the server speaks legacy SSE
}

// An arrival is a message from the server, or a *wire.BadMessage.
type arrival struct {
	message wire.Message
	err     error
}

// dialRemote returns the transport to a remote server. ctx limits the dialling alone.
func dialRemote(ctx context.Context, spec launch.Spec, options Options) (transport, error) {
	endpoint, err := newEndpoint(ctx, spec, options.Name)
	if err != nil {
		return nil, err
	}
	r := &remote{endpoint: endpoint, options: options, incoming: make(chan arrival)}
	r.life, r.end = context.WithCancelCause(context.Background())
	if spec.Transport == launch.SSE {
		if err := r.openEvents(ctx); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func (r *remote) send(ctx context.Context, message wire.Message) error {
	r.mu.Lock()
	events := r.events
	r.mu.Unlock()
	if events != nil {
		if isCall(message) {
			// A call can be answered or cancelled just as its POST ends. Breaking that off then would have
			// net/http close a connection that it has already given to another call.
			ctx = r.life
		}
		return events.send(ctx, message)
	}
	var response wire.Message
	var err error
	switch {
	case message.Method == "initialize":
		response, err = r.initialize(ctx, message)
		if r.endpoint.spec.Transport == "" && suggestsLegacySSE(err) {
			if fellBack, err := r.fallBack(ctx, message); fellBack {
				return err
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
		r.deliver(arrival{message: response})
	}
	return err
}

// isModern looks at the message too, since a slow answer to server/discover can win after initialize was also sent.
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

// fallBack sends initialize over legacy SSE. It reports false when that is not what the server speaks either.
func (r *remote) fallBack(ctx context.Context, initialize wire.Message) (bool, error) {
	opening, cancel := context.WithTimeout(ctx, fallbackPatience)
	defer cancel()
	if err := r.openEvents(opening); err != nil {
		return hasStatus(err, http.StatusUnauthorized), err
	}
	return true, r.send(ctx, initialize)
}

func (r *remote) deliver(arrival arrival) {
	select {
	case r.incoming <- arrival:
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
