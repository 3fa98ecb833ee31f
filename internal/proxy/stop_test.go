package proxy

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

const withheld = "failed: This call was not run: the raw server was restarted, so its state from earlier calls was reset, " +
	"such as an open transaction, page or session. Set up again whatever this call depends on, if anything, and repeat it."

// shortIdle stands for the default idle timeout, and manyIdles is long enough for that to pass many times.
const shortIdle, manyIdles = 20 * time.Millisecond, 400 * time.Millisecond

func (m *machine) ledger(options ...string) *testserver.Server {
	server := testserver.New(m.t, append(options, "ledger")...)
	m.learn(server)
	return server
}

func (m *machine) open(server *testserver.Server, flags ...string) *client {
	return m.dial(wrapping(server, append(flags, "--mode", "passthrough")...)...).legacy("{}")
}

func TestDefaultIdleStopSparesAServerThatWasWrittenTo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.timeouts.Idle = shortIdle
	server := m.ledger()
	c := m.open(server)
	equal(t, c.call(tool("read", "")), "read")
	stopped(t, server)
	equal(t, c.call(tool("write", "")), "write"+resetNote)
	time.Sleep(manyIdles)
	equal(t, c.call(tool("read", "")), "read")
	time.Sleep(manyIdles)
	equal(t, server.Running(), 1)
}

func TestDefaultIdleStopSparesAServerThatHadToBeKilled(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.timeouts.Idle = shortIdle
	server := m.ledger("stubborn")
	c := m.open(server)
	c.call(tool("read", ""))
	time.Sleep(manyIdles)
	equal(t, c.call(tool("read", "")), "read")
	equal(t, server.Starts(), 2)

	// A proxy's own stop teaches the next one too.
	equal(t, os.RemoveAll(m.Store.Dir), nil)
	c.in.Close()
	<-c.done
	equal(t, m.Store.Entry(server.Spec).Forced(), true)
}

func TestAServerThatHadToBeKilledIsKeptAfterItConfirmsItsCatalog(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.timeouts.Linger = shortIdle
	server := m.ledger("stubborn")
	old := *m.Store.Cached(server.Spec)
	old.Learned = old.Learned.AddDate(0, -1, 0)
	equal(t, m.Store.Entry(server.Spec).Save(&old), nil)
	c := m.open(server)
	c.tools()
	testserver.Eventually(t, "the server is listed again", func() bool { return time.Since(m.Store.Cached(server.Spec).Learned) < time.Hour })
	time.Sleep(manyIdles)
	c.call(tool("read", ""))
	equal(t, server.Starts(), 2)
}

func TestAStopWithoutForceIsRememberedToo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	server := m.ledger()
	marks, _ := filepath.Glob(filepath.Join(m.Store.Dir, "catalogs", "*"))
	equal(t, os.WriteFile(filepath.Join(marks[0], "forced"), nil, 0o600), nil)
	equal(t, m.Store.Entry(server.Spec).Forced(), true)
	c := m.open(server)
	c.call(tool("read", ""))
	c.in.Close()
	<-c.done
	equal(t, m.Store.Entry(server.Spec).Forced(), false)
}

func TestAServerThatTalksIsNotIdle(t *testing.T) {
	t.Parallel()
	for _, job := range []string{"talk", "mutter"} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			server := m.ledger("until=" + filepath.Join(m.Machine.SystemRoot, "done"))
			m.open(server, "--idle-timeout", "1s").call(tool(job, ""))
			time.Sleep(2 * time.Second)
			equal(t, server.Running(), 1)
			m.write("done", "")
			stopped(t, server)
		})
	}
}

