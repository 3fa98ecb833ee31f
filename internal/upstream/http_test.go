package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

// A site is an HTTP server that records what it is sent.
type site struct {
	spec launch.Spec

	mu   sync.Mutex
	seen []visit
}

type visit struct {
	// what is the JSON-RPC method, or else the HTTP one.
	what, id string
	header   http.Header
}

func newSite(t *testing.T, handle func(http.ResponseWriter, *http.Request, visit)) *site {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		message, _ := wire.Parse(string(body))
		visit := visit{cmp.Or(message.Method, r.Method), message.ID, r.Header.Clone()}
		s.mu.Lock()
		s.seen = append(s.seen, visit)
		s.mu.Unlock()
		handle(w, r, visit)
	}))
	t.Cleanup(server.Close)
	s.spec.URL = server.URL + "/mcp"
	return s
}

func serving(handler http.Handler) func(http.ResponseWriter, *http.Request, visit) {
	return func(w http.ResponseWriter, r *http.Request, _ visit) { handler.ServeHTTP(w, r) }
}

func (s *site) visits(what string) []visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.seen), func(v visit) bool { return v.what != what })
}

func (s *site) connect(t *testing.T, options Options) *Session {
	t.Helper()
	session, err := Connect(t.Context(), s.spec, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close(true) })
	return session
}

// echoServer has one tool, which reports progress and returns its arguments.
func echoServer(schema string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	addEcho(server, "echo", schema)
	return server
}

func addEcho(server *mcp.Server, name, schema string) {
	tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(cmp.Or(schema, `{"type":"object"}`))}
	server.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if token := call.Params.GetProgressToken(); token != nil {
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1})
		}
		return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: call.Params.Arguments}, nil
	})
}

func streamable(server *mcp.Server, options mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
}

func legacySSE(server *mcp.Server) http.Handler {
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func echo(t *testing.T, session *Session, arguments string) error {
	t.Helper()
	result, err := session.Call(t.Context(), "tools/call", `{"name":"echo","_meta":{"progressToken":7},"arguments":`+arguments+`}`)
	if got := wire.Get(result, "structuredContent"); err == nil && got != arguments {
		t.Errorf("got %s, want %s", result, arguments)
	}
	return err
}

func listener() (Options, <-chan string) {
	heard := make(chan string, 100)
	return Options{Receive: func(_ *Session, message wire.Message) { heard <- message.Method }}, heard
}

func TestRemoteTransports(t *testing.T) {
	for _, test := range []struct {
		name                       string
		handler                    http.Handler
		transport                  launch.Transport
		modernClient, modernServer bool
	}{
		{"sessions", streamable(echoServer(""), mcp.StreamableHTTPOptions{}), launch.HTTP, false, false},
		{"sessions, modern client", streamable(echoServer(""), mcp.StreamableHTTPOptions{}), "", true, false},
		{"stateless", streamable(echoServer(""), mcp.StreamableHTTPOptions{Stateless: true}), "", false, false},
		{"modern", streamable(echoServer(""), mcp.StreamableHTTPOptions{Stateless: true}), "", true, true},
		{"sse", legacySSE(echoServer("")), launch.SSE, true, false},
		{"sse by falling back", legacySSE(echoServer("")), "", true, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			site := newSite(t, serving(test.handler))
			site.spec.Transport, site.spec.Headers = test.transport, map[string]string{"x-team": "blue\n"}
			options, heard := listener()
			options.Client = Client{Modern: test.modernClient, Capabilities: "{}"}
			session := site.connect(t, options)
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					if err := echo(t, session, fmt.Sprintf(`{"z":9223372036854775807,"a":%d}`, i)); err != nil {
						t.Error(err)
					}
				})
			}
			calls.Wait()
			if session.Modern != test.modernServer || len(heard) != 20 {
				t.Errorf("modern: %v; %d notifications came before the results", session.Modern, len(heard))
			}
			session.Close(true)
			for _, visit := range slices.Concat(site.visits("tools/call"), site.visits("GET"), site.visits("DELETE")) {
				if visit.header.Get("X-Team") != "blue" || (!strings.HasPrefix(test.name, "sse") && visit.header.Get(versionHeader) == "") {
					t.Errorf("%s had the header %v", visit.what, visit.header)
				}
			}
		})
	}
}

