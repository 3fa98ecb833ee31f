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
	"time"

	"mcpbudget/internal/wire"
)

const (
	// listenTimeout is how long the first call waits for the GET stream, on which a server may ask things during it.
	listenTimeout = 250 * time.Millisecond
	// The pause before the GET stream is opened again doubles from the first of these to the second.
	minListenPause, maxListenPause = 500 * time.Millisecond, time.Minute
	// deleteTimeout bounds the DELETE of a session, within the time that a client gives us to exit.
	deleteTimeout = 250 * time.Millisecond
)

// An httpSession is what initialize agreed on. The zero value stands for the modern era, and id may be "" in either.
type httpSession struct {
	id, version string
	// generation tells apart sessions to which a server gave the same id.
	generation int
}

// header returns the headers that place a request in the session.
func (s httpSession) header() http.Header {
	header := http.Header{}
	if s.id != "" {
		header.Set(sessionHeader, s.id)
	}
	if s.version != "" {
		header.Set(versionHeader, s.version)
	}
	return header
}

// A sessionSetup holds the requests that made a session what it is.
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

func (r *remote) initialize(ctx context.Context, message wire.Message) (wire.Message, error) {
	session, response, err := r.negotiate(ctx, message)
	if response.Result != "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.session, r.setup = session, sessionSetup{message, map[[2]string]wire.Message{}}
	}
	return response, err
}

// negotiate sends initialize, and returns the session that the response describes.
func (r *remote) negotiate(ctx context.Context, initialize wire.Message) (httpSession, wire.Message, error) {
	header := http.Header{}
	response, err := r.post(ctx, header, initialize)
	version := cmp.Or(wire.Unquote(wire.Get(response.Result, "protocolVersion")), wire.LegacyVersion)
	return httpSession{id: header.Get(sessionHeader), version: version}, response, err
}

// begin ends the handshake, and opens the GET stream if the caller takes messages.
func (r *remote) begin(ctx context.Context, session httpSession) error {
	_, err := r.post(ctx, session.header(), wire.Message{Method: "notifications/initialized"})
	if err != nil || r.options.Receive == nil {
		return err
	}
	tried := make(chan struct{})
	go r.listen(session, sync.OnceFunc(func() { close(tried) }))
	select {
	case <-tried:
	case <-time.After(listenTimeout):
	}
	return nil
}

// listen keeps a session's GET stream open, if the server offers one. It calls tried after each attempt to open it.
func (r *remote) listen(session httpSession, tried func()) {
	offered := false
	for pause := minListenPause; ; pause = min(2*pause, maxListenPause) {
		began := time.Now()
		body, err := r.endpoint.openStream(r.life, session.header())
		tried()
		switch {
		case err == nil:
			offered = true
			_, _ = r.follow(r.life, session.header(), body, r.deliverAll) // However it ends, it is opened again.
		case !offered && isRefusedForGood(err):
			return
		case offered && r.expired(r.life, session, err):
			_, _ = r.renew(r.life, session) // If this fails, the next request tries again and says why.
			return
		}
		if time.Since(began) > maxListenPause {
			pause = minListenPause
		}
		if err := sleep(r.life, pause); err != nil || r.currentSession().generation > session.generation {
			return
		}
	}
}

// sendInSession sends a request again only when the server has turned it away unread, for want of a session.
func (r *remote) sendInSession(ctx context.Context, message wire.Message) (wire.Message, error) {
	session := r.currentSession()
	response, err := r.post(ctx, session.header(), message)
	if isCall(message) && r.expired(ctx, session, err) {
		session, err = r.renew(ctx, session)
		if err != nil {
			return wire.Message{}, fmt.Errorf("the session expired, and a new one could not be started: %w", err)
		}
		if message.Method == "tools/call" && r.stateful.Load() {
			return wire.Message{}, ErrStateLost
		}
		response, err = r.post(ctx, session.header(), message)
	}
	if response.Result != "" {
		r.remember(message)
	}
	return response, err
}

// expired reports whether a request failed with err because the server no longer has the session.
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
		_, err = r.post(ctx, session.header(), r.ownRequest("ping", ""))
		return hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusNotFound)
	}
	return failure.status == http.StatusNotFound
}

// remember keeps a request that has set something in the session, to make it again in a new one.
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
		_, _ = r.post(ctx, session.header(), setting) // The server may no longer have the resource.
	}
	r.mu.Lock()
	r.session = session
	r.mu.Unlock()
	r.renewed.Store(true)
	r.options.log("the session expired, so a new one was started")
	// A session is most often lost to a deployment, which may have changed the tools.
	r.deliver(wire.Message{Method: "notifications/tools/list_changed"}, nil)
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
	return s.Modern || (remote.currentSession().id == "" && remote.sseAddress.Load() == nil)
}

// NoteState says that a call has left something in the session. If a remote one expires after that, a tool's call
// fails with ErrStateLost and is not sent again.
func (s *Session) NoteState() {
	if remote, ok := s.transport.(*remote); ok {
		remote.stateful.Store(true)
	}
}

// endSession tells the server that it may forget the session.
func (r *remote) endSession() {
	session := r.currentSession()
	if session.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), deleteTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, r.endpoint.url.String(), nil)
	if err != nil {
		return
	}
	request.Header = session.header()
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
