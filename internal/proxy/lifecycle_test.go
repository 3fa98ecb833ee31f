package proxy

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

const resetNote = "\nNote: the raw server was restarted before this call, so its state from earlier calls was reset."

func stopped(t *testing.T, server *testserver.Server) {
	t.Helper()
	testserver.Eventually(t, "the server stops", func() bool { return server.Running() == 0 })
}

func TestFiftyFirstCallsShareOneProcess(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	c.legacy("{}")
	var ids []string
	for range 50 {
		ids = append(ids, c.start("tools/call", through("wait", "")))
	}
	// None is answered until all fifty are with the server.
	c.call(through("release", ""))
	for _, id := range ids {
		equal(t, said(c.answer(id)), "released")
	}
	equal(t, server.Starts(), 2)
}

func TestCrash(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	waiting := c.legacy("{}").start("tools/call", through("wait", ""))
	const want = "failed: raw stopped: the server ended with exit status 3; stderr: out of cheese"
	equal(t, c.call(through("crash", "")), want)
	equal(t, said(c.answer(waiting)), want)
	equal(t, c.call(through("release", "")), "/release"+resetNote)
	equal(t, c.call(through("release", "")), "/release")
	equal(t, len(server.Events("tools/call")), 4)
	c.logs("out of cheese")
}

func TestUnreadStderrHoldsUpNothing(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "")
	// Every write to the log waits for this lock.
	c.mu.Lock()
	defer c.mu.Unlock()
	contains(t, c.legacy("{}").call(through("crash", "")), "out of cheese")
	equal(t, c.call(through("release", "")), "/release"+resetNote)
	c.stop()
	<-c.done
}

func TestCrashLoopBacksOff(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	c.legacy("{}")
	for !strings.Contains(c.call(through("crash", "")), "is not tried again") {
		if server.Starts() > 12 {
			t.Fatal("there is no back-off")
		}
	}
}

func TestServerThatCannotStart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Machine.Environ = append(m.Machine.Environ, "TOKEN=ghp_DUMMYSECRET0123456789012345678901234")
	c := m.dial(wrapping(testserver.New(t, "exit=initialize"))...)
	equal(t, said(c.request("initialize", "{}")), "error -32603: raw could not start: the server ended with exit status 4; stderr: Error: bad token ***")
	c.logs("could not start")
	equal(t, strings.Contains(c.logged(), "DUMMYSECRET"), false)
}

func TestIdleStop(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ begin, end [2]string }{
		"a call":         {[2]string{"tools/call", through("wait", "")}, [2]string{"tools/call", through("release", "")}},
		"a child":        {[2]string{"tools/call", through("spawn", "")}, [2]string{"tools/call", through("reap", "")}},
		"a subscription": {[2]string{"resources/subscribe", `{"uri":"a"}`}, [2]string{"resources/unsubscribe", `{"uri":"a"}`}},
	} {
		t.Run("waits for "+name, func(t *testing.T) {
			t.Parallel()
			server, c := wrapped(t, "", "--idle-timeout", "20ms")
			c.legacy("{}").start(test.begin[0], test.begin[1])
			c.call(through("echo", ""))
			time.Sleep(200 * time.Millisecond)
			if *fullSoak {
				time.Sleep(70 * time.Second)
			}
			equal(t, c.call(through("log", "")), "/log")
			c.request(test.end[0], test.end[1])
			stopped(t, server)
			equal(t, c.call(through("log", "")), "/log"+resetNote)
			equal(t, c.call(through("log", "")), "/log")
		})
	}
}

func TestRestartRestoresTheSession(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	c.legacy(`{"roots":{}}`).request("logging/setLevel", `{"level":"error"}`)
	c.request("resources/subscribe", `{"uri":"a"}`)
	c.call(through("crash", ""))
	testserver.Eventually(t, "the subscription is made again", func() bool { return len(server.Events("resources/subscribe")) == 2 })
	equal(t, strings.Join(server.Events("logging/setLevel"), ""), `{"level":"error"}{"level":"error"}`)
	equal(t, server.Events("initialize")[2], `{"protocolVersion":"2025-06-18","capabilities":{"roots":{}},"clientInfo":{"name":"test","version":"1"}}`)
}

