package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func TestMain(m *testing.M) {
	// The tests mostly wait for timers and processes, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	testserver.Main(m)
}

// A machine is a home and a project, in which any number of proxies can be run.
type machine struct {
	t testing.TB
	Options
}

func newMachine(t testing.TB) *machine {
	root := t.TempDir()
	m := &machine{t: t}
	m.Machine = host.Machine{
		OS: runtime.GOOS, Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "project"), Environ: os.Environ(), SystemRoot: root,
	}
	m.Store = catalog.Store{Dir: filepath.Join(root, "cache")}
	m.write("project/.git/HEAD", "")
	m.write("home/.claude/settings.json", "{}")
	return m
}

// write changes a file in place without ever leaving it empty: a poll that came just then would find a valid
// file with no servers and no rules.
func (m *machine) write(name, text string) string {
	path := filepath.Join(m.Machine.SystemRoot, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		m.t.Fatal(err)
	}
	size, err := file.WriteString(text)
	if err := errors.Join(err, file.Truncate(int64(size)), file.Close()); err != nil {
		m.t.Fatal(err)
	}
	return path
}

// learn stores catalogs as migrate would have.
func (m *machine) learn(servers ...*testserver.Server) {
	for _, server := range servers {
		server.Dir = m.Machine.Dir
		if _, err := m.Store.Learn(m.t.Context(), server.Spec, time.Minute); err != nil {
			m.t.Fatal(err)
		}
	}
}

// hubFile writes a config of many servers, and returns its path.
func (m *machine) hubFile(servers map[string]*testserver.Server) string {
	entries := map[string]any{}
	for name, server := range servers {
		entries[name] = map[string]any{"command": server.Command, "args": server.Args}
	}
	text, _ := json.Marshal(map[string]any{"mcpServers": entries})
	return m.write("home/servers.json", string(text))
}

// wrapping returns the arguments of a proxy for server. It hides its tools, unless flags give another mode.
func wrapping(server *testserver.Server, flags ...string) []string {
	return slices.Concat([]string{"--name", "raw", "--mode", "tool-search"}, flags, []string{"--", server.Command}, server.Args)
}

// A served is a running proxy.
type served struct {
	in  *io.PipeWriter
	out *io.PipeReader
	// stop is like a signal, and done is closed when Serve has returned.
	stop context.CancelFunc
	done chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

func (s *served) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(data)
}

func (s *served) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (c *client) logs(text string) {
	c.t.Helper()
	testserver.Eventually(c.t, "the log has "+text, func() bool { return strings.Contains(c.logged(), text) })
}

func (m *machine) serve(args ...string) *served {
	options := m.Options
	var err error
	options.Command, err = launch.Parse(append([]string{"proxy"}, args...))
	if err != nil {
		m.t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &served{stop: stop, done: make(chan struct{})}
	in, toProxy := io.Pipe()
	fromProxy, out := io.Pipe()
	s.in, s.out, options.In, options.Out, options.Log = toProxy, fromProxy, in, out, s
	go func() {
		defer close(s.done)
		if err := Serve(ctx, options); err != nil {
			m.t.Error(err)
		}
		in.Close()
		out.Close()
	}()
	m.t.Cleanup(func() {
		stop()
		<-s.done
	})
	return s
}

// A client speaks raw JSON to a proxy, from the test's own goroutine.
type client struct {
	*served
	t        testing.TB
	incoming chan wire.Message
	// meta is what its requests carry if it is modern.
	meta   string
	lastID int
	// passed holds the messages that came while another was awaited.
	passed []wire.Message
}

func (m *machine) dial(args ...string) *client {
	c := &client{served: m.serve(args...), t: m.t, incoming: make(chan wire.Message, 1024)}
	go func() {
		defer close(c.incoming)
		for reader := wire.NewReader(c.out); ; {
			message, err := reader.Read()
			if err != nil {
				return
			}
			c.incoming <- message
		}
	}()
	return c
}

func (c *client) legacy(capabilities string) *client {
	c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":`+capabilities+`,"clientInfo":{"name":"test","version":"1"}}`)
	c.send(wire.Message{Method: "notifications/initialized"})
	return c
}

func (c *client) modern(capabilities string) *client {
	c.meta = wire.Object(wire.MetaVersion, wire.Quote(wire.ModernVersion), wire.MetaCapabilities, capabilities)
	return c
}

func (c *client) line(text string) { _, _ = io.WriteString(c.in, text+"\n") }

func (c *client) send(message wire.Message) { c.line(string(message.Append(nil))) }

func (c *client) start(method, params string) (id string) {
	c.lastID++
	id = `"c` + strconv.Itoa(c.lastID) + `"`
	for key, value := range wire.Members(c.meta) {
		params = wire.SetMeta(params, key, value)
	}
	c.send(wire.Message{ID: id, Method: method, Params: params})
	return id
}

func (c *client) await(wanted func(wire.Message) bool) wire.Message {
	c.t.Helper()
	if at := slices.IndexFunc(c.passed, wanted); at >= 0 {
		message := c.passed[at]
		c.passed = slices.Delete(c.passed, at, at+1)
		return message
	}
	for deadline := time.After(time.Minute); ; {
		select {
		case message, open := <-c.incoming:
			if !open {
				c.t.Fatalf("the proxy ended; its log:\n%s", c.logged())
			}
			if wanted(message) {
				return message
			}
			c.passed = append(c.passed, message)
		case <-deadline:
			c.t.Fatalf("nothing came but %.2000v; the log:\n%s", c.passed, c.logged())
		}
	}
}

func (c *client) answer(id string) wire.Message {
	c.t.Helper()
	return c.await(func(m wire.Message) bool { return m.ID == id && m.Method == "" })
}

func (c *client) hear(method string) wire.Message {
	c.t.Helper()
	return c.await(func(m wire.Message) bool { return m.Method == method })
}

func (c *client) request(method, params string) wire.Message {
	c.t.Helper()
	return c.answer(c.start(method, params))
}

func tool(name, arguments string) string {
	return wire.Object("name", wire.Quote(name), "arguments", arguments)
}

func through(name, arguments string) string {
	return tool("use_tool", wire.Object("tool_name", wire.Quote(name), "arguments", arguments))
}

func (c *client) call(params string) string {
	c.t.Helper()
	return said(c.request("tools/call", params))
}

// said sums up the answer to a tool's call: its texts, after "failed: " or "error CODE: " if it is one.
func said(response wire.Message) string {
	if response.Error != "" {
		return "error " + strconv.Itoa(response.Code()) + ": " + gjson.Get(response.Error, "message").Str
	}
	prefix := ""
	if gjson.Get(response.Result, "isError").Bool() {
		prefix = "failed: "
	}
	return prefix + cmp.Or(joined(response.Result, "content.#.text", "\n"), response.Result)
}

func joined(object, path, separator string) string {
	var texts []string
	for _, item := range gjson.Get(object, path).Array() {
		texts = append(texts, item.Str)
	}
	return strings.Join(texts, separator)
}

func (c *client) tools() string {
	c.t.Helper()
	return joined(c.request("tools/list", "").Result, "tools.#.name", " ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.2000s\nwant %.2000s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%.2000s", want, got)
		}
	}
}

// wrapped returns a server whose catalog is stored, and a client that has not yet greeted its proxy. It has been started once.
func wrapped(t testing.TB, serverOptions string, flags ...string) (*testserver.Server, *client) {
	m, server := newMachine(t), testserver.New(t, strings.Fields(serverOptions)...)
	m.learn(server)
	return server, m.dial(wrapping(server, flags...)...)
}
