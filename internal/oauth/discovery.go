package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxMetadataBytes = 1 << 20

// resource returns the server's name for itself. The go-sdk wants that to equal the URL, but real servers
// name a parent path or add a slash. One that names anything else could be after another server's token.
func (s *Store) resource(ctx context.Context, header []string) (*url.URL, error) {
	own := *s.server
	own.RawQuery = ""
	challenges, _ := oauthex.ParseWWWAuthenticate(header)
	at := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["resource_metadata"] != "" })
	if at < 0 {
		return &own, nil
	}
	// If the metadata cannot be had, the go-sdk looks elsewhere.
	metadata, _ := fetch[oauthex.ProtectedResourceMetadata](ctx, s, challenges[at].Params["resource_metadata"])
	claimed, _ := url.Parse(metadata.Resource)
	if claimed == nil || metadata.Resource == "" {
		return &own, nil
	}
	folder := func(address *url.URL) string { return strings.TrimSuffix(address.Path, "/") + "/" }
	if claimed.Scheme != own.Scheme || !strings.EqualFold(claimed.Host, own.Host) || !strings.HasPrefix(folder(&own), folder(claimed)) {
		return nil, fmt.Errorf("the server asks for a token for another resource, %s", claimed)
	}
	return claimed, nil
}

func fetch[Metadata any](ctx context.Context, store *Store, address string) (metadata Metadata, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isSecure(request.URL) {
		return metadata, errors.New("it is not an https:// address")
	}
	response, err := store.issuerClient().Do(request)
	if err != nil {
		return metadata, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return metadata, fmt.Errorf("HTTP %d", response.StatusCode)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(&metadata)
	return metadata, err
}

// A discovery carries the go-sdk's requests during a sign-in. The go-sdk checks the issuer's metadata,
// but neither shares it nor takes it from elsewhere.
type discovery struct {
	store    *Store
	resource *url.URL
	// grant is told of the issuer.
	grant *grant
	// preferred, if set, is the issuer that the entry names.
	preferred *oauthex.AuthServerMeta
}

func (d *discovery) prefer(ctx context.Context, metadataURL string) error {
	if metadataURL == "" {
		return nil
	}
	issuer, err := fetch[oauthex.AuthServerMeta](ctx, d.store, metadataURL)
	if err == nil && issuer.Issuer == "" {
		err = errors.New("it names no issuer")
	}
	if err != nil {
		return fmt.Errorf("cannot use the entry's authServerMetadataUrl: %w", err)
	}
	d.preferred = &issuer
	return nil
}

func (d *discovery) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return d.store.transport.RoundTrip(request)
	}
	if d.preferred != nil {
		return d.answer(request)
	}
	response, err := d.store.transport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	var issuer oauthex.AuthServerMeta
	_ = json.Unmarshal(body, &issuer)
	d.note(&issuer)
	return response, nil
}

func (d *discovery) note(issuer *oauthex.AuthServerMeta) {
	d.grant.Issuer, d.grant.RevocationURL = issuer.Issuer, issuer.RevocationEndpoint
}

// answer gives the go-sdk the metadata that leads it to the preferred issuer: the server's, and then the issuer's own.
func (d *discovery) answer(request *http.Request) (*http.Response, error) {
	d.note(d.preferred)
	body, err := json.Marshal(d.preferred)
	if !strings.HasPrefix(request.URL.Path, "/.well-known/oauth-authorization-server") {
		server, _ := fetch[oauthex.ProtectedResourceMetadata](request.Context(), d.store, request.URL.String())
		server.Resource, server.AuthorizationServers = d.resource.String(), []string{d.preferred.Issuer}
		body, err = json.Marshal(server)
	}
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}
