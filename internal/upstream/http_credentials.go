package upstream

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/oauth"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/secret"
)

// The limits on a headersHelper.
const (
	helperTimeout  = 10 * time.Second
	maxHelperBytes = 1 << 20
)

// credentials supplies the headers of an entry and of its helper or, failing an Authorization there, our own token.
type credentials struct {
	spec   launch.Spec
	url    *url.URL
	tokens *oauth.Store

	// renewal is held while the helper runs again.
	renewal sync.Mutex
	header  atomic.Pointer[http.Header]

	mu sync.Mutex
	// learned holds the latest secrets that are not in spec, for masking.
	learned []string
	token   string
}

// sentCredentials are what a request carried to say who sent it.
type sentCredentials struct {
	header *http.Header
	token  string
	// ownAuthorization is true for the entry's Authorization, and ownKey for another header or a query that holds a key.
	ownAuthorization, ownKey bool
}

func (s sentCredentials) own() bool { return s.ownAuthorization || s.ownKey }

func newCredentials(ctx context.Context, spec launch.Spec, address *url.URL, tokens *oauth.Store) (*credentials, error) {
	c := &credentials{spec: spec, url: address, tokens: tokens}
	return c, c.gather(ctx)
}

// gather builds the headers, running the helper if there is one.
func (c *credentials) gather(ctx context.Context) error {
	helped, err := runHelper(ctx, c.spec)
	if err != nil {
		return fmt.Errorf("the headersHelper failed: %w", err)
	}
	header := http.Header{"User-Agent": {launch.Program}}
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		header.Set("Authorization", "Basic "+basic)
		c.learn(basic)
	}
	for _, source := range []map[string]string{c.spec.Headers, helped} {
		for name, value := range source {
			value = strings.TrimSpace(value)
			if strings.ContainsAny(value, "\r\n\x00") {
				return fmt.Errorf("the header %q has a line break in its value", name)
			}
			header.Set(name, value)
		}
	}
	c.learn(slices.Collect(maps.Values(helped))...)
	c.header.Store(&header)
	return nil
}

// attach adds the credentials to a request.
func (c *credentials) attach(request *http.Request) (sentCredentials, error) {
	sent := sentCredentials{header: c.header.Load()}
	sent.ownAuthorization = sent.header.Get("Authorization") != ""
	sent.ownKey = slices.ContainsFunc(slices.Collect(maps.Keys(*sent.header)), secret.IsName) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(c.url.Query())), secret.IsName)
	if !sent.ownAuthorization {
		var err error
		sent.token, err = c.tokens.Token(request.Context())
		if err != nil {
			return sent, c.failure(err)
		}
		c.learn(sent.token)
		c.mu.Lock()
		c.token = sent.token
		c.mu.Unlock()
	}
	setHeaders(request, *sent.header, sent.token)
	return sent, nil
}

// reuse adds the credentials that were last sent, when there is no time to refresh any.
func (c *credentials) reuse(request *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	setHeaders(request, *c.header.Load(), c.token)
}

// setHeaders leaves the protocol's own headers as they are.
func setHeaders(request *http.Request, header http.Header, token string) {
	for name, values := range header {
		if _, set := request.Header[name]; !set || name == "Authorization" {
			request.Header[name] = values
		}
	}
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
}

// renew reports whether there are now other credentials than those that were refused.
func (c *credentials) renew(ctx context.Context, refused sentCredentials) (bool, error) {
	if refused.token != "" {
		token, err := c.tokens.Refresh(ctx, refused.token)
		if err != nil {
			return false, c.failure(err)
		}
		return token != "" && token != refused.token, nil
	}
	c.renewal.Lock()
	defer c.renewal.Unlock()
	if c.spec.HeadersHelper != "" && c.header.Load() == refused.header {
		if err := c.gather(ctx); err != nil {
			return false, c.failure(err)
		}
	}
	return !maps.EqualFunc(*c.header.Load(), *refused.header, slices.Equal), nil
}

func (c *credentials) failure(err error) error {
	return &httpError{text: c.mask(err.Error()), final: true}
}

// learn adds to the secrets that mask hides.
func (c *credentials) learn(secrets ...string) {
	const kept = 32
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, value := range secrets {
		if value != "" && !slices.Contains(c.learned, value) {
			c.learned = append(c.learned[max(len(c.learned)-kept+1, 0):], value)
		}
	}
}

func (c *credentials) mask(text string) string {
	c.mu.Lock()
	specs := []launch.Spec{c.spec}
	for _, value := range c.learned {
		specs = append(specs, launch.Spec{Headers: map[string]string{"Authorization": value}})
	}
	c.mu.Unlock()
	return secret.Of(specs...).Text(text)
}

// runHelper returns the headers that the entry's helper prints. Its errors never quote that output.
func runHelper(ctx context.Context, spec launch.Spec) (map[string]string, error) {
	if spec.HeadersHelper == "" {
		return nil, nil
	}
	ctx, cancel := Within(ctx, helperTimeout)
	defer cancel()
	stderr := &stderrLog{masker: secret.Of(spec)}
	tree, err := proctree.StartShell(spec.HeadersHelper, spec, stderr)
	if err != nil {
		return nil, err
	}
	defer tree.Stdout.Close()
	tree.Stdin.Close()
	defer context.AfterFunc(ctx, func() { tree.Stop(proctree.Hurried()) })()
	output, _ := io.ReadAll(io.LimitReader(tree.Stdout, maxHelperBytes))
	if len(output) == maxHelperBytes {
		tree.Stop(proctree.Hurried())
		return nil, fmt.Errorf("it printed over %d MB", maxHelperBytes>>20)
	}
	<-tree.Exited()
	var headers map[string]string
	switch {
	case ctx.Err() != nil:
		return nil, stderr.explain(context.Cause(ctx))
	case !tree.Succeeded():
		return nil, stderr.explain(errors.New(tree.Status()))
	case json.Unmarshal(output, &headers) != nil:
		return nil, errors.New("it did not print a JSON object of strings")
	}
	return headers, nil
}