func TestNoDestructiveCallRunsOnLostStateUntold(t *testing.T) {
	t.Parallel()
	note := wire.Quote(strings.TrimSpace(resetNote))
	const rows = `{"rows":3}`
	for _, test := range []struct{ before, after, text, structured string }{
		{"write", "erase", withheld, ""},
		{"write", "write", "write" + resetNote, ""},
		{"write", "read", "read" + resetNote, ""},
		{"write", "loose", resetNote[1:], wire.Set(rows, "mcpbudget", note)},
		{"read", "erase", "erase" + resetNote, ""},
		{"read", "shaped", resetNote[1:], rows},
	} {
		t.Run(test.before+" then "+test.after, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			server := m.ledger()
			m.write("project/.mcpbudget.json", `{"settings":{"idleTimeout":"200ms"}}`)
			c := m.open(server)
			c.call(tool(test.before, ""))
			stopped(t, server)
			answer := c.request("tools/call", tool(test.after, ""))
			equal(t, said(answer), test.text)
			equal(t, wire.Get(answer.Result, "structuredContent"), test.structured)
			equal(t, len(server.Events("tools/call")) == 1, test.text == withheld)
			contains(t, c.call(tool("write", "")), "write")
		})
	}
}

func TestACrashBetweenCallsIsToldBeforeTheNextRuns(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	server := m.ledger()
	c := m.open(server)
	c.call(tool("write", ""))
	pid := must(strconv.Atoi(server.Events("start")[1]))(t)
	equal(t, must(os.FindProcess(pid))(t).Kill(), nil)
	c.logs("raw stopped")
	equal(t, c.call(tool("erase", "")), withheld)
	equal(t, c.call(tool("erase", "")), "erase")
}

func TestAnExpiredSessionIsToldBeforeTheNextCallRuns(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	var last atomic.Value
	var expired sync.Map
	remote := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true)}, Name: "write"}, func(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		last.Store(request.Session.ID())
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strconv.Itoa(int(runs.Add(1)))}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, gone := expired.Load(r.Header.Get("Mcp-Session-Id")); gone {
			http.NotFound(w, r)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(site.Close)
	c := newMachine(t).dial("--name", "raw", "--mode", "passthrough", "--url", site.URL).legacy("{}")
	equal(t, c.call(tool("write", "{}")), "1")
	expired.Store(last.Load(), true)
	equal(t, c.call(tool("write", "{}")), withheld)
	equal(t, c.call(tool("write", "{}")), "2")
}

func TestAServerIsStoppedAsItsClientStopsUs(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{nil, os.Interrupt, syscall.SIGTERM} {
		if signal != nil && runtime.GOOS == "windows" {
			continue
		}
		want := "<nil>"
		if signal != nil {
			want = signal.String()
		}
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m, signals := newMachine(t), make(chan os.Signal, 1)
			m.Signals = signals
			server := m.ledger("saves")
			c := m.open(server)
			c.call(tool("write", ""))
			if signal == nil {
				c.in.Close()
			} else {
				signals <- signal
			}
			<-c.done
			saves := server.Events("saved")
			equal(t, len(saves), 2) // The first is the audit's.
			equal(t, saves[len(saves)-1], want)
		})
	}
}

func TestStartLimitIsAtLeastTheClients(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Machine.Environ = append(m.Machine.Environ, "MCP_TIMEOUT=60000")
	c := m.open(testserver.New(t, "ledger", "delay=200ms"), "--startup-timeout", "10ms")
	equal(t, c.call(tool("read", "")), "read")
}

func TestAnswersWithTheIDSpelledOtherwise(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{"%s.0", "%se0", `"%s"`, `"%s.0"`} {
		m := newMachine(t)
		equal(t, m.open(m.ledger("id="+spelling)).call(tool("read", "")), "read")
	}
}

func TestClientSpellsIDsOtherwise(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	id := c.legacy(`{"elicitation":{}}`).start("tools/call", through("ask", ""))
	c.send(wire.Message{ID: c.hear("elicitation/create").ID + ".0", Result: `{"action":"decline"}`})
	equal(t, said(c.answer(id)), `{"action":"decline"}`)

	c.send(wire.Message{ID: "7", Method: "tools/call", Params: through("wait", "")})
	c.send(wire.Message{Method: wire.Cancelled, Params: `{"requestId":7.0}`})
	testserver.Eventually(t, "the call is cancelled", func() bool { return len(server.Events(wire.Cancelled)) == 1 })
}
