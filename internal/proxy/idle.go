package proxy

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// returnPatience is how long a client may take to come back for a task or with the input that it was asked for.
const returnPatience = time.Hour

// defaultIdleTimeout holds where the user has set none, and only for a server that loses nothing by a stop.
const defaultIdleTimeout = 5 * time.Minute

// idleness is what decides whether a run can be stopped without the loss of anything that a call left in it.
type idleness struct {
	idleTimer *time.Timer
	lastUsed  time.Time
	// lastLogged is when the server last wrote to stderr, or nil. It is set without the lock.
	lastLogged atomic.Pointer[time.Time]
	// changed is true once it has been sent a request that is not known to be read-only.
	changed bool
	// resident holds the processes that were there before the first call.
	resident []int
	// rounds counts the results that asked for input and have not been retried; lastRound is the newest.
	rounds    int
	lastRound time.Time
	// lastTask is when a call last became a task that runs on by itself.
	lastTask time.Time
}

func (p *proxy) idleTimeout(s *server) time.Duration {
	return cmp.Or(s.settings.IdleTimeout, p.options.idleTimeout, defaultIdleTimeout)
}

func (p *proxy) watchIdle(r *run, delay time.Duration) {
	if r.server.settings.IdleTimeout != launch.Never {
		r.idleTimer = time.AfterFunc(delay, func() { p.stopIfIdle(r) })
	}
}

// stopIfIdle runs without the lock, since reading processes takes a while.
func (p *proxy) stopIfIdle(r *run) {
	s := r.server
	processes := processesOf(r.session)
	p.mu.Lock()
	defer p.mu.Unlock()
	timeout := p.idleTimeout(s)
	if r.over() || timeout == launch.Never {
		return
	}
	newcomer := func(pid int) bool { return !slices.Contains(r.resident, pid) }
	// A stop could drop a transaction, or leave a container behind. Only the user may ask for that risk.
	risky := s.settings.IdleTimeout == 0 && (r.changed || s.resistsStops())
	switch left := timeout - r.quietFor(); {
	case left > 0:
		p.watchIdle(r, left)
	case risky || p.busy(r) || (r.served && slices.ContainsFunc(processes, newcomer)):
		p.watchIdle(r, max(timeout, 10*time.Millisecond))
	default:
		p.log.printf(detail, "%s: stopping after %s without a call", s.Name, timeout)
		p.end(r)
	}
}

// resistsStops reports whether the server had to be killed at its last stop, by this proxy or by anyone.
func (s *server) resistsStops() bool { return s.forced || s.entry.Forced() }

// quietFor returns the time since the last call, message or line on stderr.
func (r *run) quietFor() time.Duration {
	if logged := r.lastLogged.Load(); logged != nil {
		return min(time.Since(r.lastUsed), time.Since(*logged))
	}
	return time.Since(r.lastUsed)
}

// mustRun reports whether a server is of use only while it runs. Migrate wraps none, but one may have been wrapped
// by hand, or before it became a channel. A hub does not announce channels, so the client would not listen.
func (p *proxy) mustRun(s *server) bool { return !p.hub && s.catalog != nil && s.catalog.Pushes() }

func (p *proxy) busy(r *run) bool {
	return p.mustRun(r.server) || r.holds > 0 || len(r.calls) > 0 || len(r.asked) > 0 || len(p.wanted(r.server)) > 0 ||
		(r.rounds > 0 && time.Since(r.lastRound) < returnPatience) || time.Since(r.lastTask) < returnPatience
}

func processesOf(session *upstream.Session) []int {
	if tree := session.Tree(); tree != nil {
		return tree.Processes()
	}
	return nil
}

// noteResult records a result after which the client will come back to this very process.
func (r *run) noteResult(c *call, resultType, result string) {
	if r.changed {
		r.session.NoteState()
	}
	if c.retry && r.rounds > 0 {
		r.rounds--
	}
	switch {
	case resultType == inputRequired && c.modern:
		r.rounds++
		r.lastRound = time.Now()
	case resultType == "task", c.task && wire.IsObject(gjson.Get(result, "task").Raw):
		r.lastTask = time.Now()
	}
}
