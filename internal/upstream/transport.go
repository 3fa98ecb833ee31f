// Package upstream is one connection to one server, over stdio or HTTP, in either protocol era.
//
// The legacy era is the revisions up to 2025-11-25, which begin with initialize. The modern era begins with
// 2026-07-28, in which there is no session and each request says who sends it.
package upstream

import (
	"context"
	"errors"

	"mcpbudget/internal/wire"
)

// ErrNeedsAuth is wrapped by the error of a server that wants a sign-in.
var ErrNeedsAuth = errors.New("the server needs a sign-in")

// ErrStateLost is wrapped by the error of a tool's call that was not run, because the session that it counted on had expired.
var ErrStateLost = errors.New("the session expired")

// A transport carries messages to and from one server. It knows nothing of handshakes or calls.
type transport interface {
	// send may be called concurrently. Over HTTP it can block until the server answers, and an error
	// fails that message alone; ending ctx abandons the request, unless it is a call over legacy SSE.
	send(ctx context.Context, message wire.Message) error
	// receive is called from one goroutine. Its error ends the connection.
	receive() (wire.Message, error)
	close()
}
