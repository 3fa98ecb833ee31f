package oauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

const maxMetadataBytes = 1 << 20

// A User is the person who signs in.
type User struct {
	// Visit asks them to open an address in a browser.
	Visit func(address string)
	// Pasted, which may be nil, carries the address that a browser on another machine ended at.
	Pasted <-chan string
	// Patience is how long they may take.
	Patience time.Duration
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
	resource, err := f.resource(ctx, challenge)
	if err != nil {
		return err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              f.callback.url,
		AuthorizationCodeFetcher: f.fetchCode,
		ScopeFilter:              f.scopes,
		NewTokenSource:           f.keep,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   &http.Client{Transport: f, Timeout: requestPatience},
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

// resource returns the server's name for itself. The go-sdk wants that to equal the URL, but real servers
// name a parent path or add a slash. One that names anything else could be after another server's token.
func (f *flow) resource(ctx context.Context, header []string) (*url.URL, error) {
	own := *f.store.server
	own.RawQuery = ""
	challenges, _ := oauthex.ParseWWWAuthenticate(header)
	at := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["resource_metadata"] != "" })
	if at < 0 {
		return &own, nil
	}
	claimed := f.claimedResource(ctx, challenges[at].Params["resource_metadata"])
	if claimed == nil {
		return &own, nil
	}
	folder := func(address *url.URL) string { return strings.TrimSuffix(address.Path, "/") + "/" }
	if claimed.Scheme != own.Scheme || !strings.EqualFold(claimed.Host, own.Host) || !strings.HasPrefix(folder(&own), folder(claimed)) {
		return nil, fmt.Errorf("the server asks for a token for another resource, %s", claimed)
	}
	return claimed, nil
}

// claimedResource returns nil if the metadata cannot be had, and leaves it to the go-sdk to look elsewhere.
func (f *flow) claimedResource(ctx context.Context, metadataURL string) *url.URL {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, metadataURL, nil)
	if err != nil || !isSecure(request.URL) {
		return nil
	}
	response, err := f.store.issuerClient().Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var metadata oauthex.ProtectedResourceMetadata
	if json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(&metadata) != nil || metadata.Resource == "" {
		return nil
	}
	claimed, _ := url.Parse(metadata.Resource)
	return claimed
}

// RoundTrip notes the issuer's metadata as the go-sdk fetches it, since the go-sdk checks it but does not share it.
func (f *flow) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.store.transport.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	var metadata oauthex.AuthServerMeta
	_ = json.Unmarshal(body, &metadata)
	f.grant.Issuer, f.grant.RevocationURL = metadata.Issuer, metadata.RevocationEndpoint
	return response, nil
}

// scopes keeps what the same issuer granted before, so that asking for more loses nothing.
func (f *flow) scopes(demanded []string) []string {
	if len(f.settings.Scopes) > 0 {
		return f.settings.Scopes
	}
	if f.previous == nil || f.grant.Issuer != "" && f.previous.Issuer != f.grant.Issuer {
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
	ctx, cancel := context.WithTimeoutCause(ctx, f.user.Patience, fmt.Errorf("the sign-in was not finished within %s", f.user.Patience))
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
	return address.Scheme == "https" || address.Scheme == "http" && (host == "localhost" || net.ParseIP(host).IsLoopback())
}
