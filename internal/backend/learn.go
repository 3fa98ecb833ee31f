package backend

import (
	"context"
	"slices"
	"time"

	"mcpbudget/internal/catalog"
)

// LearnTimeout is how long a hub waits for its unknown servers after the last one began or ended being learned.
// Servers that start together answer close together, and one that lags must not hold up the rest.
const LearnTimeout = 1500 * time.Millisecond

// ExpectsCatalogs reports whether a hub is about to learn more servers, so that news of a change had better wait.
func (p *Pool) ExpectsCatalogs() bool {
	return slices.ContainsFunc(p.servers, (*Server).Learning) && time.Now().Before(p.learnUntil)
}

func (p *Pool) extendLearning() {
	if p.options.Hub {
		p.learnUntil = time.Now().Add(LearnTimeout)
		p.wakeAt(p.learnUntil)
	}
}

// learn starts a server that has no catalog, lists it as an audit would, and stops it.
func (s *Server) learn() {
	if s.Learning() || s.config.Unavailable != "" {
		return
	}
	ctx, stop := context.WithCancel(s.pool.life)
	s.stopLearning = stop
	s.pool.extendLearning()
	s.noteStart(", to list its tools")
	spec, timeout, options := s.listingLaunch(), s.startupTimeout(), s.connectOptions()
	s.nextProcess(func() {
		defer stop()
		learned, session, err := catalog.Measure(ctx, spec, timeout, options, nil)
		if err == nil {
			defer s.noteStop(session)
			defer session.Close(true)
			s.noteUnsaved(s.entry.Save(learned))
		} else if ctx.Err() == nil {
			s.saveFailure(err)
		}
		s.pool.Do(func() { s.learned(learned, err) })
	})
}

func (s *Server) learned(learned *catalog.Catalog, err error) {
	s.stopLearning = nil
	switch {
	case s.retired:
	case err != nil:
		s.fail("could not start", err, true)
	default:
		s.stored, s.failures, s.failedBefore, s.lastListed = learned, 0, false, time.Now()
		s.pool.extendLearning()
		s.setCatalog(learned)
		if s.mustRun() {
			s.startUnasked()
		}
	}
}
