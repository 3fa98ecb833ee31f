package upstream

import (
	"bufio"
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
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/wire"
)

const (
	eventStreamType = "text/event-stream"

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

func newEndpoint(ctx context.Context, spec launch.Spec, name string) (*endpoint, error) {
	address, err := url.Parse(strings.TrimSpace(spec.URL))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the url must be an http:// or https:// address, not %q", secret.URL(spec.URL))
	}
	transport := NewHTTPTransport(spec)
	credentials, err := newCredentials(ctx, spec, address, transport)
	if err != nil {
		return nil, err
	}
	return &endpoint{spec, name, address, transport, credentials, wire.MaxBytes}, nil
}

// do makes a request that carries message, or a GET, and returns a response that is fit to read.
// Unless repeating it is harmless, it is sent again only after a 401, which means that it was not acted on.
func (e *endpoint) do(request *http.Request, message wire.Message) (*http.Response, error) {
	if request.Body != nil {
		request.Body.Close() // Each attempt takes its own from GetBody.
	}
	if !sameOrigin(e.url, request.URL) {
		return nil, &httpError{final: true, text: "the server asked for messages at another origin, " + origin(request.URL)}
	}
	ctx, harmless := request.Context(), request.Method == http.MethodGet || isHarmless(message.Method)
	client := &http.Client{Transport: onceOnly{e.transport}, CheckRedirect: checkRedirect}
	if harmless {
		client.Transport = e.transport
	}
	for retries, renewed := 0, false; ; {
		attempt, sent, err := e.prepare(request, harmless)
		if err != nil {
			return nil, err
		}
		response, err := client.Do(attempt)
		if err != nil {
			return nil, e.unreachable(err)
		}
		if response.StatusCode/100 == 2 {
			return e.accept(response, request.Method == http.MethodGet, message)
		}
		failure := e.refusal(response, message, sent)
		if failure.status == http.StatusUnauthorized && !renewed {
			if renewed, err = e.credentials.renew(ctx, sent); err != nil {
				return nil, err
			} else if renewed {
				continue
			}
		}
		if challenge, ok := errors.AsType[*Challenge](failure); ok && (!harmless || failure.status == http.StatusForbidden) {
			e.credentials.tokens.NoteChallenge(ctx, challenge.Header) // login cannot draw this one out by itself.
		}
		pause := max(failure.retryAfter, firstPause<<retries)
		if retries++; !harmless || !failure.passing() || retries > maxRetries || pause > maxPause || sleep(ctx, pause) != nil {
			return nil, failure
		}
	}
}

func (e *endpoint) prepare(request *http.Request, harmless bool) (attempt *http.Request, sent proof, err error) {
	attempt = request.Clone(request.Context())
	if request.GetBody != nil {
		attempt.Body, _ = request.GetBody() // The body is in memory.
	}
	if harmless {
		attempt.Header["Idempotency-Key"] = nil // This is not sent. It lets net/http retry on a stale connection.
	}
	sent, err = e.credentials.attach(attempt)
	return attempt, sent, err
}

func isHandshake(method string) bool {
	return method == "initialize" || method == "notifications/initialized" || method == "server/discover"
}

func isHarmless(method string) bool {
	return isHandshake(method) || method == "ping" || strings.HasSuffix(method, "/list")
}

// onceOnly keeps net/http from sending a body again after a connection has broken.
type onceOnly struct{ http.RoundTripper }

func (o onceOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	once := *request
	once.GetBody = nil
	return o.RoundTripper.RoundTrip(&once)
}

// accept checks the kind of a successful response.
func (e *endpoint) accept(response *http.Response, wantsStream bool, message wire.Message) (*http.Response, error) {
	kind := mediaType(response)
	switch {
	case kind == eventStreamType && isCall(message) && isHandshake(message.Method) && startsWith(response, "event: endpoint"):
		// A legacy server that is mounted for every method opens its stream at a POST too.
		response.Body.Close()
		return nil, &httpError{status: http.StatusMethodNotAllowed, text: "the server speaks legacy SSE: check the type"}
	case kind == eventStreamType, !wantsStream && !isCall(message):
		return response, nil
	case kind == "application/json" && !wantsStream:
		if !startsWith(response, "<") {
			response.Body = &limitedBody{response.Body, e.limit, e.limit}
			return response, nil
		}
		kind = "text/html"
	}
	response.Body.Close()
	failure := &httpError{status: response.StatusCode}
	switch kind {
	case "text/html":
		failure.text = "the server sent an HTML page, not MCP: check the url"
	case "":
		failure.text = "the server sent " + statusText(response) + " with no answer"
	default:
		failure.text = fmt.Sprintf("the server sent %q, not MCP: check the url and the type", plain.Shorten(kind, 60))
	}
	return nil, failure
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

type limitedBody struct {
	io.ReadCloser
	limit, left int
}

func (b *limitedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if b.left -= n; b.left < 0 {
		return n, fmt.Errorf("the message is over the limit of %d MB", b.limit>>20)
	}
	return n, err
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
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (upgrade || from.Scheme == to.Scheme && port(from) == port(to))
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }
