package upstream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

// maxErrorBody is how much is read of a response that reports a failure.
const maxErrorBody = 1 << 20

// An httpError says, without secrets, why a request failed.
type httpError struct {
	text string
	// status is 0 when there was no response.
	status     int
	retryAfter time.Duration
	// rpcError is the JSON-RPC error in the response, if that is the server's answer to the message.
	rpcError string
	// final is true when a handshake in the other era would fail in the same way.
	final bool
	cause error
}

func (e *httpError) Error() string { return e.text }
func (e *httpError) Unwrap() error { return e.cause }
func (e *httpError) code() int     { return wire.Message{Error: e.rpcError}.Code() }

// isTransient reports whether the server may well succeed a moment later.
func (e *httpError) isTransient() bool {
	return e.status == http.StatusTooManyRequests || (e.status >= 500 && e.status != http.StatusNotImplemented)
}

func hasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*httpError](err)
	return ok && failure.status == status
}

// isRefusedForGood reports whether the server has answered a request with a failure that asking again would not mend.
func isRefusedForGood(err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	return ok && failure.status != 0 && !failure.isTransient()
}

// failsInBothEras reports whether a failed handshake is not worth trying in the other era.
func failsInBothEras(err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	return ok && failure.final
}

// mayTakeInitialize reports whether a server that failed server/discover in this way might still take initialize.
// A gateway may let only the methods that it knows through without a sign-in, or report a crash as its own failure.
func mayTakeInitialize(err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	return ok && failure.status != 0 && failure.status != http.StatusTooManyRequests
}

// A Challenge is a server's demand for an OAuth sign-in. It wraps ErrNeedsAuth.
type Challenge struct {
	// Header holds the values of WWW-Authenticate. An old server sends none.
	Header []string
}

func (*Challenge) Error() string { return ErrNeedsAuth.Error() }
func (*Challenge) Unwrap() error { return ErrNeedsAuth }

// quote makes text from elsewhere fit to show.
func (e *endpoint) quote(text string) string {
	return plain.ShortLine(e.credentials.mask(text), 300)
}

// unreachable explains a request that got no response.
func (e *endpoint) unreachable(err error) *httpError {
	if failure, ok := errors.AsType[*httpError](err); ok {
		return failure
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	host := e.url.Host
	operation, _ := errors.AsType[*net.OpError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	var text string
	switch {
	case operation != nil && operation.Op == "proxyconnect":
		text = fmt.Sprintf("cannot reach the proxy that HTTPS_PROXY or HTTP_PROXY names: %v", operation.Err)
	case lookup != nil:
		text = fmt.Sprintf("cannot reach %s: its name was not found in DNS", host)
	case operation != nil && operation.Op == "dial":
		text = fmt.Sprintf("cannot reach %s: %s", host, strings.TrimPrefix(operation.Err.Error(), "connect: "))
	case unknownAuthority:
		text = fmt.Sprintf("TLS failure: the certificate of %s is from an unknown authority; name its file in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE", host)
	case certificate != nil:
		text = fmt.Sprintf("TLS failure at %s: %v", host, certificate.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		text = fmt.Sprintf("TLS failure: %s speaks plain HTTP", host)
	case strings.Contains(err.Error(), "tls: "): // Most errors of crypto/tls have no type.
		text = fmt.Sprintf("TLS failure at %s: %v", host, err)
	default:
		return &httpError{text: e.quote(fmt.Sprintf("the request to %s broke off: %v", host, err))}
	}
	return &httpError{text: e.quote(text), final: true}
}

// notMCP explains a successful response whose body is of the wrong kind, and closes it.
func notMCP(response *http.Response, kind string) *httpError {
	response.Body.Close()
	text := fmt.Sprintf("the server sent %q, not MCP: check the url and the type", plain.Shorten(kind, 60))
	switch kind {
	case htmlType:
		text = "the server sent an HTML page, not MCP: check the url"
	case "":
		text = "the server sent " + statusText(response) + " with no answer"
	}
	return &httpError{status: response.StatusCode, text: text}
}

// refusal explains a response that is not a success, and closes it.
func (e *endpoint) refusal(response *http.Response, message wire.Message, sent sentCredentials) *httpError {
	defer response.Body.Close()
	failure := &httpError{status: response.StatusCode, retryAfter: retryAfter(response.Header)}
	denied := explainDenial(failure, response, sent)
	if denied {
		if failure.cause != nil {
			failure.text += ": run `" + e.loginCommand() + "`"
		}
		return failure
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	detail := strings.TrimSpace(oneLine(string(body)))
	if id, refusal := rpcErrorIn(detail); refusal != "" {
		detail = e.credentials.mask(wire.Unquote(wire.Get(refusal, "message")))
		if (failure.status != http.StatusForbidden && !failure.isTransient()) || (isCall(message) && id == message.ID) {
			failure.rpcError = wire.Set(refusal, "message", wire.Quote(detail))
		}
	}
	failure.text = "the server answered " + statusText(response)
	switch {
	case failure.status == http.StatusForbidden && sent.own():
		failure.text += " to the entry's credentials"
	case failure.retryAfter > 0:
		failure.text += fmt.Sprintf(", and asks to wait %s", failure.retryAfter)
	}
	if mediaType(response) == htmlType {
		failure.text += " with an HTML page"
	} else if quoted := e.quote(detail); quoted != "" {
		failure.text += ": " + quoted
	}
	// Some servers crash at a method that they do not know.
	failure.final = failure.isTransient() && failure.status != http.StatusInternalServerError
	return failure
}

func rpcErrorIn(body string) (id, refusal string) {
	if wire.Check(body) != nil || wire.Get(body, "jsonrpc") == "" || wire.Get(body, "error", "code") == "" {
		return "", ""
	}
	return wire.Get(body, "id"), wire.Get(body, "error")
}

func (e *endpoint) loginCommand() string {
	server := cmp.Or(e.name, e.spec.URL)
	if e.credentials.mask(server) != server {
		server = "URL"
	}
	return launch.Program + " login " + plain.Word(server)
}

// explainDenial fills in a failure that new credentials would mend, and reports false for any other.
func explainDenial(failure *httpError, response *http.Response, sent sentCredentials) bool {
	header := response.Header.Values("WWW-Authenticate")
	challenges, _ := oauthex.ParseWWWAuthenticate(header)
	offersOAuth := slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["resource_metadata"] != "" })
	lacksScope := slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["error"] == "insufficient_scope" })
	unauthorized := failure.status == http.StatusUnauthorized
	switch {
	case unauthorized && (sent.ownAuthorization || (sent.ownKey && sent.token == "" && !offersOAuth)):
		failure.text = "the server refused the entry's credentials (HTTP 401): check its headers and their variables"
	case unauthorized && sent.token != "":
		failure.text, failure.cause = "the server no longer accepts the stored sign-in", &Challenge{header}
	case unauthorized:
		failure.text, failure.cause = ErrNeedsAuth.Error(), &Challenge{header}
	case failure.status == http.StatusForbidden && lacksScope && !sent.ownAuthorization:
		failure.text, failure.cause = "the server needs a sign-in with more permissions", &Challenge{header}
	default:
		return false
	}
	failure.final = true
	return true
}

func statusText(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date).Round(time.Second)
	}
	return 0
}
