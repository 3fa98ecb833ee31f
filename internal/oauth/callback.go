package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A callback is the page on loopback to which the issuer sends the browser back.
type callback struct {
	url      string
	listener net.Listener
}

// listen takes any free port if port is 0.
func listen(port int) (*callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	host := listener.Addr().String()
	if port != 0 {
		host = "localhost:" + strconv.Itoa(port) // This is how clients have a fixed port registered.
	}
	return &callback{"http://" + host + "/callback", listener}, nil
}

func (c *callback) close() { c.listener.Close() }

// await returns the issuer's answer. Any page can send a browser here, so a visit without our state changes nothing.
func (c *callback) await(ctx context.Context, state string, pasted <-chan string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	offer := func(query url.Values) bool {
		if query.Get("state") != state {
			return false
		}
		select {
		case answers <- query:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !offer(r.URL.Query()) {
			http.Error(w, "This is not the sign-in that mcpbudget is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to the terminal.")
	})}
	go func() { _ = server.Serve(c.listener) }()
	defer shutDown(server)
	for {
		select {
		case query := <-answers:
			if refusal := query.Get("error"); refusal != "" {
				return nil, fmt.Errorf("the sign-in was refused: %s", strings.TrimSpace(refusal+" "+query.Get("error_description")))
			}
			return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
		case line := <-pasted:
			if address, err := url.Parse(strings.TrimSpace(line)); err == nil {
				offer(address.Query())
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// shutDown lets the last page reach the browser, but does not wait on the spare connections that browsers open.
func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	_ = server.Shutdown(ctx)
	_ = server.Close()
}
