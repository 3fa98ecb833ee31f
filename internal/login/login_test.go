package login

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/analyze"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/oauth/oauthtest"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/userdir"
)

// A site is a protected server and its issuer. Listing takes the scope "read", and calling callScope.
type site struct {
	*testing.T
	issuer *oauthtest.Issuer
	spec   launch.Spec
}

func newSite(t *testing.T, callScope string) site {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	issuer := oauthtest.Start()
	t.Cleanup(issuer.Close)
	clock := sampleserver.New("clock")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return clock }, &mcp.StreamableHTTPOptions{Stateless: true})
	server := httptest.NewServer(issuer.Protect(handler, func(r *http.Request) string {
		if r.Header.Get("Mcp-Method") == "prompts/get" {
			return callScope
		}
		return "read"
	}))
	t.Cleanup(server.Close)
	return site{t, issuer, launch.Spec{URL: server.URL + "/mcp"}}
}

// A reader stands for the user, who acts on the address that is printed.
type reader func(address string)

func (r reader) Write(prompt []byte) (int, error) {
	go r(strings.TrimSpace(strings.Split(string(prompt), "\n")[2]))
	return len(prompt), nil
}

func (s site) login(user reader, input io.Reader) error {
	_, err := In(s.Context(), s.spec, Options{NoBrowser: true, Timeout: time.Minute, Prompts: user, Input: input})
	return err
}

func (s site) mustLogin() {
	s.Helper()
	if err := s.login(oauthtest.Browse, strings.NewReader("")); err != nil {
		s.Fatal(err)
	}
}

// use returns nil if the request gets past the server's guard.
func (s site) use(method string) error {
	session, err := upstream.Connect(s.Context(), s.spec, upstream.Options{Name: "wiki", Client: upstream.Client{Modern: true}})
	if err != nil {
		return err
	}
	defer session.Close(true)
	_, err = session.Call(s.Context(), method, `{"name":"any"}`)
	if _, answered := errors.AsType[*upstream.Refusal](err); answered {
		return nil
	}
	return err
}

func (s site) expect(err error, want string) {
	s.Helper()
	if got := fmt.Sprint(err); got != want {
		s.Errorf("got %q, want %q", got, want)
	}
}

func (s site) tokenFile() string {
	files, _ := filepath.Glob(filepath.Join(userdir.State(), "oauth", "*.json"))
	if len(files) != 1 {
		s.Fatalf("token files: %q", files)
	}
	return files[0]
}

const needsLogin = "the server needs a sign-in: run `mcpbudget login wiki`"

func TestLoginAndLogout(t *testing.T) {
	s := newSite(t, "read")
	s.expect(s.use("tools/list"), needsLogin)
	s.mustLogin()
	s.expect(s.use("tools/list"), "<nil>")

	for _, path := range []string{s.tokenFile(), filepath.Dir(s.tokenFile())} {
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	stored, _ := os.ReadFile(s.tokenFile())
	for _, want := range []string{`"version": 1`, `"issuer": "` + s.issuer.URL, `"resource": "` + strings.TrimSuffix(s.spec.URL, "mcp")} {
		if !strings.Contains(string(stored), want) {
			t.Errorf("%s lacks %s", stored, want)
		}
	}
	other := s
	other.spec.URL += "/other"
	s.expect(other.use("tools/list"), needsLogin)

	for _, want := range []bool{true, false} {
		if got, err := Out(t.Context(), s.spec); got != want || err != nil {
			t.Errorf("Out() = %v, %v; want %v", got, err, want)
		}
	}
	s.expect(s.use("tools/list"), needsLogin)
	if revoked := s.issuer.With(nil).Revoked; revoked != 1 {
		t.Errorf("revoked %d times", revoked)
	}
}

func TestRacingConnectionsRefreshOnce(t *testing.T) {
	s := newSite(t, "read")
	s.mustLogin()
	for round := 1; round <= 3; round++ {
		s.issuer.Expire(false)
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() { s.expect(s.use("tools/list"), "<nil>") })
		}
		racers.Wait()
		if got := s.issuer.With(nil).Refreshes; got != round {
			t.Fatalf("%d refreshes after round %d", got, round)
		}
	}
}

func TestExpiredTokenIsRefreshedBeforeUse(t *testing.T) {
	s := newSite(t, "read")
	s.issuer.With(func(state *oauthtest.State) { state.Lifetime = -1 })
	s.mustLogin()
	before := s.issuer.With(func(state *oauthtest.State) { state.Lifetime = 0 }).Refreshes
	s.expect(s.use("tools/list"), "<nil>")
	if got := s.issuer.With(nil).Refreshes - before; got != 1 {
		t.Errorf("%d refreshes", got)
	}
}

