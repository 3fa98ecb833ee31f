package proxy

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"mcpbudget/internal/replay"
	"mcpbudget/internal/wire"
)

// UseStdio readies this process to be a proxy, whose client is on its standard streams.
func (o *Options) UseStdio() {
	// A client that has gone must end in an error and a clean stop. Ignoring the signal would pass on to servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	o.Signals = signals
	in, inPolled := polled(os.Stdin)
	out, outPolled := polled(os.Stdout)
	o.In, o.Out, o.Log, o.start = wire.Pipe(in), wire.Pipe(out), os.Stderr, replay.Take()
	o.continueStreams()
	if inPolled && outPolled {
		// With no blocking system calls, one thread relays a message without waking another.
		// The change itself takes time and memory, which a proxy that is never called should not spend.
		o.beforeStart = sync.OnceFunc(func() { runtime.GOMAXPROCS(1) })
	}
}
