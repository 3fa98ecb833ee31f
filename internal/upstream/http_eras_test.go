package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/launch"
)

func TestLegacyServerBehindAGatewayThatRefusesTheProbe(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusBadGateway} {
		handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
		site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
			if v.what == "server/discover" {
				w.Header().Set("Retry-After", "60")
				w.WriteHeader(status)
				return
			}
			handler.ServeHTTP(w, r)
		})
		if err := echo(t, site.connect(t, Options{}), "{}"); err != nil {
			t.Errorf("after %d: %v", status, err)
		}
	}
}

func TestSlowModernServerThatRefusesInitializeFirst(t *testing.T) {
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{Stateless: true})
	refused := make(chan struct{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		if v.what == "initialize" {
			defer close(refused)
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32022,"message":"no"}}`, v.id)
			return
		}
		<-refused
		_ = sleep(r.Context(), firstPause)
		handler.ServeHTTP(w, r)
	})
	if !site.connect(t, Options{}).Modern {
		t.Error("the session is not modern")
	}
}

func TestLegacySSEThatOpensItsStreamAtAPost(t *testing.T) {
	handler := legacySSE(echoServer(""))
	site := newSite(t, func(w http.ResponseWriter, r *http.Request, _ visit) {
		if r.URL.RawQuery == "" {
			r.Method = http.MethodGet
		}
		handler.ServeHTTP(w, r)
	})
	if err := echo(t, site.connect(t, Options{}), "{}"); err != nil {
		t.Error(err)
	}
}

func TestProxyFromTheEntrysEnvironment(t *testing.T) {
	proxy := newSite(t, serving(streamable(echoServer(""), mcp.StreamableHTTPOptions{DisableLocalhostProtection: true})))
	t.Setenv("HTTP_PROXY", "http://127.0.0.1:1")
	address := strings.TrimSuffix(proxy.spec.URL, "/mcp")
	proxy.spec = launch.Spec{URL: "http://wiki.invalid/mcp", Env: []string{"http_proxy=" + address, "NO_PROXY=other.invalid"}}
	if err := echo(t, proxy.connect(t, Options{}), "{}"); err != nil {
		t.Error(err)
	}
}

func TestRefusalDoesNotRepeatACredentialFromOutsideTheEntry(t *testing.T) {
	site := newSite(t, func(w http.ResponseWriter, _ *http.Request, v visit) {
		w.Header().Set("Content-Type", "application/json")
		token := strings.TrimPrefix(v.header.Get("Authorization"), "Basic ")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":1,"message":"who is %s"}}`, v.id, token)
	})
	site.spec.URL = strings.Replace(site.spec.URL, "//", "//ann:DUMMYSECRET@", 1)
	if got, _ := failureOf(t, site.spec); !strings.HasSuffix(got, "who is ***") {
		t.Errorf("got %q", got)
	}
}