func TestAnAnswerOverSSEDoesNotBreakOffItsPOST(t *testing.T) {
	handler := legacySSE(echoServer(""))
	answered, brokenOff := make(chan struct{}), make(chan bool, 1)
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		handler.ServeHTTP(w, r)
		if v.what != "tools/call" {
			return
		}
		// The status is not sent before the handler returns.
		<-answered
		select {
		case <-r.Context().Done():
			brokenOff <- true
		case <-time.After(100 * time.Millisecond):
			brokenOff <- false
		}
	})
	site.spec.Transport = launch.SSE
	err := echo(t, site.connect(t, Options{}), `{"a":1}`)
	close(answered)
	if err != nil {
		t.Fatal(err)
	}
	if <-brokenOff {
		t.Error("the connection was closed, and another call might have been using it")
	}
}

func TestAnAuditAsksForTheModernEraFirst(t *testing.T) {
	for _, stateless := range []bool{true, false} {
		site := newSite(t, serving(streamable(echoServer(""), mcp.StreamableHTTPOptions{Stateless: stateless})))
		site.connect(t, Options{})
		if len(site.visits("server/discover")) != 1 {
			t.Errorf("stateless: %v; it asked %d times", stateless, len(site.visits("server/discover")))
		}
	}
}

func TestSessionIsEnded(t *testing.T) {
	site := newSite(t, serving(streamable(echoServer(""), mcp.StreamableHTTPOptions{})))
	site.connect(t, Options{}).Close(true)
	testserver.Eventually(t, "the session is deleted", func() bool { return len(site.visits("DELETE")) == 1 })
	if listened := site.visits("GET"); len(listened) > 0 {
		t.Error("an audit opened the GET stream")
	}
}

func TestGETStreamIsHeardAndReopened(t *testing.T) {
	var streams atomic.Int32
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		if v.what != "GET" {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", eventStreamType)
		if n := streams.Add(1); n <= 3 {
			id := map[int32]string{2: "retry: 1\nid: second\n"}[n]
			fmt.Fprintf(w, "%sdata: {\"jsonrpc\":\"2.0\",\"method\":\"%d after %s\"}\n\n", id, n, r.Header.Get("Last-Event-ID"))
		}
	})
	options, heard := listener()
	site.connect(t, options)
	if got := []string{<-heard, <-heard, <-heard}; !slices.Equal(got, []string{"1 after ", "2 after ", "3 after second"}) {
		t.Errorf("heard %q", got)
	}
}

func TestExpiredSessionIsRenewed(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		var expired sync.Map
		var executed atomic.Int32
		handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{JSONResponse: true})
		site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
			if _, gone := expired.Load(v.header.Get(sessionHeader)); gone {
				http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session"}}`, status)
				return
			}
			if v.what == "tools/call" {
				executed.Add(1)
			}
			handler.ServeHTTP(w, r)
		})
		session := site.connect(t, Options{})
		if _, err := session.Call(t.Context(), "logging/setLevel", `{"level":"debug"}`); err != nil {
			t.Fatal(err)
		}
		expired.Store(site.visits("logging/setLevel")[0].header.Get(sessionHeader), true)
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				if err := echo(t, session, "{}"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		got := fmt.Sprint(executed.Load(), len(site.visits("initialize")), len(site.visits("logging/setLevel")), session.StateLost(), session.StateLost())
		if want := "10 2 2 true false"; got != want {
			t.Errorf("%d: calls, handshakes, log levels and reports are %s, want %s", status, got, want)
		}
	}
}

func TestAFailedCallIsNotRepeatedAndFailsAlone(t *testing.T) {
	answer := func(status int, kind, body string) func(http.ResponseWriter, visit) {
		return func(w http.ResponseWriter, v visit) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "ID", v.id))
		}
	}
	const limit = 1 << 20
	huge := `{"jsonrpc":"2.0","id":ID,"result":"` + strings.Repeat("a", limit) + `"}`
	for want, fault := range map[string]func(http.ResponseWriter, visit){
		"broke off: EOF":                      func(http.ResponseWriter, visit) { panic(http.ErrAbortHandler) },
		"HTTP 429 Too Many Requests: slower":  answer(429, "text/plain", "slower"),
		"HTTP 502 Bad Gateway with an HTML":   answer(502, "text/html", "<html>"),
		"HTTP 400 Bad Request: no session_id": answer(400, "text/plain", "no session_id"),
		"failed with error -32602: unknown":   answer(404, "application/json", `{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":"unknown"}}`),
		"failed with error 7: mine":           answer(500, "application/json", `{"jsonrpc":"2.0","id":ID,"error":{"code":7,"message":"mine"}}`),
		"terminated without response":         answer(200, eventStreamType, ": nothing\n\n"),
		"failed to decode response":           answer(200, "application/json", `{"jsonrpc":`),
		"HTTP 202 Accepted with no answer":    answer(202, "", ""),
		"over the limit of 1 MB":              answer(200, "application/json", huge),
		"exceeded 1048576 bytes":              answer(200, eventStreamType, "data: "+huge+"\n\n"),
	} {
		var failing atomic.Bool
		handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{JSONResponse: true})
		site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
			if failing.Swap(false) {
				fault(w, v)
			} else {
				handler.ServeHTTP(w, r)
			}
		})
		site.spec.Headers = map[string]string{"Idempotency-Key": "1"} // This invites net/http to retry.
		session := site.connect(t, Options{})
		session.transport.(*remote).endpoint.limit = limit
		failing.Store(true)
		if err := echo(t, session, "{}"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := echo(t, session, "{}"); err != nil || len(site.visits("tools/call")) != 2 {
			t.Errorf("after %q: %v, with %d calls sent", want, err, len(site.visits("tools/call")))
		}
	}
}

