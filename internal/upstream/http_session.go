package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mcpbudget/internal/wire"
)

const (
	// listenPatience is how long the first call waits for the GET stream, on which a server may ask things during it.
	listenPatience = 250 * time.Millisecond
	// The pause before the GET stream is opened again doubles from the first of these to the second.
	minListenPause, maxListenPause = 500 * time.Millisecond, time.Minute
	// farewellPatience bounds the DELETE of a session, within the time that a client gives us to exit.
	farewellPatience = 250 * time.Millisecond
)

// An httpSession is what initialize agreed on. The zero value stands for the modern era, and id may be "" in either.
type httpSession struct {
	id, version string
	// generation tells apart sessions to which a server gave the same id.
	generation int
}

func (s httpSession) stamp(header http.Header) {
	if s.id != "" {
		header.Set(sessionHeader, s.id)
	}
	if s.version != "" {
		header.Set(versionHeader, s.version)
	}
}

type sessionSetup struct {
	initialize wire.Message
	// settings holds the log level and each subscription, by method and URI.
	settings map[[2]string]wire.Message
}

func (r *remote) currentSession() httpSession {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session
}

// ownRequest returns a request of the transport's own, whose id is unlike those of a Session.
func (r *remote) ownRequest(method, params string) wire.Message {
	return wire.Message{ID: strconv.FormatInt(ownIDs+r.lastID.Add(1), 10), Method: method, Params: params}
}

const ownIDs = 1 << 30

func (r *remote) post(ctx context.Context, session httpSession, message wire.Message) (wire.Message, error) {
	return (&exchange{remote: r, message: message, session: session}).run(ctx)
}

func (r *remote) initialize(ctx context.Context, message wire.Message) (wire.Message, error) {
	session, response, err := r.negotiate(ctx, message)
	if response.Result != "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.session, r.setup = session, sessionSetup{message, map[[2]string]wire.Message{}}
	}
	return response, err
}

func (r *remote) negotiate(ctx context.Context, initialize wire.Message) (httpSession, wire.Message, error) {
	exchange := &exchange{remote: r, message: initialize}
	response, err := exchange.run(ctx)
	version := cmp.Or(wire.Unquote(wire.Get(response.Result, "protocolVersion")), wire.LegacyVersion)
	return httpSession{id: exchange.assigned, version: version}, response, err
}

// begin ends the handshake, and opens the GET stream if anyone is there to hear it.
func (r *remote) begin(ctx context.Context, session httpSession) error {
	if _, err := r.post(ctx, session, wire.Message{Method: "notifications/initialized"}); err != nil || r.options.Receive == nil {
		return err
	}
	settled := make(chan struct{})
	go r.listen(session, sync.OnceFunc(func() { close(settled) }))
	select {
	case <-settled:
	case <-time.After(listenPatience):
	}
	return nil
}

// listen keeps a session's GET stream open, if the server offers one.
func (r *remote) listen(session httpSession, settled func()) {
	var offered atomic.Bool
	opened := func() {
		offered.Store(true)
		settled()
	}
	for pause := minListenPause; ; pause = min(2*pause, maxListenPause) {
		began := time.Now()
		_, err := (&exchange{remote: r, message: r.ownRequest("ping", ""), session: session, opened: opened}).run(r.life)
		settled()
		if offered.Load() && r.expired(r.life, session, err) {
			_, _ = r.renew(r.life, session) // If this fails, the next request tries again and says why.
			return
		}
		if failure, ok := errors.AsType[*httpError](err); ok && failure.status != 0 && !failure.passing() && !offered.Load() {
			return
		}
		if time.Since(began) > maxListenPause {
			pause = minListenPause
		}
		if sleep(r.life, pause) != nil || r.currentSession().generation > session.generation {
			return
		}
	}
}

