package upstream

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"mcpbudget/internal/launch"
)

func TestAllProxyCountsOnlyWhereTheClientReadsIt(t *testing.T) {
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"} {
		t.Setenv(name, "")
	}
	for _, reads := range []bool{false, true} {
		transport := NewHTTPTransport(launch.Spec{Env: []string{"all_proxy=http://proxy.invalid:1"}, ReadsAllProxy: reads})
		through, err := transport.Proxy(httptest.NewRequest(http.MethodGet, "https://example.invalid/mcp", nil))
		if err != nil || (through != nil) != reads {
			t.Errorf("with ReadsAllProxy %t, the request goes through %v: %v", reads, through, err)
		}
	}
}
