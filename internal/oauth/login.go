package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcpbudget/internal/launch"
)

// A User is the person who signs in.
type User struct {
	// Visit asks them to open an address in a browser.
	Visit func(address string)
	// Pasted, which may be nil, carries the address that a browser on another machine ended at.
	Pasted <-chan string
	// Timeout is how long they may take.
	Timeout time.Duration
}

// Login answers a server's WWW-Authenticate with the authorization code flow, and stores the tokens.
func (s *Store) Login(ctx context.Context, challenge []string, settings launch.OAuth, user User) error {
	if !isSecure(s.server) {
		return errors.New("a token cannot be sent over plain HTTP: use an https:// url")
	}
	if len(challenge) == 0 {
		challenge = []string{"Bearer"}
	}
	var previous *grant
	// This also finds out, before the user is troubled, whether the result can be kept.
	if err := s.update(ctx, func(stored *record) { previous = stored.Grant }); err != nil {
		return err
	}
	callback, err := listen(settings.CallbackPort)
	if err != nil {
		return err
	}
	defer callback.close()

	flow := &flow{store: s, settings: settings, user: user, callback: callback, previous: previous}
	if err := flow.run(ctx, challenge); err != nil {
		return describe(err)
	}
	return s.update(context.WithoutCancel(ctx), func(stored *record) { stored.Challenge, stored.Grant = challenge, &flow.grant })
}

// A flow is one sign-in.
type flow struct {
	store    *Store
	settings launch.OAuth
	user     User
	callback *callback
	previous *grant
	// grant is filled in as the flow goes.
	grant grant
}

func (f *flow) run(ctx context.Context, challenge []string) error {
	resource, err := f.store.resource(ctx, challenge)
	if err != nil {
		return err
	}
	discovery := &discovery{store: f.store, grant: &f.grant, resource: resource}
	if err := discovery.prefer(ctx, f.settings.MetadataURL); err != nil {
		return err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              f.callback.url,
		AuthorizationCodeFetcher: f.fetchCode,
		ScopeFilter:              f.scopes,
		NewTokenSource:           f.keep,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   &http.Client{Transport: discovery, Timeout: requestTimeout},
	}
	f.identify(config)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	demand := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody}
	err = handler.Authorize(ctx, &http.Request{URL: resource}, demand)
	if err != nil && f.settings.ClientID == "" && strings.Contains(err.Error(), "regist") { // The go-sdk has no type for these.
		return fmt.Errorf("%w; if the server takes only clients that it knows, give --client-id", err)
	}
	return err
}

func (f *flow) identify(config *auth.AuthorizationCodeHandlerConfig) {
	if f.settings.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              launch.Program,
			RedirectURIs:            []string{f.callback.url},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}}
		return
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: f.settings.ClientID}
	if f.settings.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.settings.ClientSecret}
	}
	if f.previous != nil && f.previous.ClientID == f.settings.ClientID && f.settings.ClientSecret != "" {
		config.PreregisteredClient.Issuer = f.previous.Issuer // Its secret is not for another issuer to see.
	}
}

// scopes keeps what the same issuer granted before, so that asking for more loses nothing.
func (f *flow) scopes(demanded []string) []string {
	if len(f.settings.Scopes) > 0 {
		return f.settings.Scopes
	}
	if f.previous == nil || (f.grant.Issuer != "" && f.previous.Issuer != f.grant.Issuer) {
		return demanded
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.previous.Scopes, demanded))))
}

func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || !isSecure(page) {
		return nil, errors.New("the sign-in page is not an https:// address")
	}
	f.grant.Resource = page.Query().Get("resource")
	f.user.Visit(args.URL)
	ctx, cancel := context.WithTimeoutCause(ctx, f.user.Timeout, fmt.Errorf("the sign-in was not finished within %s", f.user.Timeout))
	defer cancel()
	return f.callback.await(ctx, page.Query().Get("state"), f.user.Pasted)
}

func (f *flow) keep(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	g := &f.grant
	g.Issuer = cmp.Or(g.Issuer, strings.TrimSuffix(config.Endpoint.TokenURL, "/token")) // An old server has no metadata.
	g.TokenURL, g.AuthStyle, g.Scopes = config.Endpoint.TokenURL, config.Endpoint.AuthStyle, config.Scopes
	g.ClientID, g.ClientSecret = config.ClientID, config.ClientSecret
	g.take(token)
	return oauth2.StaticTokenSource(token), nil
}

// isSecure reports whether what is sent to address stays off the network or is encrypted.
func isSecure(address *url.URL) bool {
	host := address.Hostname()
	return address.Scheme == "https" || (address.Scheme == "http" && (host == "localhost" || net.ParseIP(host).IsLoopback()))
}