func TestSignInOutlastsAnOutageButNotARevocation(t *testing.T) {
	s := newSite(t, "read")
	s.mustLogin()
	s.issuer.Expire(false)
	s.issuer.With(func(state *oauthtest.State) { state.Down = true })
	s.expect(s.use("tools/list"), "cannot refresh the sign-in: the token endpoint answered HTTP 503")
	s.issuer.With(func(state *oauthtest.State) { state.Down = false })
	s.expect(s.use("tools/list"), "<nil>")

	s.issuer.Expire(true)
	s.expect(s.use("tools/list"), "the server no longer accepts the stored sign-in: run `mcpbudget login wiki`")
	s.mustLogin()
	s.expect(s.use("tools/list"), "<nil>")
}

func TestLoginAddsTheScopeThatACallLacked(t *testing.T) {
	s := newSite(t, "write")
	s.mustLogin()
	s.expect(s.use("prompts/get"), "the server needs a sign-in with more permissions: run `mcpbudget login wiki`")
	s.mustLogin()
	s.expect(s.use("prompts/get"), "<nil>")
	if got := s.issuer.With(nil).Scope; got != "read write" && got != "write read" {
		t.Errorf("scope %q", got)
	}
}

func TestPastedAddressFinishesTheSignIn(t *testing.T) {
	s := newSite(t, "read")
	input, keyboard := io.Pipe()
	defer keyboard.Close()
	s.expect(s.login(func(address string) {
		request, _ := http.NewRequest(http.MethodGet, address, nil)
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			t.Error(err)
			return
		}
		response.Body.Close()
		end := response.Header.Get("Location")
		callback, _, _ := strings.Cut(end, "?")
		oauthtest.Browse(callback + "?error=access_denied&state=another") // A stray visit changes nothing.
		fmt.Fprintf(keyboard, "what?\n%s\r\n", end)
	}, input), "<nil>")
}

func TestLoginFailures(t *testing.T) {
	s := newSite(t, "read")
	s.issuer.With(func(state *oauthtest.State) { state.Deny = true })
	s.expect(s.login(oauthtest.Browse, strings.NewReader("")), "the sign-in was refused: access_denied")
	s.expect(s.use("tools/list"), needsLogin)

	s.spec.Headers = map[string]string{"authorization": "Bearer DUMMYSECRET"}
	s.expect(s.login(nil, nil), "its entry sends an Authorization header, which a sign-in would not replace: remove that first")
}

func TestNoTokenIsSoughtForAnotherResource(t *testing.T) {
	s := newSite(t, "read")
	other := strings.TrimSuffix(s.spec.URL, "mcp")
	impostor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+other+`metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer impostor.Close()
	s.spec.URL = impostor.URL
	s.expect(s.login(nil, strings.NewReader("")), "the server asks for a token for another resource, "+other)
}

func TestStoredFileOfAnotherShape(t *testing.T) {
	s := newSite(t, "read")
	s.mustLogin()
	for _, test := range [][2]string{
		{`{"version":1,"grant":{"accessTo`, needsLogin},
		{`{"version":2,"grant":[]}`, "is from a later release: upgrade mcpbudget, or log out"},
	} {
		if err := os.WriteFile(s.tokenFile(), []byte(test[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := s.use("tools/list"); !strings.HasSuffix(fmt.Sprint(err), test[1]) {
			t.Errorf("%s gave %v", test[0], err)
		}
	}
}

func TestEntryNamesTheIssuer(t *testing.T) {
	s := newSite(t, "read")
	guarded := s.issuer.Protect(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sampleserver.New("clock") }, nil),
		func(*http.Request) string { return "read" })
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/mcp" {
			http.NotFound(w, r)
			return
		}
		guarded.ServeHTTP(w, r)
	}))
	defer silent.Close()
	s.spec.URL, s.spec.OAuth.MetadataURL = silent.URL+"/mcp", s.issuer.URL+"/none"
	s.expect(s.login(oauthtest.Browse, strings.NewReader("")), "cannot use the entry's authServerMetadataUrl: HTTP 404")
	s.spec.OAuth.MetadataURL = s.issuer.URL + "/.well-known/oauth-authorization-server"
	s.mustLogin()
	s.expect(s.use("tools/list"), "<nil>")
}

func TestAnAuditUsesTheSignInsOfTheHomeThatItIsGiven(t *testing.T) {
	site := newSite(t, "read")
	site.mustLogin()
	config := filepath.Join(t.TempDir(), "servers.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"wiki": {"type": "http", "url": %q}}}`, site.spec.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	for home, want := range map[string]analyze.Status{userdir.Home(): analyze.Measured, t.TempDir(): analyze.NeedsAuth} {
		report, err := analyze.Audit(t.Context(), analyze.Options{Dir: t.TempDir(), Home: home, Configs: []string{config}})
		if err != nil {
			t.Fatal(err)
		}
		if got := report.Clients[0].Servers[0].Status; got != want {
			t.Errorf("the server is %s, want %s", got, want)
		}
	}
}
