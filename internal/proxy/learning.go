package proxy

import (
	"context"
	"slices"
	"time"

	"mcpbudget/internal/catalog"
)

// learnPatience is how long a hub waits for its unknown servers after the last one began or ended being learned.
// Servers that start together answer close together, and one that lags must not hold up the rest.
const learnPatience = 1500 * time.Millisecond

// noteLearning records progress in learning catalogs.
func (p *proxy) noteLearning() {
	if p.hub {
		p.learnUntil = time.Now().Add(learnPatience)
		p.after(learnPatience, func() {
			p.tellChanges()
			p.resume()
		})
	}
}

func (p *proxy) knowsAny() bool {
	return slices.ContainsFunc(p.servers, func(s *server) bool { return s.catalog != nil })
}

func (p *proxy) learning() bool {
	return slices.ContainsFunc(p.servers, func(s *server) bool { return s.learning })
}

// learned reports whether a hub knows as many of its servers as it will wait for. If not, the call has been put aside.
func (p *proxy) learned(c *call) bool {
	expected := slices.ContainsFunc(p.servers, func(s *server) bool { return s.learning && !s.failedBefore })
	return !expected && p.knowsAny() || p.learnedAll(c)
}

// learnedAll is learned for a call that would otherwise fail, and so may as well wait for those that failed before too.
func (p *proxy) learnedAll(c *call) bool {
	if !p.learning() || p.knowsAny() && time.Now().After(p.learnUntil) {
		return true
	}
	p.await(c, nil)
	return false
}

// learn starts a server that has no catalog, lists it as an audit would, and stops it.
func (p *proxy) learn(s *server) {
	if s.learning || s.Unavailable != "" {
		return
	}
	s.learning = true
	p.noteLearning()
	spec, timeout, options := marked(s.Launch, p.options.Machine), s.startupTimeout(), p.connectOptions(s)
	previous, gone := s.takeOver()
	ctx, stop := context.WithCancel(p.life)
	s.stopLearning = stop
	p.task(func() {
		defer close(gone)
		defer stop()
		<-previous
		learned, session, err := catalog.Measure(ctx, spec, timeout, options, nil)
		var unsaved error
		if err == nil {
			defer s.entry.NoteStop(session)
			defer session.Close(true)
			unsaved = s.entry.Save(learned)
		}
		p.locked(func() {
			s.learning, p.worked = false, true
			p.noteUnsaved(s, unsaved)
			switch {
			case s.retired:
			case err != nil:
				p.failed(s, "could not start", err)
			default:
				s.stored, s.catalog, s.failures = learned, learned, 0
				s.failedBefore, s.lastListed = false, time.Now()
				p.noteLearning()
				p.reshape()
			}
			p.tellChanges()
			p.resume()
		})
	})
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
