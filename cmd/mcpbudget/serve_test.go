package main

import (
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"mcpbudget/internal/oauth/oauthtest"
	"mcpbudget/internal/sampleserver"
)

// serve is `serve VARIABLE KIND SAMPLE`: it serves a sample on loopback, and puts the URL in the variable.
// KIND is http, sse or oauth.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	sample := sampleserver.New(args[2])
	choose := func(*http.Request) *mcp.Server { return sample }
	// As a stand-in for an HTTP proxy, it is asked for other hosts.
	var handler http.Handler = mcp.NewStreamableHTTPHandler(choose, &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true})
	switch args[1] {
	case "sse":
		handler = mcp.NewSSEHandler(choose, nil)
	case "oauth":
		issuer := oauthtest.Start()
		ts.Defer(issuer.Close)
		handler = issuer.Protect(handler, func(*http.Request) string { return "read" })
	}
	server := httptest.NewServer(handler)
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL+"/mcp")
}

// browseMain is `browse URL`, a browser for $BROWSER.
func browseMain() { oauthtest.Browse(os.Args[1]) }
