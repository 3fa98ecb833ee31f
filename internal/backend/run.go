package backend

import (
	"sync"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/serverlog"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// prepareTimeout bounds each step that prepares a running server for calls.
const prepareTimeout = 2 * time.Second

// A run is one life of a server's process, or one connection to a remote server.
type run struct {
	pool   *Pool
	server *Server
	// session is nil until the handshake is over.
	session *upstream.Session
	// stop is closed to end the run. lost reports an end that we did not ask for.
	stop chan struct{}
	lost sync.Once
	// blocks counts the preparations that calls must wait for. warm is true from the first moment that there are none.
	blocks int
	warm   bool
	// open counts the open exchanges, and openTools those that call a tool. served is true once there has been one.
	open, openTools int
	served          bool
	// requests holds the server's requests that have no answer yet.
	requests []*Request
	// logLevel is the one that a legacy server was last given, and subscriptions holds its subscriptions by URI.
	logLevel      string
	subscriptions map[string]*subscription

	activity
	listing
}

func (r *run) over() bool { return r.server.run != r }

func (s *Server) ready() bool {
	return s.connected() && s.run.blocks == 0 && s.run.session.Err() == nil
}

func (s *Server) start(spec launch.Spec) {
	p := s.pool
	if p.options.BeforeStart != nil {
		p.options.BeforeStart()
	}
	r := &run{pool: p, server: s, stop: make(chan struct{}), subscriptions: map[string]*subscription{}}
	s.run = r
	options := s.connectOptions()
	options.Client = p.client
	options.Legacy = s.catalog != nil && s.catalog.Era == catalog.LegacyOnly
	forward := options.Stderr
	options.Stderr = func(line string) {
		r.lastLogged.Store(new(time.Now()))
		forward(line)
	}
	options.Receive = func(session *upstream.Session, message wire.Message) {
		p.Do(func() { r.receive(session, message) })
		p.options.Throttle()
	}
	timeout := s.startupTimeout()
	s.noteStart("")
	s.nextProcess(func() {
		ctx, cancel := upstream.Within(p.life, timeout)
		began := time.Now()
		session, err := upstream.Connect(ctx, spec, options)
		cancel()
		if err != nil {
			r.reportLoss("could not start", err)
			return
		}
		s.keep(serverlog.Event, "started after "+time.Since(began).Round(time.Millisecond).String())
		r.attend(session)
	})
}

// attend sees a session through to the end of its processes. It runs without the lock.
func (r *run) attend(session *upstream.Session) {
	defer r.server.stopSession(session)
	resident := processesOf(session)
	r.pool.options.AfterStart()
	r.pool.Do(func() {
		r.resident = resident
		r.server.trackSession(session)
		r.prepare(session)
	})
	select {
	case <-r.pool.life.Done():
	case <-r.stop:
	case <-session.Ended():
		if r.pool.life.Err() == nil {
			r.reportLoss("stopped", session.Err())
		}
	}
}

// prepare gives a new session the log level and the subscriptions, and lists it before any call goes to it.
func (r *run) prepare(session *upstream.Session) {
	if r.over() {
		return
	}
	r.session, r.lastUsed = session, time.Now()
	r.listFirst()
	r.applyLogLevel(false)
	r.syncSubscriptions()
	r.watchIdle(r.server.idleTimeout())
}

// blockCalls keeps calls from the run until unblock is called under the lock, or prepareTimeout has passed.
func (r *run) blockCalls() (unblock func()) {
	r.blocks++
	var timer *time.Timer
	unblock = func() {
		if timer == nil {
			return
		}
		timer.Stop()
		timer = nil
		r.blocks--
		r.warm = r.warm || (r.blocks == 0 && r.session != nil)
	}
	timer = r.pool.After(prepareTimeout, unblock)
	return unblock
}

// end forgets the run and has its process stopped.
func (r *run) end() {
	r.server.run = nil
	close(r.stop)
	r.loseState()
	if r.idleTimer != nil {
		r.idleTimer.Stop()
	}
	for len(r.requests) > 0 {
		r.requests[0].close()
	}
}

// reportLoss deals with a run that failed to start or ended by itself. It runs without the lock.
// The failure is stored before any call is told of it, and no call is sent a second time.
func (r *run) reportLoss(what string, err error) {
	r.lost.Do(func() {
		// A server that ends between calls may have meant to, or may have had the client's signal before we did.
		var atFault bool
		r.pool.Do(func() { atFault = !r.over() && (!r.warm || r.open > 0) })
		if atFault {
			r.server.saveFailure(err)
		}
		r.pool.Do(func() { r.fail(what, err) })
	})
}

func (r *run) fail(what string, err error) {
	if r.over() {
		return
	}
	s := r.server
	r.end()
	// A failed tool tells the model of the loss, and in time.
	s.lostChanges = s.lostChanges && r.openTools == 0
	s.fail(what, err, !r.warm)
	if r.warm && len(s.subscribed) > 0 {
		r.pool.After(max(time.Until(s.retryAt), firstBackOff), func() {
			if s.run == nil && !s.retired && len(s.subscribed) > 0 {
				s.start(s.config.Launch)
			}
		})
	}
}
