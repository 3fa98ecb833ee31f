// Package proxy is one client's connection to the MCP server that clients launch. It answers from catalogs,
// has a server started when a call needs it, and relays all else as it was sent.
//
// The lock of the backend.Pool guards all state here too, and every method runs under it unless its comment says otherwise.
// A request that cannot go on is queued with its obstacle, and is routed afresh once that is gone; see queue.go.
package proxy

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/host"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/proxyconfig"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/replay"
	"mcpbudget/internal/results"
	"mcpbudget/internal/running/slot"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

const (
	// drainTimeout is how long open calls may still be answered after the client's input has ended.
	drainTimeout = 500 * time.Millisecond
	// pipedTimeout takes its place when a call has yet to reach its server, as when a script pipes its requests in.
	pipedTimeout = 4 * time.Second
	// flushTimeout is how long the last answers may wait for a client that does not read.
	flushTimeout = 100 * time.Millisecond
	// tidyDelay is how long there must be no work before memory is given back to the system.
	tidyDelay = time.Second
)

// Options say what to serve and where.
type Options struct {
	Command launch.Proxy
	// Version is the one that a hub gives as its own.
	Version string
	Machine host.Machine
	// ClientCommands are the command lines of our ancestors, which may hold rules.
	ClientCommands [][]string
	Store          catalog.Store

	// In and Out lead to the client. Log gets our remarks and the servers' stderr.
	In       io.Reader
	Out, Log io.Writer
	// Signals brings the client's signals. The first ends the proxy, and each is passed on to its servers.
	Signals <-chan os.Signal
	// LogsIn is the folder of our own records, in which the servers' logs are kept, or "".
	LogsIn string
	// Publish, if set, is given each new record for `status`, one at a time.
	Publish func(slot.Record)

	// start is what the fast start has left.
	start replay.Start
	// These are passed on to the pool.
	timeouts    backend.Timeouts
	beforeStart func()
}

type proxy struct {
	options Options
	hub     bool
	out     *wire.Writer
	log     *proxylog.Logger
	pool    *backend.Pool
	source  *proxyconfig.Source
	results *results.Store
	// config changes together with the pool's servers. It may be read without the lock.
	config atomic.Pointer[proxyconfig.Config]

	// greeted is true once a handshake of either era has been answered, and legacy if that was initialize.
	greeted, legacy bool
	// calls holds every call that is not finished, and queue those that wait, in the order of their arrival.
	calls    map[*call]bool
	queue    []*call
	arrivals int
	// drained, once the input has ended, is closed when no request is unanswered.
	drained chan struct{}

	// view is nil until it is needed. told is an earlier one, if the client has yet to hear of the difference.
	view, told *view
	seen       invoke.Seen
	// listed is what the client was last given as its tools, or nil.
	listed *surface.Surface
	// introduced holds the servers of a hub whose instructions a search has shown.
	introduced map[string]bool
	// misinstructed holds the servers whose instructions are no longer those that the client was given.
	misinstructed map[*backend.Server]bool
	// subscribed holds a legacy client's resources, and listeners a modern one's subscriptions/listen by id.
	subscribed map[string]*backend.Server
	listeners  map[string]listener
	bridge     bridge
	opening    opening
	recorder   recorder

	// garbageNotes counts the calls of noteGarbage since memory was last given back.
	garbageNotes int
}

// Serve runs until the client's input ends, a signal comes or ctx ends, and returns once every server's processes have ended.
func Serve(ctx context.Context, options Options) error {
	p := newProxy(ctx, options)
	defer p.log.Flush()
	defer p.out.Close()
	defer p.results.Close()
	if err := p.source.Load(); err != nil {
		p.pool.Stop(nil)
		return err
	}
	go func() {
		p.resume(options.start.Answered)
		p.read(wire.NewReader(options.In))
		p.drain()
		p.pool.Stop(nil)
	}()
	served := make(chan struct{})
	defer close(served)
	go p.relaySignals(served)
	select {
	case <-p.pool.Stopping():
	case <-p.out.Done():
	}
	p.pool.Stop(nil)
	p.out.Close()
	p.pool.Wait()
	waitFor(p.out.Done(), flushTimeout)
	p.saveRecording()
	return nil
}

