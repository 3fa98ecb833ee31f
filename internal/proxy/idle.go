package proxy

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// returnPatience is how long a client may take to come back for a task or with the input that it was asked for.
const returnPatience = time.Hour

// idleness is what decides whether a run can be stopped without the loss of anything that a call left in it.
type idleness struct {
	idleTimer *time.Timer
	lastUsed  time.Time
	// resident holds the processes that were there before the first call.
	resident []int
	// rounds counts the results that asked for input and have not been retried; lastRound is the newest.
	rounds    int
	lastRound time.Time
	// lastTask is when a call last became a task that runs on by itself.
	lastTask time.Time
}

func (p *proxy) watchIdle(r *run, delay time.Duration) {
	if r.server.settings.IdleTimeout != launch.Never {
		r.idleTimer = time.AfterFunc(delay, func() { p.stopIfIdle(r) })
	}
}

// stopIfIdle runs without the lock, since reading processes takes a while.
func (p *proxy) stopIfIdle(r *run) {
	processes := processesOf(r.session)
	p.mu.Lock()
	defer p.mu.Unlock()
	timeout := r.server.settings.IdleTimeout
	if r.over() || timeout == launch.Never {
		return
	}
	newcomer := func(pid int) bool { return !slices.Contains(r.resident, pid) }
	switch left := timeout - time.Since(r.lastUsed); {
	case left > 0:
		p.watchIdle(r, left)
	case p.busy(r) || r.served && slices.ContainsFunc(processes, newcomer):
		p.watchIdle(r, max(timeout, 10*time.Millisecond))
	default:
		p.log.printf(detail, "%s: stopping after %s without a call", r.server.Name, timeout)
		p.end(r)
	}
}

func (p *proxy) busy(r *run) bool {
	return r.holds > 0 || len(r.calls) > 0 || len(r.asked) > 0 || len(p.wanted(r.server)) > 0 ||
		r.rounds > 0 && time.Since(r.lastRound) < returnPatience || time.Since(r.lastTask) < returnPatience
}

func processesOf(session *upstream.Session) []int {
	if tree := session.Tree(); tree != nil {
		return tree.Processes()
	}
	return nil
}

// noteResult records a result after which the client will come back to this very process.
func (r *run) noteResult(c *call, resultType, result string) {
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
