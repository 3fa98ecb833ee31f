package backend

import (
	"slices"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/upstream"
)

// Some servers announce a change whenever they are listed. So after freeListings in a row that changed nothing,
// each further one waits for listingPause.
const (
	freeListings = 5
	listingPause = time.Second
)

// listing is the state of keeping a running server's catalog true.
type listing struct {
	// inProgress is true while the server is being listed, and stale when that must be done again.
	inProgress, stale bool
	// due is when lists and searches stop waiting for it.
	due time.Time
	// announced holds the list_changed notifications that have not been passed on.
	announced []string
	unchanged int
	// untouched is the last listing from before any call. Only a list like it is stored.
	untouched *catalog.Catalog
	// missing holds the catalog's tools that the run has yet to list: some servers register tools a moment late.
	missing map[string]bool
}

// behind reports whether a listing is going on that is still waited for.
func (l *listing) behind() bool { return l.inProgress && time.Now().Before(l.due) }

// expectListing has lists and searches wait a while for the run's listing.
func (l *listing) expectListing() { l.due = time.Now().Add(prepareTimeout) }

// listChanged takes the server's word that a list has changed.
func (r *run) listChanged(method string) {
	if r.session == nil {
		return
	}
	if r.served && !slices.Contains(r.announced, method) {
		r.announced = append(r.announced, method)
	}
	r.listAgain()
}

// listFirst lists a new session, and keeps calls from it meanwhile.
func (r *run) listFirst() {
	s := r.server
	becameVolatile, unblock := r.takeGreeting(), r.blockCalls()
	fetch := r.beginListing(true)
	r.pool.task(func() {
		if becameVolatile {
			s.entry.MarkVolatile()
		}
		apply, err := fetch()
		if err != nil && r.session.Err() == nil {
			s.saveFailure(err)
		}
		resident := processesOf(r.session)
		r.pool.Do(func() {
			apply()
			if r.over() || r.session.Err() != nil {
				return
			}
			// After a slow listing, a call may have gone ahead and started some of these processes.
			if !r.served {
				r.resident = resident
			}
			if s.confirming == r {
				r.stopIfUnused()
			}
			unblock()
		})
	})
}

// listAgain has a running server listed, after any listing that is going on.
func (r *run) listAgain() {
	if r.inProgress {
		r.stale = true
		return
	}
	if r.unchanged < freeListings {
		r.expectListing()
	}
	r.listNext()
}

func (r *run) listNext() {
	fetch := r.beginListing(false)
	r.pool.task(func() {
		apply, _ := fetch()
		r.pool.Do(apply)
	})
}

// beginListing returns fetch, which lists the server without the lock. Its apply serves the outcome, under the lock.
func (r *run) beginListing(first bool) (fetch func() (apply func(), err error)) {
	previous, timeout, pause, announced := r.server.catalog, r.server.startupTimeout(), r.unchanged >= freeListings, r.announced
	r.inProgress, r.stale, r.announced = true, false, nil
	return func() (func(), error) {
		if pause {
			select {
			case <-r.pool.life.Done():
			case <-time.After(listingPause):
			}
		}
		ctx, cancel := upstream.Within(r.pool.life, timeout)
		defer cancel()
		listed, err := catalog.List(ctx, r.session, previous)
		if err == nil {
			listed = r.store(listed, first)
		}
		return func() { r.finishListing(listed, err, announced) }, err
	}
}

// store keeps a listing for later clients, unless it lacks late tools or a call may have changed it.
// It returns the catalog to serve, and runs without the lock.
func (r *run) store(listed *catalog.Catalog, first bool) (served *catalog.Catalog) {
	var keep bool
	r.pool.Do(func() {
		if first && listed.MayAddTools() {
			r.expectLateTools()
		}
		if !r.served {
			r.untouched = listed
		}
		served = r.withLateTools(listed)
		keep = len(r.missing) == 0 && r.untouched != nil && listed.Equal(r.untouched)
	})
	if keep {
		r.server.noteUnsaved(r.server.entry.Update(r.session.Client(), listed))
	}
	return served
}

func (r *run) finishListing(listed *catalog.Catalog, err error, announced []string) {
	s := r.server
	r.inProgress, s.lastListed = false, time.Now()
	switch {
	case r.over() || r.session.Err() != nil:
		return
	case err != nil:
		s.logf(proxylog.Warn, "could not be listed again: %v", err)
		r.unchanged++
	case listed.Equal(s.catalog):
		r.unchanged++
		for _, method := range announced {
			r.pool.options.Observer.ChangeAnnounced(method)
		}
	default:
		r.unchanged = 0
		s.setCatalog(listed)
	}
	if r.stale {
		r.listNext()
	}
}

// expectLateTools gives a server time to list the tools of its catalog. After that the missing ones count as gone,
// and a call that waited for one gets the answer of the server itself.
func (r *run) expectLateTools() {
	r.missing = map[string]bool{}
	for _, tool := range r.server.catalog.Tools {
		r.missing[tool.Name] = true
	}
	r.pool.After(catalog.LateToolsTimeout, func() {
		if len(r.missing) > 0 && !r.over() {
			r.missing = nil
			r.listAgain()
		}
	})
}

// withLateTools notes the tools that have come, and returns the listing with the missing ones in their old places.
func (r *run) withLateTools(listed *catalog.Catalog) *catalog.Catalog {
	for _, tool := range listed.Tools {
		delete(r.missing, tool.Name)
	}
	if len(r.missing) == 0 {
		return listed
	}
	whole := *listed
	whole.Tools = slices.Clone(listed.Tools)
	for at, tool := range r.server.catalog.Tools {
		if r.missing[tool.Name] {
			whole.Tools = slices.Insert(whole.Tools, min(at, len(whole.Tools)), tool)
		}
	}
	return &whole
}
