package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/oauth"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/wire"
)

const (
	eventStreamType = "text/event-stream"
	jsonType        = "application/json"
	htmlType        = "text/html"

	maxRedirects = 5
	// A request that changes nothing is tried again after firstPause, and then after twice as long, or after
	// as long as the server asks. One that asks for more than maxPause is not waited for.
	maxRetries           = 3
	firstPause, maxPause = 100 * time.Millisecond, 5 * time.Second
)

// An endpoint makes the HTTP requests to one server, and to no other origin.
type endpoint struct {
	spec        launch.Spec
	name        string
	url         *url.URL
	transport   *http.Transport
	credentials *credentials
	// limit is the size of the largest message, in bytes.
	limit int
}

func newEndpoint(ctx context.Context, spec launch.Spec, options Options) (*endpoint, error) {
	address, err := url.Parse(strings.TrimSpace(spec.URL))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("the url must be an http:// or https:// address, not %q", secret.URL(spec.URL))
	}
	transport := NewHTTPTransport(spec)
	credentials, err := newCredentials(ctx, spec, address, oauth.Open(cmp.Or(options.StateDir, userdir.State()), spec.URL, transport))
	if err != nil {
		return nil, err
	}
	return &endpoint{spec, options.Name, address, transport, credentials, wire.MaxBytes}, nil
}

// post sends a message to an address of the server's, and returns a response that is a success.
func (e *endpoint) post(ctx context.Context, address *url.URL, header http.Header, message wire.Message) (*http.Response, error) {
	if !sameOrigin(e.url, address) {
		return nil, &httpError{final: true, text: "the server asked for messages at another origin, " + origin(address)}
	}
	header = header.Clone()
	header.Set("Content-Type", jsonType)
	header.Set("Accept", jsonType+", "+eventStreamType)
	return e.do(ctx, httpRequest{http.MethodPost, address, header, message})
}

// openStream makes a GET, and returns its body if that is a stream of events.
func (e *endpoint) openStream(ctx context.Context, header http.Header) (io.ReadCloser, error) {
	header = header.Clone()
	header.Set("Accept", eventStreamType)
	response, err := e.do(ctx, httpRequest{method: http.MethodGet, address: e.url, header: header})
	if err != nil {
		return nil, err
	}
	if kind := mediaType(response); kind != eventStreamType {
		return nil, notMCP(response, kind)
	}
	return response.Body, nil
}

// An httpRequest is a POST that carries a message, or a GET.
type httpRequest struct {
	method  string
	address *url.URL
	header  http.Header
	message wire.Message
}

// isHarmless reports whether the request changes nothing, and so may be repeated.
func (r httpRequest) isHarmless() bool {
	method := r.message.Method
	return r.method == http.MethodGet || isHandshake(method) || method == "ping" || strings.HasSuffix(method, "/list")
}

// do makes a request, and returns a response that is a success. Unless the request is harmless,
// it is sent again only after a 401, which means that it was not acted on.
func (e *endpoint) do(ctx context.Context, request httpRequest) (*http.Response, error) {
	harmless := request.isHarmless()
	for retries, renewed := 0, false; ; {
		response, sent, err := e.attempt(ctx, request)
		if err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		failure := e.refusal(response, request.message, sent)
		if failure.status == http.StatusUnauthorized && !renewed {
			renewed, err = e.credentials.renew(ctx, sent)
			if err != nil {
				return nil, err
			}
			if renewed {
				continue
			}
		}
		if challenge, ok := errors.AsType[*Challenge](failure); ok && (!harmless || failure.status == http.StatusForbidden) {
			e.credentials.tokens.NoteChallenge(ctx, challenge.Header) // The handshake that login makes would not meet this one.
		}
		pause := max(failure.retryAfter, firstPause<<retries)
		if !harmless || !failure.isTransient() || retries == maxRetries || pause > maxPause {
			return nil, failure
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, failure
		}
		retries++
	}
}

// attempt makes a request once, with the current credentials, following redirects within the origin.
func (e *endpoint) attempt(ctx context.Context, request httpRequest) (*http.Response, sentCredentials, error) {
	var body []byte
	if request.method == http.MethodPost {
		body = request.message.Append(nil)
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.method, request.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, sentCredentials{}, e.unreachable(err)
	}
	outgoing.Header = request.header.Clone()
	client := &http.Client{Transport: onceOnly{e.transport}, CheckRedirect: checkRedirect}
	if request.isHarmless() {
		client.Transport = e.transport
		outgoing.Header["Idempotency-Key"] = nil // This is not sent. It lets net/http retry on a stale connection.
	}
	sent, err := e.credentials.attach(outgoing)
	if err != nil {
		return nil, sent, err
	}
	response, err := client.Do(outgoing)
	if err != nil {
		return nil, sent, e.unreachable(err)
	}
	return response, sent, nil
}

func isHandshake(method string) bool {
	return method == "initialize" || method == "notifications/initialized" || method == "server/discover"
}

// onceOnly keeps net/http from sending a body again after a connection has broken.
type onceOnly struct{ http.RoundTripper }

func (o onceOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	once := *request
	once.GetBody = nil
	return o.RoundTripper.RoundTrip(&once)
}

func mediaType(response *http.Response) string {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind
}

// startsWith looks at the start of a body, after any blank lines that came with it, and leaves it to be read.
func startsWith(response *http.Response, prefix string) bool {
	buffered := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{buffered, response.Body}
	_, _ = buffered.Peek(len(prefix))
	start, _ := buffered.Peek(buffered.Buffered())
	return strings.HasPrefix(strings.TrimSpace(string(start)), prefix)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	previous, target := via[len(via)-1], secret.URL(next.URL.String())
	switch {
	case !sameOrigin(previous.URL, next.URL):
		return &httpError{final: true, text: "the server redirects to another origin, " + origin(next.URL) + ": if you trust it, put its address in the entry"}
	case next.Method != previous.Method:
		return &httpError{status: next.Response.StatusCode, text: "the server redirects to " + target + " in a way that drops the message: check the url"}
	case len(via) > maxRedirects:
		return &httpError{final: true, text: "the server redirects without end"}
	}
	return nil
}

// sameOrigin also allows the step from http to https on a host's standard ports.
func sameOrigin(from, to *url.URL) bool {
	port := func(address *url.URL) string {
		return cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	}
	upgrade := from.Scheme == "http" && port(from) == "80" && to.Scheme == "https" && port(to) == "443"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (upgrade || (from.Scheme == to.Scheme && port(from) == port(to)))
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }
