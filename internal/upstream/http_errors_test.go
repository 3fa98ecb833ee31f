package upstream

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/launch"
)

// failureOf returns why spec cannot be connected to, with HOST for its host.
func failureOf(t *testing.T, spec launch.Spec) (reason string, needsAuth bool) {
	t.Helper()
	session, err := Connect(t.Context(), spec, Options{Name: "my wiki"})
	if err == nil {
		session.Close(true)
		return "", false
	}
	address, _ := url.Parse(spec.URL)
	return strings.ReplaceAll(err.Error(), cmp.Or(address.Host, "HOST"), "HOST"), errors.Is(err, ErrNeedsAuth)
}

func TestEachRefusalHasItsReason(t *testing.T) {
	const (
		signIn  = "the server needs a sign-in: run `mcpbudget login 'my wiki'`"
		refused = "the server refused the entry's credentials (HTTP 401): check its headers and their variables"
		oauth   = `WWW-Authenticate: Bearer resource_metadata="/metadata"`
	)
	for _, test := range []struct {
		sends        string
		status       int
		header, body string
		want         string
	}{
		{"", 200, "Content-Type: text/html", "<html>", "the server sent an HTML page, not MCP: check the url"},
		{"", 200, "Content-Type: application/json", "\n<html>", "the server sent an HTML page, not MCP: check the url"},
		{"", 200, "Content-Type: text/plain", "ok", `the server sent "text/plain", not MCP: check the url and the type`},
		{"", 404, "Content-Type: text/html", "<html>", "the server answered HTTP 404 Not Found with an HTML page"},
		{"", 429, "Retry-After: 90", "", "the server answered HTTP 429 Too Many Requests, and asks to wait 1m30s"},
		{"", 302, "Location: /sign-in", "", "the server redirects to http://HOST/sign-in in a way that drops the message: check the url"},
		{"", 307, "Location: /mcp", "", "the server redirects without end"},
		{"", 401, oauth, "", signIn},
		{"", 401, "A: b", "", signIn},
		{"X-Api-Key", 401, oauth, "", signIn},
		{"X-Api-Key", 401, "A: b", "", refused},
		{"Authorization", 401, oauth, "", refused},
		{"X-Api-Key", 403, "A: b", "not DUMMYSECRET-1\x1b\n", "the server answered HTTP 403 Forbidden to the entry's credentials: not ***\ufffd"},
	} {
		site := newSite(t, func(w http.ResponseWriter, _ *http.Request, _ visit) {
			name, value, _ := strings.Cut(test.header, ": ")
			w.Header().Set(name, value)
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		if test.sends != "" {
			site.spec.Headers = map[string]string{test.sends: "DUMMYSECRET-1"}
		}
		got, needsAuth := failureOf(t, site.spec)
		if strings.ReplaceAll(got, `"my wiki"`, "'my wiki'") != test.want || needsAuth != (test.want == signIn) {
			t.Errorf("got %q (needs a sign-in: %v), want %q", got, needsAuth, test.want)
		}
	}
}

func TestUnreachableServers(t *testing.T) {
	plain := newSite(t, func(http.ResponseWriter, *http.Request, visit) {})
	closed := httptest.NewServer(nil)
	closed.Close()
	for address, want := range map[string]string{
		closed.URL + "/mcp?key=DUMMYSECRET":                 "cannot reach HOST: ",
		strings.Replace(plain.spec.URL, "http", "https", 1): "TLS failure: HOST speaks plain HTTP",
		"ws://wiki.invalid/?key=DUMMYSECRET":                `the url must be an http:// or https:// address, not "ws://HOST/?key=***"`,
	} {
		for _, transport := range []launch.Transport{"", launch.SSE} {
			if got, _ := failureOf(t, launch.Spec{URL: address, Transport: transport}); !strings.HasPrefix(got, want) || strings.Contains(got, "DUMMY") {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	endpoint, _ := newEndpoint(t.Context(), launch.Spec{URL: "https://wiki.invalid"}, Options{})
	got := endpoint.unreachable(&net.OpError{Op: "dial", Err: &net.DNSError{}}).Error()
	if want := "cannot reach wiki.invalid: its name was not found in DNS"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCertificateAuthorityFromTheEnvironment(t *testing.T) {
	newSite(t, nil)
	server := httptest.NewUnstartedServer(streamable(echoServer(""), mcp.StreamableHTTPOptions{}))
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := failureOf(t, launch.Spec{URL: server.URL, Env: []string{}}); !strings.HasPrefix(got, "TLS failure") {
		t.Errorf("got %q", got)
	}
	for _, variable := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"} {
		if got, _ := failureOf(t, launch.Spec{URL: server.URL, Env: []string{variable + "=" + authority}}); got != "" {
			t.Errorf("with %s: %s", variable, got)
		}
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	other := newSite(t, func(http.ResponseWriter, *http.Request, visit) { t.Error("the other origin was visited") })
	elsewhere := strings.TrimSuffix(other.spec.URL, "/mcp")
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		switch r.URL.Path {
		case "/mcp/away":
			http.Redirect(w, r, other.spec.URL, http.StatusTemporaryRedirect)
		case "/mcp/sse":
			w.Header().Set("Content-Type", eventStreamType)
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.spec.URL)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		default:
			if v.header.Get("Authorization") != "Bearer DUMMYSECRET" {
				t.Error("the credentials did not follow a redirect within the origin")
			}
			handler.ServeHTTP(w, r)
		}
	})
	site.spec.Headers = map[string]string{"Authorization": "Bearer DUMMYSECRET"}
	if err := echo(t, site.connect(t, Options{}), "{}"); err != nil {
		t.Error(err)
	}
	redirected := "the server redirects to another origin, " + elsewhere + ": if you trust it, put its address in the entry"
	for _, test := range [][3]string{
		{"/away", "", redirected},
		{"/away", "sse", redirected},
		{"/sse", "sse", "the server asked for messages at another origin, " + elsewhere},
	} {
		spec := site.spec
		spec.URL, spec.Transport = spec.URL+test[0], launch.Transport(test[1])
		if got, _ := failureOf(t, spec); got != test[2] {
			t.Errorf("got %q, want %q", got, test[2])
		}
	}
}

func TestHeadersHelper(t *testing.T) {
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		switch key := v.header.Get("X-Pass"); {
		case key == "DUMMYSECRET-echo":
			http.Error(w, "who is "+key, http.StatusForbidden)
		case key != "DUMMYSECRET-xx":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	})
	site.spec.Dir, site.spec.Env = t.TempDir(), append(os.Environ(), "WORD=DUMMYSECRET")
	site.spec.Headers = map[string]string{"x-pass": "overridden"}
	if err := os.WriteFile(filepath.Join(site.spec.Dir, "large"), []byte(strings.Repeat("y", 2*maxHelperBytes)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ sh, cmd, want string }{
		{ // The first answer is refused, and the second is not.
			`printf x >>runs; printf '{"X-Pass":"%s-%s"}' $WORD $(cat runs)`,
			`if exist runs (echo {"X-Pass":"%WORD%-xx"}) else (mkdir runs & echo {"X-Pass":"%WORD%-x"})`, "",
		},
		{`echo '{"X-Pass":"'$WORD'-echo"}'`, `echo {"X-Pass":"%WORD%-echo"}`, "the server answered HTTP 403 Forbidden to the entry's credentials: who is ***"},
		{`echo $WORD`, `echo %WORD%`, "the headersHelper failed: it did not print a JSON object of strings"},
		{`read answer || { echo locked >&2; exit 3; }`, `echo locked>&2 & exit 3`, "the headersHelper failed: exit status 3; stderr: locked"},
		{`yes`, `type large`, "the headersHelper failed: it printed over 1 MB"},
	} {
		site.spec.HeadersHelper = c.sh
		if runtime.GOOS == "windows" {
			site.spec.HeadersHelper = c.cmd
		}
		if got, _ := failureOf(t, site.spec); got != c.want {
			t.Errorf("%s: got %q, want %q", site.spec.HeadersHelper, got, c.want)
		}
	}
}
