package backend

import (
	"cmp"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/proxylog"
)

// A stored catalog is a guess until the server has confirmed it. Every start does that, so a catalog in doubt is
// confirmed by starting the server as a call would. If no call comes, the server is stopped again.

const (
	// lingerTimeout is how long a server runs on after it has confirmed its catalog, so that late tools are seen.
	lingerTimeout = catalog.LateToolsTimeout + time.Second
	// recentListing is how long after a listing an unknown name does not start a stopped server.
	recentListing = time.Minute
)

// confirmation says whether a server's catalog can be relied on.
type confirmation struct {
	// doubt and failedBefore are what the store said at our launch. They last until the server has started.
	doubt        catalog.Doubt
	failedBefore bool
	// volatile is true for a server whose instructions can differ from one start to the next.
	volatile bool
	// confirming is the last run that was started for the catalog and not for a call.
	confirming *run
	// confirmed is true once a run has shaken hands, and lastListed is when the server was last listed.
	confirmed  bool
	lastListed time.Time
}

// mustGreet reports whether the server itself has to say what a handshake is answered with.
func (s *Server) mustGreet() bool { return !s.confirmed && (s.volatile || s.failedBefore) }

// startUnasked starts a channel, and, once, a server whose catalog is in doubt. The client must be known for either.
func (s *Server) startUnasked() {
	switch {
	case !s.pool.hasClient || s.run != nil || s.catalog == nil || s.config.Unavailable != "":
	case s.mustRun():
		s.start(s.config.Launch)
	case s.confirming == nil && (s.doubt != "" || s.mustGreet()):
		s.confirm()
	}
}

// confirm starts a stopped server to have it listed.
func (s *Server) confirm() {
	s.start(s.listingLaunch())
	s.confirming = s.run
}

// ListAgain has the running servers listed, because a tool's name is unknown. If the name can belong to only one server,
// that one alone is listed, and is started for it unless it has been listed recently.
func (p *Pool) ListAgain(only *Server) {
	for _, s := range p.servers {
		switch {
		case s.catalog == nil || (only != nil && s != only):
		case s.connected():
			s.run.expectListing()
			s.run.listAgain()
		case s == only && s.run == nil && time.Since(s.lastListed) > recentListing && time.Now().After(s.retryAt):
			s.confirm()
		}
	}
}

// takeGreeting serves what a new session said in its handshake. It reports whether that shows the server to be volatile.
func (r *run) takeGreeting() (becameVolatile bool) {
	s := r.server
	before, now := s.catalog, s.catalog.Greeted(r.session)
	if now.Instructions != before.Instructions {
		r.pool.options.Observer.InstructionsChanged(s)
		// Another project or another version explains the change, and the new catalog then holds.
		becameVolatile = !s.volatile && s.doubt != catalog.OtherProject && now.Version() == before.Version()
		s.volatile = s.volatile || becameVolatile
	}
	if s.mustGreet() && !r.pool.options.Hub {
		r.expectListing()
	}
	s.stored, s.doubt, s.failedBefore, s.confirmed = nil, "", false, true
	if !now.Equal(before) {
		s.setCatalog(now)
	}
	return becameVolatile
}

// stopIfUnused ends, after a while, a run that was started only to be listed.
func (r *run) stopIfUnused() {
	s := r.server
	time.AfterFunc(cmp.Or(r.pool.options.Timeouts.Linger, lingerTimeout), func() {
		forced := s.entry.Forced()
		r.pool.Do(func() {
			// The next process of a volatile server might have other instructions again, so this one is kept for the calls.
			// So is one that would have to be killed.
			kept := s.volatile || s.forced || forced
			used := r.served || r.blocks > 0 || r.behind() || len(s.subscribed) > 0
			if !r.over() && !kept && !used {
				s.logf(proxylog.Debug, "stopping, as it was started only to be listed")
				r.end()
			}
		})
	})
}
