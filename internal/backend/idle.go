package backend

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/upstream"
)

const (
	// FollowUpTimeout is how long a client may take to come back for a task, or with the input that it was asked for.
	FollowUpTimeout = time.Hour
	// defaultIdleTimeout holds where the user has set none, and only for a server that loses nothing by a stop.
	defaultIdleTimeout = 5 * time.Minute
)

// activity decides whether a run can be stopped without the loss of anything that a call left in it.
type activity struct {
	idleTimer *time.Timer
	lastUsed  time.Time
	// lastLogged is when the server last wrote to stderr, or nil. It is set without the lock.
	lastLogged atomic.Pointer[time.Time]
	// changed is true once it has been sent a request that is not known to be read-only.
	changed bool
	// resident holds the processes that were there before the first call.
	resident []int
	// retries counts the results that asked for input and have not been retried. lastAsked is the time of the newest.
	retries   int
	lastAsked time.Time
	// lastTask is when a call last became a task that runs on by itself.
	lastTask time.Time
}

func (s *Server) idleTimeout() time.Duration {
	return cmp.Or(s.config.IdleTimeout, s.pool.options.Timeouts.Idle, defaultIdleTimeout)
}

func (r *run) watchIdle(delay time.Duration) {
	if r.server.config.IdleTimeout == launch.Never {
		return
	}
	r.idleTimer = time.AfterFunc(delay, func() {
		processes, forced := processesOf(r.session), r.server.entry.Forced()
		r.pool.Do(func() { r.stopIfIdle(processes, forced) })
	})
}

// stopIfIdle is given the run's processes, and whether the store says that the server had to be killed at its last stop.
func (r *run) stopIfIdle(processes []int, forced bool) {
	s := r.server
	timeout := s.idleTimeout()
	if r.over() || timeout == launch.Never {
		return
	}
	spawned := r.served && slices.ContainsFunc(processes, func(pid int) bool { return !slices.Contains(r.resident, pid) })
	// A stop could drop a transaction, or leave a container behind. Only the user may ask for that risk.
	risky := s.config.IdleTimeout == 0 && (r.changed || s.forced || forced)
	switch left := timeout - r.quietFor(); {
	case left > 0:
		r.watchIdle(left)
	case risky || spawned || r.busy():
		r.watchIdle(max(timeout, 10*time.Millisecond))
	default:
		s.logf(proxylog.Debug, "stopping after %s without a call", timeout)
		r.end()
	}
}

// quietFor returns the time since the last call, message or line on stderr.
func (r *run) quietFor() time.Duration {
	if logged := r.lastLogged.Load(); logged != nil {
		return min(time.Since(r.lastUsed), time.Since(*logged))
	}
	return time.Since(r.lastUsed)
}

func (r *run) busy() bool {
	expectsRetry := r.retries > 0 && time.Since(r.lastAsked) < FollowUpTimeout
	return r.server.mustRun() || r.blocks > 0 || r.open > 0 || len(r.requests) > 0 || len(r.server.subscribed) > 0 ||
		expectsRetry || time.Since(r.lastTask) < FollowUpTimeout
}

// mustRun reports whether the server is a channel, which is of use only while it runs. Migrate wraps none, but one may
// have been wrapped by hand, or before it became one. A hub does not announce channels, so the client would not listen.
func (s *Server) mustRun() bool { return s.catalog != nil && !s.pool.options.Hub && s.catalog.Pushes() }

// expect records what follows a result. retry is true if the result's own call was a retry.
func (a *activity) expect(followUp FollowUp, retry bool) {
	if retry && a.retries > 0 {
		a.retries--
	}
	switch followUp {
	case RetryFollows:
		a.retries++
		a.lastAsked = time.Now()
	case TaskFollows:
		a.lastTask = time.Now()
	case NoFollowUp:
	}
}

func processesOf(session *upstream.Session) []int {
	if tree := session.Tree(); tree != nil {
		return tree.Processes()
	}
	return nil
}