func newProxy(ctx context.Context, options Options) *proxy {
	p := &proxy{
		options: options, hub: options.Command.IsHub(), out: wire.NewWriter(options.Out), log: &proxylog.Logger{Out: options.Log},
		calls: map[*call]bool{}, seen: invoke.Seen{}, introduced: map[string]bool{}, misinstructed: map[*backend.Server]bool{},
		subscribed: map[string]*backend.Server{}, listeners: map[string]listener{}, results: results.NewStore(options.Store.Dir),
	}
	p.bridge = bridge{proxy: p, asked: map[string]func(wire.Message){}}
	p.pool = backend.NewPool(ctx, backend.Options{
		Observer: observer{p}, Store: options.Store, Log: p.log, StateDir: options.LogsIn, Hub: p.hub, Timeouts: options.timeouts,
		Ancestry: options.Machine.Getenv(backend.AncestryVariable), BeforeStart: options.beforeStart, Throttle: p.out.Throttle,
		// A start can take long, and the calls that waited for it go by the rules of the moment that they are sent.
		AfterStart: func() { p.source.Refresh() },
	})
	p.source = proxyconfig.NewSource(proxyconfig.Options{
		Command: options.Command, Machine: options.Machine, ClientCommands: options.ClientCommands, Log: p.log,
		Apply: p.configure, Done: p.pool.Stopping(),
	})
	return p
}

// configure serves a new reading of the files. It runs without the lock.
func (p *proxy) configure(config *proxyconfig.Config, large bool) {
	p.pool.Configure(config.Backends(), func() {
		p.config.Store(config)
		p.dropView()
		if large {
			p.noteGarbage()
		}
	})
}

// relaySignals runs without the lock, until done is closed.
func (p *proxy) relaySignals(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case signal := <-p.options.Signals:
			p.pool.Stop(signal)
		}
	}
}

// read takes the client's messages until its input ends. It runs without the lock.
func (p *proxy) read(in *wire.Reader) {
	for {
		message, err := in.Read()
		if opensSession(message.Method) {
			p.noteOpening(in.Line())
		}
		switch bad, isBad := errors.AsType[*wire.BadMessage](err); {
		case isBad:
			p.pool.Do(func() { p.rejectLine(bad) })
		case err != nil:
			return
		case message.Method == "":
			p.pool.Do(func() { p.bridge.takeResponse(message) })
		case message.ID == "":
			p.pool.Do(func() { p.clientNotified(message) })
		default:
			p.accept(message, "")
		}
	}
}

func (p *proxy) rejectLine(bad *wire.BadMessage) {
	p.log.Printf(proxylog.Warn, "rejected a line from the client: %s", bad.Reason)
	failure := wire.Failure(bad.ID, bad.Code, bad.Reason)
	if !bad.Request && p.bridge.awaits(failure.ID) {
		p.bridge.takeResponse(failure)
		return
	}
	if failure.ID == "" {
		failure.ID = "null"
	}
	p.out.Send(failure)
}

// drain follows the end of input, and leaves no request without an answer. It runs without the lock.
func (p *proxy) drain() {
	drained, timeout := make(chan struct{}), drainTimeout
	p.pool.Do(func() {
		if len(p.queue) > 0 {
			timeout = pipedTimeout
		}
		p.drained = drained
	})
	waitFor(drained, timeout)
	p.pool.Do(func() {
		for _, c := range p.callsWhere((*call).attached) {
			p.fail(c, "The proxy's input ended before the answer came. Keep it open for as long as a request is.")
		}
	})
}

func waitFor(done <-chan struct{}, timeout time.Duration) {
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

// noteGarbage has memory given back to the system once the work is over.
func (p *proxy) noteGarbage() {
	p.garbageNotes++
	if p.garbageNotes == 1 {
		p.tidyIfQuiet()
	}
}

func (p *proxy) tidyIfQuiet() {
	before := p.garbageNotes
	p.pool.After(tidyDelay, func() {
		if p.garbageNotes > before {
			p.tidyIfQuiet()
			return
		}
		p.garbageNotes = 0
		go debug.FreeOSMemory()
	})
}