// sendInSession sends a request again only when the server has turned it away unread, for want of a session.
func (r *remote) sendInSession(ctx context.Context, message wire.Message) (wire.Message, error) {
	session := r.currentSession()
	response, err := r.post(ctx, session, message)
	if isCall(message) && r.expired(ctx, session, err) {
		if session, err = r.renew(ctx, session); err != nil {
			return wire.Message{}, fmt.Errorf("the session expired, and a new one could not be started: %w", err)
		}
		if message.Method == "tools/call" && r.stateful.Load() {
			return wire.Message{}, ErrStateLost
		}
		response, err = r.post(ctx, session, message)
	}
	if response.Result != "" {
		r.remember(message)
	}
	return response, err
}

func (r *remote) expired(ctx context.Context, session httpSession, err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	if !ok || session.id == "" {
		return false
	}
	switch failure.code() {
	case wire.CodeNoMethod, wire.CodeInvalidParams, wire.CodeNoResource:
		return false
	}
	if failure.status == http.StatusBadRequest {
		// Many servers say 400 where the specification has 404. A ping tells that from a bad request.
		_, err = r.post(ctx, session, r.ownRequest("ping", ""))
		return hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusNotFound)
	}
	return failure.status == http.StatusNotFound
}

func (r *remote) remember(request wire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	uri := func() string { return wire.Unquote(wire.Get(request.Params, "uri")) }
	switch request.Method {
	case "logging/setLevel", "resources/subscribe":
		r.setup.settings[[2]string{request.Method, uri()}] = request
	case "resources/unsubscribe":
		delete(r.setup.settings, [2]string{"resources/subscribe", uri()})
	}
}

// renew replaces an expired session, once however many requests find it gone.
func (r *remote) renew(ctx context.Context, expired httpSession) (httpSession, error) {
	r.renewal.Lock()
	defer r.renewal.Unlock()
	r.mu.Lock()
	current, initialize, settings := r.session, r.setup.initialize, slices.Collect(maps.Values(r.setup.settings))
	r.mu.Unlock()
	if current != expired {
		return current, nil
	}
	session, response, err := r.negotiate(ctx, initialize)
	session.generation = expired.generation + 1
	if err == nil && response.Error != "" {
		err = errors.New(wire.Unquote(wire.Get(response.Error, "message")))
	}
	if err == nil {
		err = r.begin(ctx, session)
	}
	if err != nil {
		return httpSession{}, err
	}
	for _, setting := range settings {
		_, _ = r.post(ctx, session, setting) // The server may no longer have the resource.
	}
	r.mu.Lock()
	r.session = session
	r.mu.Unlock()
	r.renewed.Store(true)
	r.options.log("the session expired, so a new one was started")
	// A session is most often lost to a deployment, which may have changed the tools.
	r.deliver(arrival{message: wire.Message{Method: "notifications/tools/list_changed"}})
	return session, nil
}

// StateLost reports, once, that a remote server's session has expired and been replaced.
func (s *Session) StateLost() bool {
	remote, ok := s.transport.(*remote)
	return ok && remote.renewed.Swap(false)
}

// Stateless reports whether nothing is lost when the connection ends: the server is remote, and keeps no session for us.
func (s *Session) Stateless() bool {
	remote, ok := s.transport.(*remote)
	if !ok {
		return false
	}
	remote.mu.Lock()
	defer remote.mu.Unlock()
	return s.Modern || (remote.session.id == "" && remote.events == nil)
}

// NoteState says that a call has left something in the session. If a remote one expires after that, a tool's call
// fails with ErrStateLost and is not sent again.
func (s *Session) NoteState() {
	if remote, ok := s.transport.(*remote); ok {
		remote.stateful.Store(true)
	}
}

func (r *remote) endSession() {
	session := r.currentSession()
	if session.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, r.endpoint.url.String(), nil)
	if err != nil {
		return
	}
	session.stamp(request.Header)
	r.endpoint.credentials.reuse(request)
	if response, err := r.endpoint.transport.RoundTrip(request); err == nil {
		response.Body.Close()
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