func TestHarmlessRequestsAreRetried(t *testing.T) {
	var site *site
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	site = newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		if status := map[string]int{"initialize": 429, "tools/list": 503}[v.what]; status != 0 && len(site.visits(v.what)) == 1 {
			w.WriteHeader(status)
		} else {
			handler.ServeHTTP(w, r)
		}
	})
	if _, err := site.connect(t, Options{}).Call(t.Context(), "tools/list", "{}"); err != nil {
		t.Error(err)
	}
}

func TestResultKeepsItsBytesOnOneLine(t *testing.T) {
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		if v.what != "tools/call" {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		fmt.Fprintf(w, "{\"jsonrpc\":\"2.0\",\"id\":%q,\"result\":{\r\n\"z\":1.0,\n\"a\":\"<\\u00e9\\n\"}}", v.id)
	})
	got, err := site.connect(t, Options{}).Call(t.Context(), "tools/call", "{}")
	if want := `{"z":1.0,"a":"<\u00e9\n"}`; got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestCancellingAModernCallClosesItsResponse(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	closed := make(chan struct{})
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{Stateless: true})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		if v.what != "prompts/get" {
			handler.ServeHTTP(w, r)
			return
		}
		cancel()
		<-r.Context().Done()
		close(closed)
	})
	if _, err := site.connect(t, Options{Client: Client{Modern: true}}).Call(ctx, "prompts/get", "{}"); err == nil {
		t.Error("the call succeeded")
	}
	<-closed
}

func TestMarkedArgumentsTravelInHeaders(t *testing.T) {
	const schema = `{"type":"object","properties":{"s":{"type":"string","x-mcp-header":"%s"},"on":{"type":"boolean","x-mcp-header":"On"},
		"in":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}`
	server := echoServer(fmt.Sprintf(schema, "Region"))
	site := newSite(t, serving(streamable(server, mcp.StreamableHTTPOptions{Stateless: true})))
	session := site.connect(t, Options{Client: Client{Modern: true}})
	// The go-sdk refuses a call whose headers and arguments differ.
	for _, arguments := range []string{`{"s":"eu","on":false,"in":{"n":-4}}`, `{"s":null}`, `{"s":"é\n"}`, `{"s":" a"}`, `{"s":"=?base64?YQ==?="}`, `{"s":""}`} {
		if err := echo(t, session, arguments); err != nil {
			t.Errorf("%s: %v", arguments, err)
		}
	}
	addEcho(server, "echo", fmt.Sprintf(schema, "Zone"))
	if err := echo(t, session, `{"s":"eu"}`); err != nil || len(site.visits("tools/list")) != 2 {
		t.Errorf("after the schema changed: %v, with %d lists", err, len(site.visits("tools/list")))
	}
}

func TestToolsWithInvalidMarksAreDropped(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for schema, valid := range map[string]bool{
		`{"properties":{"a":` + marked + `}}`:                                     true,
		`{"properties":{"x-mcp-header":{"default":{"x-mcp-header":1}}}}`:          true,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:               false,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`:             false,
		`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`:                false,
		`{"properties":{"a":` + marked + `,"b":` + strings.ToLower(marked) + `}}`: false,
		`{"properties":{"a":{"items":{"properties":{"b":` + marked + `}}}}}`:      false,
		`{"anyOf":[{"properties":{"a":` + marked + `}}]}`:                         false,
		`{"$defs":{"a":` + marked + `}}`:                                          false,
		marked:                                                                    false,
	} {
		page := `{"tools":[{"name":"a"},{"name":"b","inputSchema":` + schema + `}]}`
		want := map[bool]string{true: page, false: `{"tools":[{"name":"a"}]}`}[valid]
		if got := new(toolHeaders).learn(page, func(string) {}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
