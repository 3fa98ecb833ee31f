// Package proxy is the MCP server that clients launch. It answers from catalogs, starts a server when a call needs it,
// and relays all else as it was sent.
//
// One mutex guards all state. Nothing that holds it waits for a peer: a request that cannot go on yet is put aside,
// and is routed afresh, under the rules of that moment, whenever something changes.
package proxy

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
	"mcpbudget/internal/workspace"
)

const (
	// drainPatience is how long open calls may still be answered after the client's input has ended.
	drainPatience = 500 * time.Millisecond
	// pipedPatience takes its place when a call has yet to reach its server, as when a script pipes its requests in.
	pipedPatience = 4 * time.Second
	// flushPatience is how long the last answers may wait for a client that does not read.
	flushPatience = 100 * time.Millisecond
)

// Options say what to serve and where.
type Options struct {
	Command launch.Proxy
	// Version is the one that a hub gives as its own.
	Version string
	Machine workspace.Machine
	// ClientCommands are the command lines of our ancestors, which may hold rules.
	ClientCommands [][]string
	Store          catalog.Store

	// In and Out lead to the client. Log gets our remarks and the servers' stderr.
	In       io.Reader
	Out, Log io.Writer
	// Signals brings the client's signals. The first ends the proxy, and each is passed on to its servers.
	Signals <-chan os.Signal
	// idleTimeout, if set, takes the place of defaultIdleTimeout.
	idleTimeout time.Duration
	// beforeStart, if set, is called when a server is about to be started for a call.
	beforeStart func()
}

type proxy struct {
	options Options
	out     *wire.Writer
	log     logger
	// life ends at shutdown, and tasks counts the goroutines that own a server's processes.
	life  context.Context
	tasks sync.WaitGroup

	mu sync.Mutex
	serving
	// view is nil until it is needed. told is an earlier one, if the client has yet to hear of the difference.
	view, told *view
	// introduced holds the servers of a hub whose instructions a search has shown.
	introduced map[string]bool
	// lookedUp holds the definitions that the model has been shown.
	lookedUp map[definition]bool

	client upstream.Client
	// greeted is true once a handshake of either era has been answered.
	greeted bool
	// legacy is true once the client has sent initialize, and logLevel is what it then set.
	legacy   bool
	logLevel string
	// calls holds the unanswered requests by the client's id, and waiting those that are put aside.
	calls   map[string]*call
	waiting []*call
	// parkedCalls holds, by handle, the calls whose client has gone for input.
	parkedCalls map[string]*call
	// drained, once the input has ended, is closed when no call is open.
	drained chan struct{}
	questions
	subscriptions
	stopping
}

// Serve runs until the client's input ends, a signal comes or ctx ends, and returns once every server's processes have ended.
func Serve(ctx context.Context, options Options) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	p := &proxy{
		options: options, log: logger{out: options.Log}, life: ctx, out: wire.NewWriter(options.Out),
		calls: map[string]*call{}, introduced: map[string]bool{}, lookedUp: map[definition]bool{},
	}
	defer p.log.flush()
	defer p.out.Close()
	if err := p.begin(); err != nil {
		return err
	}
	finished := make(chan struct{})
	go func() {
		p.read(wire.NewReader(options.In))
		p.drain()
		close(finished)
	}()
	go p.patrol()
	served := make(chan struct{})
	defer close(served)
	go p.relaySignals(end, served)
	select {
	case <-finished:
	case <-ctx.Done():
	case <-p.out.Done():
	}
	// No task begins once life has ended under the lock.
	p.locked(end)
	p.out.Close()
	p.tasks.Wait()
	waitFor(p.out.Done(), flushPatience)
	return nil
}

func waitFor(done <-chan struct{}, patience time.Duration) {
	select {
	case <-done:
	case <-time.After(patience):
	}
}

func (p *proxy) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

// after runs work under the lock when delay has passed.
func (p *proxy) after(delay time.Duration, work func()) *time.Timer {
	return time.AfterFunc(delay, func() { p.locked(work) })
}

// task runs work, without the lock, in a goroutine that shutdown waits for.
func (p *proxy) task(work func()) {
	if p.life.Err() == nil {
		p.tasks.Go(work)
	}
}

func (p *proxy) read(in *wire.Reader) {
	for {
		message, err := in.Read()
		if bad, ok := errors.AsType[*wire.BadMessage](err); ok {
			p.locked(func() { p.rejectLine(bad) })
		} else if err != nil {
			return
		} else {
			p.locked(func() { p.fromClient(message) })
		}
	}
}

func (p *proxy) fromClient(message wire.Message) {
	switch {
	case message.Method == "":
		p.answerQuestion(message)
	case message.ID == "":
		p.clientNotified(message)
	default:
		p.accept(message)
	}
}

func (p *proxy) rejectLine(bad *wire.BadMessage) {
	p.log.printf(warn, "rejected a line from the client: %s", bad.Reason)
	failure := wire.Failure(bad.ID, bad.Code, bad.Reason)
	if !bad.Request && p.answerQuestion(failure) {
		return
	}
	if failure.ID == "" {
		failure.ID = "null"
	}
	p.out.Send(failure)
}

// drain follows the end of input, and leaves no request without an answer.
func (p *proxy) drain() {
	drained, patience := make(chan struct{}), drainPatience
	p.locked(func() {
		if slices.ContainsFunc(p.waiting, func(c *call) bool { return !c.over }) {
			patience = pipedPatience
		}
		p.drained = drained
		p.noteDrained()
	})
	waitFor(drained, patience)
	p.locked(func() {
		for _, c := range p.calls {
			p.fail(c, "The proxy's input ended before the answer came. Keep it open for as long as a request is.")
		}
	})
}

func (p *proxy) noteDrained() {
	if p.drained != nil && len(p.calls) == 0 {
		close(p.drained)
		p.drained = nil
	}
}
