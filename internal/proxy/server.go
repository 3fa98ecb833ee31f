package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/workspace"
)

const (
	// freeRestarts failures in a row cost no wait. After that it doubles from firstBackOff up to maxBackOff.
	freeRestarts = 2
	firstBackOff = 250 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// backOffPatience is the longest back-off that a call sits out. With more to go, it fails at once.
	backOffPatience = time.Second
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
	// learning is true while it runs only to be listed, and stopLearning gives that up.
	learning     bool
	stopLearning context.CancelFunc
	// gone is closed when the last process has ended, so that the next does not meet its ports and locks.
	gone chan struct{}
	// reset is true when a process that served calls has ended, and the client has not yet been told.
	reset bool
	// lostChanges is true when some of those calls were not read-only, and the model has not yet been told.
	lostChanges bool
	// forced is true if it had to be killed at its last stop.
	forced bool
	// lastSent is when it was last given a call.
	lastSent time.Time
	// retired is true once the server has been removed from the file.
	retired bool

	// failures counts starts and crashes since the last answered call. problem is the last one's cause.
	failures int
	problem  error
	retryAt  time.Time

	trust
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
	s.failedBefore, s.volatile = s.entry.Failure() != nil, s.entry.Volatile()
	if s.stored != nil {
		s.doubt = s.entry.Doubt(s.stored)
	}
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

func (s *server) startupTimeout() time.Duration {
	return s.Launch.StartupTimeout(s.settings.StartupTimeout)
}

// takeOver makes the caller the owner of the server's next process. It must wait for previous, and close gone at the end.
func (s *server) takeOver() (previous <-chan struct{}, gone chan struct{}) {
	previous, s.gone = s.gone, make(chan struct{})
	return previous, s.gone
}

func (p *proxy) noteUnsaved(s *server, err error) {
	if err != nil {
		p.log.printf(warn, "%s: the catalog could not be kept: %v", s.Name, err)
	}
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

// failed counts a failure, and fails the calls that were waiting for the server.
func (p *proxy) failed(s *server, what string, err error) {
	p.countFailure(s, what, err)
	p.rememberFailure(s, err)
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
	// A server that ends between calls may have meant to, or may have had the client's signal before we did.
	for _, c := range p.calls {
		if c.run != nil && c.run.server == s {
			p.rememberFailure(s, err)
			break
		}
	}
}

// rememberFailure keeps a failure for status and for the next proxy, unless it comes of our own end.
func (p *proxy) rememberFailure(s *server, err error) {
	if p.life.Err() == nil {
		s.entry.SaveFailure(err)
	}
}

// retire stops a server that is no longer in the file, once its calls have been answered.
func (p *proxy) retire(s *server) {
	s.retired = true
	if s.learning {
		s.stopLearning()
	}
	if s.run != nil && len(s.run.calls) == 0 {
		p.end(s.run)
	}
}

// serverNamed returns a hub's server of that name, or nil.
func (p *proxy) serverNamed(name string) *server {
	for _, s := range p.servers {
		if p.hub && s.Name == name {
			return s
		}
	}
	return nil
}
