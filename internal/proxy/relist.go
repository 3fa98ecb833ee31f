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
	if r.listing {
		r.stale = true
		return
	}
	if r.unchanged < freeRelists {
		r.due = time.Now().Add(holdPatience)
		p.after(holdPatience, p.resume)
	}
	p.relist(r, nil)
}

// relist lists a running server, and serves and stores the result. first is given for a run's first listing,
// and is called as soon as calls may go to it.
func (p *proxy) relist(r *run, first func()) {
	s := r.server
	r.listing, r.stale = true, false
	announced := r.announced
	r.announced = nil
	previous, timeout, pause := s.catalog, s.settings.StartupTimeout, r.unchanged >= freeRelists
	p.task(func() {
		if pause {
			select {
			case <-time.After(relistPause):
			case <-p.life.Done():
			}
		}
		ctx, cancel := upstream.Within(p.life, timeout)
		defer cancel()
		listed, err := catalog.List(ctx, r.session, previous)
		var resident []int
		if first != nil {
			resident = processesOf(r.session)
		}
		var unsaved error
		if err == nil && !listed.Equal(previous) {
			unsaved = s.entry.Update(r.session.Client(), listed)
		}
		p.locked(func() {
			p.noteUnsaved(s, unsaved)
			p.listed(r, listed, err, announced)
			if first != nil && r.session.Err() == nil {
				// After a slow listing, a call may have gone ahead and started some of them.
				if !r.served {
					r.resident = resident
				}
				first()
			}
			p.resume()
		})
	})
}

func (p *proxy) listed(r *run, listed *catalog.Catalog, err error, announced map[string]bool) {
	s := r.server
	r.listing = false
	switch {
	case r.over() || r.session.Err() != nil:
		return
	case err != nil:
		p.log.printf(warn, "%s: could not be listed again: %v", s.Name, err)
		r.unchanged++
	case listed.Equal(s.catalog):
		r.unchanged++
		for method := range announced {
			if method != toolsChanged || len(p.shown().Meta) == 0 {
				p.announce(method)
			}
		}
	default:
		r.unchanged = 0
		s.stored, s.catalog = nil, listed
		p.reshape()
	}
	if r.stale {
		p.relist(r, nil)
	}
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
