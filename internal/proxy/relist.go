package proxy

import (
	"slices"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/upstream"
)

// After freeRelists listings in a row that changed nothing, the next waits: some servers announce a change whenever they are listed.
const (
	freeRelists = 5
	relistPause = time.Second
)

// relisting is the state of keeping a running server's catalog true.
type relisting struct {
	// listing is true while the server is being listed, and stale when that must be done again.
	listing, stale bool
	// due is when lists and searches stop waiting for an announced change.
	due time.Time
	// announced holds the list_changed notifications that the server has sent and the client has not yet had.
	announced map[string]bool
	unchanged int
	// untouched is the last listing from before any call. Only a list like it is stored.
	untouched *catalog.Catalog

	lateTools
}

// listChanged takes the server's word that a list has changed.
func (p *proxy) listChanged(r *run, method string) {
	if r.session == nil {
		return
	}
	if r.served {
		if r.announced == nil {
			r.announced = map[string]bool{}
		}
		r.announced[method] = true
	}
	p.listAgain(r)
}

// listAgain has a running server listed, after any listing that is going on. Lists and searches wait for it.
func (p *proxy) listAgain(r *run) {
	if r.listing {
		r.stale = true
		return
	}
	if r.unchanged < freeRelists {
		p.holdLists(r)
	}
	p.relist(r, nil)
}

// holdLists has lists and searches wait a while for the run's listing.
func (p *proxy) holdLists(r *run) {
	r.due = time.Now().Add(holdPatience)
	p.after(holdPatience, p.resume)
}

// relist lists a running server, and serves the result. first is given for a run's first listing,
// and is called as soon as calls may go to it.
func (p *proxy) relist(r *run, first func()) {
	s := r.server
	if first != nil {
		p.takeGreeting(r)
	}
	r.listing, r.stale = true, false
	announced := r.announced
	r.announced = nil
	previous, timeout, pause := s.catalog, s.startupTimeout(), r.unchanged >= freeRelists
	p.task(func() {
		if pause {
			waitFor(p.life.Done(), relistPause)
		}
		ctx, cancel := upstream.Within(p.life, timeout)
		defer cancel()
		listed, err := catalog.List(ctx, r.session, previous)
		var resident []int
		if first != nil {
			resident = processesOf(r.session)
		}
		if err == nil {
			listed = p.store(r, listed, first != nil)
		}
		p.locked(func() {
			p.listed(r, listed, err, announced)
			if first != nil && !r.over() && r.session.Err() == nil {
				// After a slow listing, a call may have gone ahead and started some of them.
				if !r.served {
					r.resident = resident
				}
				p.firstListed(r, err)
				first()
			}
			p.resume()
		})
	})
}

// store keeps a listing for later clients, unless it lacks late tools or a call may have changed it.
// It returns the catalog to serve, and runs without the lock.
func (p *proxy) store(r *run, listed *catalog.Catalog, first bool) (served *catalog.Catalog) {
	var keep bool
	p.locked(func() {
		if first {
			p.expectLateTools(r, listed)
		}
		if !r.served {
			r.untouched = listed
		}
		served = r.withLateTools(listed)
		keep = len(r.missing) == 0 && r.untouched != nil && listed.Equal(r.untouched)
	})
	if keep {
		p.noteUnsaved(r.server, r.server.entry.Update(r.session.Client(), listed))
	}
	return served
}

func (p *proxy) listed(r *run, listed *catalog.Catalog, err error, announced map[string]bool) {
	s := r.server
	r.listing, s.lastListed = false, time.Now()
	switch {
	case r.over() || r.session.Err() != nil:
		return
	case err != nil:
		p.log.printf(warn, "%s: could not be listed again: %v", s.Name, err)
		r.unchanged++
	case listed.Equal(s.catalog):
		r.unchanged++
		for method := range announced {
			if method != toolsChanged || !p.shown().Hides() {
				p.announce(method)
			}
		}
	default:
		r.unchanged = 0
		s.catalog = listed
		p.reshape()
	}
	if r.stale {
		p.relist(r, nil)
	}
}

// behind reports whether a listing is going on that is still waited for.
func (r *run) behind() bool { return r.listing && time.Now().Before(r.due) }

// current reports whether every change that a server has announced is in the view, or is overdue.
// If not, the call has been put aside.
func (p *proxy) current(c *call) bool {
	behind := func(s *server) bool { return s.run != nil && s.run.behind() }
	if !slices.ContainsFunc(p.servers, behind) {
		return true
	}
	p.await(c, nil)
	return false
}
