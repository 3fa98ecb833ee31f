// Package backend runs the servers behind a proxy. It starts them when they are needed, stops them when they are idle,
// backs off after failures, keeps their catalogs true and notices lost state. It knows no client connection.
//
// One mutex, the pool's, guards the state of this package and of its user. Nothing that holds it waits for a peer or
// touches a file. Every method must be called under it, through Pool.Do, unless its comment says otherwise.
package backend

import (
	"context"
	"os"
	"sync"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/serverlog"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// An Observer hears, under the lock, what happens in a pool.
type Observer interface {
	// StateChanged ends every Pool.Do. It is the moment to look at the obstacles again.
	StateChanged()
	// CatalogChanged says that some server has another catalog.
	CatalogChanged()
	// ChangeAnnounced passes on a server's list_changed notification after a listing that showed no change.
	ChangeAnnounced(method string)
	// InstructionsChanged says that a server has started with other instructions than those of its catalog.
	InstructionsChanged(s *Server)
	// Failed says that a server has ended by itself, so that its open exchanges get no answer.
	// If starting is true it never became ready, and the calls that wait for it should fail too.
	Failed(s *Server, problem string, starting bool)
	// Notified passes on a notification that the pool has no use for.
	Notified(s *Server, message wire.Message)
	// Requested passes on a server's request. RequestClosed follows when it has been answered or withdrawn.
	Requested(request *Request)
	RequestClosed(request *Request)
}

// Options say how a pool runs its servers.
type Options struct {
	Observer Observer
	Store    catalog.Store
	Log      *proxylog.Logger
	// StateDir is where the servers' logs are kept, or "".
	StateDir string
	// Hub is true when the servers share one entry of the client's, so that none may hold up the others.
	Hub bool
	// Ancestry is our own value of AncestryVariable.
	Ancestry string
	Timeouts Timeouts

	// BeforeStart, if set, is called under the lock when a server is about to be started.
	BeforeStart func()
	// AfterStart is called without the lock when a server has shaken hands, before any call goes to it.
	AfterStart func()
	// Throttle is called without the lock after each message of a server, and may wait to slow the server down.
	Throttle func()
}

// Timeouts that are not zero take the place of defaultIdleTimeout and lingerTimeout.
type Timeouts struct{ Idle, Linger time.Duration }

// A Pool holds the servers of one proxy.
type Pool struct {
	options Options
	logs    *serverlog.Writer
	// life ends at Stop, and tasks counts the goroutines that own a server's processes.
	life    context.Context
	endLife context.CancelFunc
	tasks   sync.WaitGroup

	// loading is held while catalogs are read from the store. servers and client change only under both locks.
	loading, mu sync.Mutex
	servers     []*Server
	// client is the party that sessions are opened for, and hasClient is true once it has been set.
	client    upstream.Client
	hasClient bool
	logLevel  string
	// learnUntil is when a hub stops waiting for the servers that it is learning.
	learnUntil time.Time
	// signal is the last one that was passed to Stop, or nil.
	signal os.Signal
	// graces holds the sessions whose processes have yet to end, with the time that each gets to do so.
	graces map[*upstream.Session]time.Duration
}

// NewPool returns an empty pool, which stops when ctx ends.
func NewPool(ctx context.Context, options Options) *Pool {
	p := &Pool{options: options, logs: &serverlog.Writer{StateDir: options.StateDir}, graces: map[*upstream.Session]time.Duration{}}
	p.life, p.endLife = context.WithCancel(ctx)
	return p
}

// Do takes the lock and runs work. It is the only way to change state, so the observer misses no change.
func (p *Pool) Do(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
	p.options.Observer.StateChanged()
}

// After passes work to Do when delay has passed.
func (p *Pool) After(delay time.Duration, work func()) *time.Timer {
	return time.AfterFunc(delay, func() { p.Do(work) })
}

// wakeAt makes the passing of a moment count as a change of state.
func (p *Pool) wakeAt(moment time.Time) { p.After(time.Until(moment), func() {}) }

// task runs work, without the lock, in a goroutine that Wait waits for.
func (p *Pool) task(work func()) {
	if p.life.Err() == nil {
		p.tasks.Go(work)
	}
}

// Servers returns the servers in the order of their configs. The slice is never changed.
func (p *Pool) Servers() []*Server { return p.servers }

// Client returns the party that sessions are opened for.
func (p *Pool) Client() upstream.Client { return p.client }

// Notify sends a notification to every running server whose era has it.
func (p *Pool) Notify(message wire.Message) {
	for _, s := range p.servers {
		if s.connected() && (!s.Modern() || message.Method != "notifications/roots/list_changed") {
			s.run.session.Send(message)
		}
	}
}
