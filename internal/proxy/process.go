package proxy

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// Stdio readies this process to be a proxy, and returns its input and output.
func Stdio() (in, out *os.File) {
	// A client that has gone must end in an error and a clean stop. Ignoring the signal would pass on to servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	in, inPolled := polled(os.Stdin)
	out, outPolled := polled(os.Stdout)
	if inPolled && outPolled {
		// With no blocking system calls, one thread relays a message without waking another.
		runtime.GOMAXPROCS(1)
	}
	return in, out
}

// worthTidying reports whether the heap holds enough for a collection to free more than the collector itself takes.
func worthTidying() bool {
	const least = 3 << 20
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapSys-memory.HeapReleased > least
}