func TestTheTreeEndsWithTheProxy(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*client){
		"end of input": func(c *client) { c.in.Close() },
		"signal":       func(c *client) { c.stop() },
		"closed output": func(c *client) {
			c.out.Close()
			c.start("ping", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, c := wrapped(t, "stubborn")
			c.legacy("{}").start("tools/call", through("wait", ""))
			c.call(through("spawn", ""))
			testserver.Eventually(t, "the child starts", func() bool { return server.Running() == 2 })
			end(c)
			<-c.done
			equal(t, server.Running(), 0)
		})
	}
}

func TestEndOfInputLeavesNoRequestUnanswered(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "slow")
	id := c.legacy("{}").start("tools/call", through("release", ""))
	c.in.Close()
	equal(t, said(c.answer(id)), "/release")

	_, c = wrapped(t, "")
	id = c.legacy("{}").start("tools/call", through("wait", ""))
	c.call(through("echo", ""))
	c.in.Close()
	contains(t, said(c.answer(id)), "failed: The proxy's input ended")
}

func TestCache(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	server := testserver.New(t, "tools="+m.write("tools", "old"))
	open := func(capabilities string) *client {
		return m.dial(wrapping(server, "--mode", "passthrough", "--include", "old", "--include", "new", "--include", "sample", "--include", "echo")...).legacy(capabilities)
	}
	equal(t, open("{}").tools(), "echo old")
	stopped(t, server)

	m.write("tools", "new")
	c := open("{}")
	equal(t, c.tools(), "echo old")
	equal(t, server.Starts(), 1)
	equal(t, c.call(tool("old", "")), "error -32602: Unknown tool: old")
	c.hear(wire.ToolsChanged)
	equal(t, open("{}").tools(), "echo new")

	c = open(`{"sampling":{}}`)
	c.call(tool("echo", ""))
	c.hear(wire.ToolsChanged)
	equal(t, open(`{"sampling":{}}`).tools(), "sample echo new")
	equal(t, open("{}").tools(), "echo new")
	equal(t, server.Starts(), 3)

	m.Store.Dir = filepath.Join(m.write("a-file", ""), "cache")
	c = open("{}")
	equal(t, c.call(tool("new", "")), "/new")
	c.logs("the catalog could not be kept")
}

func TestAToolCanBeUsedAsSoonAsItIsAnnounced(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "")
	c.legacy("{}").call(through("grow", ""))
	equal(t, c.call(through("grown", "")), "/grown")
	c.hear(wire.ToolsChanged)
}

var fullSoak = flag.Bool("soak", false, "run TestSoak with 100,000 calls and 200 crashes, and TestIdleStop with a call of 70 s")

func TestSoak(t *testing.T) {
	rounds, calls := 4, 100
	if *fullSoak {
		rounds, calls = 200, 500
	}
	server, c := wrapped(t, "quiet", "--idle-timeout", "30ms", "--log-level", "error")
	c.legacy("{}")
	var early usage
	for round := range rounds {
		var ids []string
		for at := range calls {
			if at == calls/2 {
				ids = append(ids, c.start("tools/call", through("crash", "")))
			}
			ids = append(ids, c.start("tools/call", through("echo", "")))
			if len(ids) < 20 {
				continue
			}
			for _, id := range ids {
				c.answer(id)
			}
			ids = nil
		}
		for _, id := range ids {
			c.answer(id)
		}
		contains(t, c.call(through("echo", `{"last":true}`)), `"last":true`)
		stopped(t, server)
		if round == rounds/4 {
			early = measure()
		}
	}
	// A call that had been answered twice would have left a message behind.
	c.request("ping", "")
	equal(t, len(c.passed), 0)
	var late usage
	testserver.Eventually(t, "the proxy holds no more than it did early on", func() bool {
		late = measure()
		return late.descriptors <= early.descriptors+1 && late.goroutines <= early.goroutines+1 && late.heap <= early.heap+1<<20
	})
	t.Logf("%d starts; early %+v, late %+v", server.Starts(), early, late)
}

type usage struct{ descriptors, goroutines, heap int }

func measure() usage {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd")
	return usage{len(descriptors), runtime.NumGoroutine(), int(memory.HeapAlloc)}
}
