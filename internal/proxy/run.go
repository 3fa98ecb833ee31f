package proxy

import (
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// holdPatience bounds each step that prepares a running server for calls.
const holdPatience = 2 * time.Second

// A run is one life of a server's process, or one connection to a remote server.
type run struct {
	server *server
	// session is nil until the handshake is over.
	session *upstream.Session
	// stop is closed to end the run.
	stop chan struct{}
	// holds counts the preparations that calls must wait for. warm is true once the first of them are over.
	holds int
	warm  bool
	// calls holds those that were sent and have no answer yet. served is true once there has been one.
	calls  map[*call]bool
	served bool
	// logLevel is the one that a legacy server was last given.
	logLevel string

	idleness
	relisting
	inquiries
	listens
}

func (p *proxy) start(s *server) { p.startWith(s, s.Launch) }

func (p *proxy) startWith(s *server, spec launch.Spec) {
	if p.options.beforeStart != nil {
		p.options.beforeStart()
	}
	r := &run{server: s, stop: make(chan struct{}), calls: map[*call]bool{}}
	s.run = r
	options := p.connectOptions(s)
	options.Client = p.client
	options.Legacy = s.catalog != nil && s.catalog.Era == catalog.LegacyOnly
	forward := options.Stderr
	options.Stderr = func(line string) {
		r.lastLogged.Store(new(time.Now()))
		forward(line)
	}
	options.Receive = func(session *upstream.Session, message wire.Message) {
		p.locked(func() { p.fromServer(r, session, message) })
		p.out.Throttle()
	}
	timeout := s.startupTimeout()
	previous, gone := s.takeOver()
	p.log.printf(detail, "%s: starting", s.Name)
	p.task(func() {
		defer close(gone)
		<-previous
		ctx, cancel := upstream.Within(p.life, timeout)
		session, err := upstream.Connect(ctx, spec, options)
		cancel()
		if err != nil {
			p.locked(func() { p.lost(r, "could not start", err) })
			return
		}
		p.attend(r, session)
	})
}

// attend sees a session through to the end of its processes. It runs without the lock.
func (p *proxy) attend(r *run, session *upstream.Session) {
	defer p.dismiss(r.server, session)
	resident := processesOf(session)
	p.locked(func() {
		r.resident = resident
		p.enlist(r.server, session)
		p.prepare(r, session)
	})
	select {
	case <-p.life.Done():
	case <-r.stop:
	case <-session.Ended():
		p.locked(func() {
			if p.life.Err() == nil {
				p.lost(r, "stopped", session.Err())
			}
		})
	}
}

// prepare gives a new session what the client has set up, and lists it before any call is routed to it.
func (p *proxy) prepare(r *run, session *upstream.Session) {
	if r.over() {
		return
	}
	r.session, r.lastUsed = session, time.Now()
	p.relist(r, p.hold(r))
	p.applyLogLevel(r, nil)
	p.syncListens(r)
	p.watchIdle(r, p.idleTimeout(r.server))
}

// hold keeps calls from a run until release is called under the lock, or holdPatience has passed.
func (p *proxy) hold(r *run) (release func()) {
	r.holds++
	var timer *time.Timer
	release = func() {
		if timer == nil {
			return
		}
		timer.Stop()
		timer = nil
		if r.holds--; r.holds == 0 && r.session != nil {
			r.warm = true
			p.resume()
		}
	}
	timer = p.after(holdPatience, release)
	return release
}

func (r *run) over() bool { return r.server.run != r }

// end forgets a run and has its process stopped.
func (p *proxy) end(r *run) {
	s := r.server
	s.run = nil
	close(r.stop)
	r.loseState()
	if r.idleTimer != nil {
		r.idleTimer.Stop()
	}
	p.withdrawInquiries(r)
}

// lost deals with a run that failed to start or ended by itself. No call is replayed.
func (p *proxy) lost(r *run, what string, err error) {
	if r.over() {
		return
	}
	s := r.server
	p.end(r)
	if r.warm {
		// The calls that were put aside have not been sent, so the next process can take them.
		p.countFailure(s, what, err)
	} else {
		p.failed(s, what, err)
	}
	for c := range r.calls {
		// A failed tool tells the model of the loss, and in time.
		s.lostChanges = s.lostChanges && c.method != "tools/call"
		p.fail(c, s.problem.Error())
	}
	if r.warm && len(p.wanted(s)) > 0 {
		p.after(max(time.Until(s.retryAt), firstBackOff), func() {
			if s.run == nil && !s.retired && len(p.wanted(s)) > 0 {
				p.start(s)
			}
		})
	}
	p.resume()
}
