package proxy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/catalog"
)

// A stored catalog is a guess until the server has confirmed it. Every start does that, so a catalog in doubt is
// confirmed by starting the server as a call would. If no call comes, the server is stopped again.

const (
	// lingerTimeout is how long a server runs on after it has confirmed its catalog, so that late tools are seen.
	lingerTimeout = catalog.LateToolsTimeout + time.Second
	// recentListing is how long after a listing an unknown name does not start a stopped server.
	recentListing = time.Minute
)

// trust is what says whether a server's catalog can be relied on.
type trust struct {
	// doubt and failedBefore are what the cache said at our launch. They last until the server has started.
	doubt        catalog.Doubt
	failedBefore bool
	// volatile is true for a server whose instructions can differ from one start to the next.
	volatile bool
	// confirming is the last run that was started for the catalog and not for a call.
	confirming *run
	// confirmed is true once a run has shaken hands, and lastListed is when the server was last listed.
	confirmed  bool
	lastListed time.Time
	// misinstructed is true while the instructions that the client has are not the server's.
	misinstructed bool
}

// mustGreet reports whether the server itself has to say what the client's handshake is answered with.
func (s *server) mustGreet() bool { return !s.confirmed && (s.volatile || s.failedBefore) }

// confirmIfDoubtful starts a server in the background, once, if its stored catalog cannot be relied on.
func (p *proxy) confirmIfDoubtful(s *server) {
	if s.catalog != nil && s.confirming == nil && (s.doubt != "" || s.mustGreet()) {
		p.confirm(s)
	}
}

// confirm starts a stopped server to have it listed.
func (p *proxy) confirm(s *server) {
	if s.run == nil {
		p.startWith(s, marked(s.Launch, p.options.Machine))
		s.confirming = s.run
	}
}

// mayGreet reports whether a handshake can be answered. If not, it has been put aside or failed.
// A hub's handshake waits for no server, since one would hold up the rest.
func (p *proxy) mayGreet(c *call) bool {
	if p.hub || !p.servers[0].mustGreet() {
		return true
	}
	if s := p.servers[0]; s.run != nil || p.mayStart(c, s) {
		p.confirm(s)
		p.await(c, s)
	}
	return false
}

// takeGreeting serves what a new session said in its handshake, and notes instructions that have changed.
func (p *proxy) takeGreeting(r *run) {
	s := r.server
	before, now := s.catalog, s.catalog.Greeted(r.session)
	if now.Instructions != before.Instructions {
		s.misinstructed = p.instructed(s)
		// Another project or another version explains the change, and the new catalog then holds.
		if !s.volatile && s.doubt != catalog.OtherProject && now.Version() == before.Version() {
			s.volatile = true
			s.entry.MarkVolatile()
		}
	}
	if s.mustGreet() && !p.hub {
		p.holdLists(r)
		p.after(0, p.resume)
	}
	s.stored, s.doubt, s.failedBefore, s.confirmed = nil, "", false, true
	if !now.Equal(before) {
		s.catalog = now
		p.reshape()
	}
}

// instructed reports whether the client has been given the server's instructions, or been shown that it has none.
func (p *proxy) instructed(s *server) bool {
	inHandshake := !p.hub || !p.shown().Hides()
	return p.introduced[s.Name] || (p.greeted && inHandshake)
}

// firstListed follows a run's first listing, which failed unless err is nil.
func (p *proxy) firstListed(r *run, err error) {
	s := r.server
	if err != nil {
		p.rememberFailure(s, err)
	}
	if s.confirming != r {
		return
	}
	p.after(lingerTimeout, func() {
		awaited := slices.ContainsFunc(p.waiting, func(c *call) bool { return !c.over && c.awaited == s })
		// The next process of a volatile server might have other instructions again, so this one is kept for the calls.
		// So is one that would have to be killed.
		if !r.over() && !r.served && !awaited && !s.volatile && !s.resistsStops() && len(p.wanted(s)) == 0 {
			p.log.printf(detail, "%s: stopping, as it was started only to be listed", s.Name)
			p.end(r)
		}
	})
}

// mayCall reports whether a call can go to a run that is ready. If not, it has been put aside or failed.
func (p *proxy) mayCall(c *call, r *run, params string) bool {
	switch s := r.server; {
	case c.method == "tools/call" && s.misinstructed:
		p.correctInstructions(c, s)
	case r.awaitsTool(c, params):
		p.await(c, s)
	default:
		return true
	}
	return false
}

// correctInstructions answers c, and every other call of a tool that waits for the server, with its new instructions.
func (p *proxy) correctInstructions(c *call, s *server) {
	s.misinstructed = false
	text := "This call was not sent: the instructions of the " + s.Name + " server are not the ones that you were given. "
	if instructions := strings.TrimSpace(s.catalog.Instructions); instructions == "" {
		text += "It now has none. Call again if the call is still right."
	} else {
		text += "Call again if the call is still right under the new ones:\n\n" + instructions
	}
	p.failWithWaiting(c, s, text)
}

// failWithWaiting fails c, and the calls of tools that wait for the server: the model made them knowing no more.
func (p *proxy) failWithWaiting(c *call, s *server, text string) {
	p.fail(c, text)
	for _, other := range slices.Concat(slices.Collect(maps.Values(p.calls)), slices.Collect(maps.Values(p.parkedCalls))) {
		if other.awaited == s && other.method == "tools/call" {
			p.fail(other, text)
		}
	}
}

// listedFor reports whether a call of an unknown name has had its one new listing. If not, it has been put aside.
// named is the server that the name can only belong to, or nil: a hub starts no server for a name that could be any one's.
func (p *proxy) listedFor(c *call, named *server) bool {
	if !p.hub {
		named = p.servers[0]
	}
	fresh := !c.relisted
	c.relisted = true
	pending := false
	for _, s := range p.servers {
		if s.catalog == nil || (named != nil && s != named) {
			continue
		}
		if fresh {
			p.listForName(s, s == named)
		}
		if r := s.run; r != nil {
			pending = pending || (s == named && !r.warm) || r.behind()
		}
	}
	if pending {
		p.await(c, named)
	}
	return !pending
}

func (p *proxy) listForName(s *server, mayStart bool) {
	switch {
	case s.run != nil && s.run.session != nil:
		p.holdLists(s.run)
		p.listAgain(s.run)
	case mayStart && time.Since(s.lastListed) > recentListing && time.Now().After(s.retryAt):
		p.confirm(s)
	}
}
