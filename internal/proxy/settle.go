package proxy

import (
	"slices"
	"time"
)

// learnPatience is how long a hub waits for its unknown servers after the last one began or ended being learned.
// Servers that start together answer close together, and one that lags must not hold up the rest.
const learnPatience = 1500 * time.Millisecond

// noteLearning records progress in learning catalogs.
func (p *proxy) noteLearning() {
	if p.hub {
		p.learnUntil = time.Now().Add(learnPatience)
		p.after(learnPatience, func() {
			p.markLate()
			p.tellChanges()
			p.resume()
		})
	}
}

// markLate sees to it that a server which hangs delays the others once, and not at every launch.
func (p *proxy) markLate() {
	if time.Now().Before(p.learnUntil) || !p.knowsAny() {
		return
	}
	for _, s := range p.servers {
		if s.learning && !s.late {
			s.late = true
			s.entry.MarkLate()
		}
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
	expected := slices.ContainsFunc(p.servers, func(s *server) bool { return s.learning && !s.late })
	return !expected && p.knowsAny() || p.learnedAll(c)
}

// learnedAll is learned for a call that would otherwise fail, and so may as well wait for the late servers too.
func (p *proxy) learnedAll(c *call) bool {
	if !p.learning() || p.knowsAny() && time.Now().After(p.learnUntil) {
		return true
	}
	p.await(c, nil)
	return false
}

// current reports whether every change that a server has announced is in the view, or is overdue.
// If not, the call has been put aside.
func (p *proxy) current(c *call) bool {
	behind := func(s *server) bool { return s.run != nil && s.run.listing && time.Now().Before(s.run.due) }
	if !slices.ContainsFunc(p.servers, behind) {
		return true
	}
	p.await(c, nil)
	return false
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
