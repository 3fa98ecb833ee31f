package proxy

import (
	"errors"
	"fmt"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
	"mcpbudget/internal/workspace"
)

const (
	// freeRestarts failures in a row cost no wait. After that it doubles from firstBackOff up to maxBackOff.
	freeRestarts = 2
	firstBackOff = 250 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// backOffPatience is the longest back-off that a call sits out. With more to go, it fails at once.
	backOffPatience = time.Second
	// holdPatience bounds each step that prepares a running server for calls.
	holdPatience = 2 * time.Second
)

// A server is one server behind the proxy, running or not.
type server struct {
	workspace.Served
	settings launch.Proxy
	entry    catalog.Entry
	// stored is the catalog of an audit, and catalog the one that is served. Both are nil until it has been learned.
	stored, catalog *catalog.Catalog

	// run is nil while the server is stopped.
	run *run
	// learning is true while it runs only to be listed.
	learning bool
	// gone is closed when the last process has ended, so that the next does not meet its ports and locks.
	gone chan struct{}
	// reset is true when a process that served calls has ended, and the client has not yet been told.
	reset bool
	// lastSent is when it was last given a call.
	lastSent time.Time
	// retired is true once the server has been removed from the file.
	retired bool

	// failures counts starts and crashes since the last answered call. problem is the last one's cause.
	failures int
	problem  error
	retryAt  time.Time
}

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

func (p *proxy) newServer(served workspace.Served) *server {
	s := &server{Served: served, gone: make(chan struct{})}
	close(s.gone)
	if served.Unavailable != "" {
		s.problem = errors.New(served.Unavailable)
		p.log.printf(warn, "%s: %s", s.Name, s.Unavailable)
		return s
	}
	if served.Located {
		s.entry = p.options.Store.Entry(served.Launch)
	} else {
		s.entry = p.options.Store.Guess(served.Launch)
	}
	s.stored = s.entry.Load()
	s.choose(p.client)
	return s
}

// choose takes the stored catalog that suits a client.
func (s *server) choose(client upstream.Client) {
	if s.stored != nil {
		s.catalog = s.entry.For(client, s.stored)
	}
}

func (p *proxy) connectOptions(s *server) upstream.Options {
	name, prefix := s.Name, ""
	if p.hub {
		prefix = name + ": "
	}
	configured := ""
	if s.Located {
		configured = name
	}
	return upstream.Options{
		Name:   configured,
		Stderr: func(line string) { p.log.line(prefix + line) },
		Log:    func(line string) { p.log.printf(info, "%s: %s", name, line) },
	}
}

// takeOver makes the caller the owner of the server's next process. It must wait for previous, and close gone at the end.
func (s *server) takeOver() (previous <-chan struct{}, gone chan struct{}) {
	previous, s.gone = s.gone, make(chan struct{})
	return previous, s.gone
}

// learn starts a server that has no catalog, lists it as an audit would, and stops it.
func (p *proxy) learn(s *server) {
	if s.learning || s.Unavailable != "" {
		return
	}
	s.learning = true
	p.noteLearning()
	spec, timeout, options := marked(s.Launch, p.options.Machine.Environ), s.settings.StartupTimeout, p.connectOptions(s)
	previous, gone := s.takeOver()
	p.task(func() {
		defer close(gone)
		<-previous
		learned, session, err := catalog.Measure(p.life, spec, timeout, options)
		var unsaved error
		if err == nil {
			defer session.Close(true)
			unsaved = s.entry.Save(learned)
		}
		p.locked(func() {
			s.learning, p.worked = false, true
			p.noteUnsaved(s, unsaved)
			if err != nil {
				p.failed(s, "could not start", err)
			} else {
				s.stored, s.catalog, s.failures = learned, learned, 0
				p.noteLearning()
				p.reshape()
			}
			p.resume()
		})
	})
}

func (p *proxy) noteUnsaved(s *server, err error) {
	if err != nil {
		p.log.printf(warn, "%s: the catalog could not be kept: %v", s.Name, err)
	}
}

// known reports whether the server has a catalog. If not, the call has been put aside or failed.
func (p *proxy) known(c *call, s *server) bool {
	if s.catalog != nil {
		return true
	}
	if s.learning || p.mayStart(c, s) {
		p.learn(s)
		p.await(c, s)
	}
	return false
}

// running returns the server's run if it can take calls. If not, the call has been put aside or failed.
func (p *proxy) running(c *call, s *server) *run {
	if s.run == nil {
		if !p.mayStart(c, s) {
			return nil
		}
		p.start(s)
	}
	r := s.run
	if r.session != nil {
		p.applyLogLevel(r, c)
	}
	if r.session == nil || r.holds > 0 {
		p.await(c, s)
		p.offerInquiries(r)
		return nil
	}
	return r
}

// mayStart applies the back-off. With false, the call has been put aside or failed.
func (p *proxy) mayStart(c *call, s *server) bool {
	switch wait := time.Until(s.retryAt); {
	case s.Unavailable != "":
		p.fail(c, fmt.Sprintf("%s cannot be started: %s", s.Name, s.Unavailable))
	case wait > backOffPatience:
		p.fail(c, fmt.Sprintf("%v. It has failed %d times in a row, and is not tried again for %s.", s.problem, s.failures, wait.Round(time.Second)))
	case wait > 0:
		p.await(c, s)
		p.after(wait, p.resume)
	default:
		return true
	}
	return false
}

func (p *proxy) start(s *server) {
	if p.options.beforeStart != nil {
		p.options.beforeStart()
	}
	r := &run{server: s, stop: make(chan struct{}), calls: map[*call]bool{}}
	s.run = r
	options := p.connectOptions(s)
	options.Client = p.client
	options.Legacy = s.catalog != nil && s.catalog.Era == catalog.LegacyOnly
	options.Receive = func(session *upstream.Session, message wire.Message) {
		p.locked(func() { p.fromServer(r, session, message) })
		p.out.Throttle()
	}
	spec, timeout := s.Launch, s.settings.StartupTimeout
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
	defer session.Close(true)
	p.locked(func() { p.prepare(r, session) })
	select {
	case <-p.life.Done():
	case <-session.Ended():
		p.locked(func() { p.lost(r, "stopped", session.Err()) })
	case <-r.stop:
		closed := make(chan struct{})
		go func() {
			session.Close(false)
			close(closed)
		}()
		select {
		case <-closed:
		case <-p.life.Done():
		}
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
	p.watchIdle(r, r.server.settings.IdleTimeout)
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
	stateless := s.Launch.Remote() && r.session != nil && r.session.Modern
	s.reset = s.reset || r.served && !stateless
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

// failed counts a failure, and fails the calls that were waiting for the server.
func (p *proxy) failed(s *server, what string, err error) {
	p.countFailure(s, what, err)
	for _, c := range p.waiting {
		if c.awaited == s {
			p.fail(c, s.problem.Error())
		}
	}
}

func (p *proxy) countFailure(s *server, what string, err error) {
	s.problem = fmt.Errorf("%s %s: %w", s.Name, what, err)
	if s.failures++; s.failures > freeRestarts {
		s.retryAt = time.Now().Add(min(firstBackOff<<min(s.failures-freeRestarts-1, 10), maxBackOff))
	}
	if p.life.Err() == nil {
		p.log.printf(failure, "%v", s.problem)
	}
}

// retire stops a server that is no longer in the file, once its calls have been answered.
func (p *proxy) retire(s *server) {
	s.retired = true
	if s.run != nil && len(s.run.calls) == 0 {
		p.end(s.run)
	}
}
