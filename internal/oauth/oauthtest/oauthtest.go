// Package oauthtest is a strict authorization server on loopback, for tests.
package oauthtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
)

// An Issuer signs everyone in at once. It demands PKCE and a resource, rotates refresh tokens,
// and ends the sign-in when one is used twice.
type Issuer struct {
	*httptest.Server

	mu    sync.Mutex
	state State
	// consent is the query of the last visit to the sign-in page.
	consent         url.Values
	access, refresh string
	issued          int
}

// State is what a test can set and read.
type State struct {
	// Lifetime is that of an access token in seconds. Zero is an hour.
	Lifetime int
	// Deny makes the user refuse, and Down makes the token endpoint fail.
	Deny, Down bool

	Scope              string
	Refreshes, Revoked int
}

// Start starts an Issuer, which the caller must close.
func Start() *Issuer {
	issuer := &Issuer{}
	issuer.Server = httptest.NewServer(http.HandlerFunc(issuer.serve))
	return issuer
}

// With calls change with the issuer's state, and returns the result.
func (i *Issuer) With(change func(*State)) State {
	i.mu.Lock()
	defer i.mu.Unlock()
	if change != nil {
		change(&i.state)
	}
	return i.state
}

// Expire withdraws the access token and, if asked, the refresh token.
func (i *Issuer) Expire(refreshToo bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.access = ""
	if refreshToo {
		i.refresh = ""
	}
}

func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		reply(w, http.StatusOK, map[string]any{
			"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
			"registration_endpoint": i.URL + "/register", "revocation_endpoint": i.URL + "/revoke",
			"code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		reply(w, http.StatusCreated, map[string]any{"client_id": "registered", "token_endpoint_auth_method": "none"})
	case "/authorize":
		i.consent = r.URL.Query()
		answer := url.Values{"state": {i.consent.Get("state")}, "iss": {i.URL}, "code": {"granted"}}
		if i.state.Deny {
			answer.Set("error", "access_denied")
		}
		http.Redirect(w, r, i.consent.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		i.token(w, r)
	case "/revoke":
		if r.FormValue("token") == i.refresh {
			i.access, i.refresh = "", ""
			i.state.Revoked++
		}
	default:
		http.NotFound(w, r)
	}
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	if i.state.Down {
		http.Error(w, "down, with "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
		return
	}
	valid := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.consent.Get("code_challenge")
	if r.FormValue("grant_type") == "refresh_token" {
		valid = i.refresh != "" && r.FormValue("refresh_token") == i.refresh
		i.state.Refreshes++
	}
	if !valid || r.FormValue("resource") == "" || r.FormValue("resource") != i.consent.Get("resource") {
		i.access, i.refresh = "", ""
		reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	i.issued++
	i.access, i.refresh = fmt.Sprint("DUMMYSECRET-access-", i.issued), fmt.Sprint("DUMMYSECRET-refresh-", i.issued)
	i.state.Scope = i.consent.Get("scope")
	reply(w, http.StatusOK, map[string]any{
		"access_token": i.access, "refresh_token": i.refresh, "token_type": "Bearer", "expires_in": cmp.Or(i.state.Lifetime, 3600),
	})
}

// Protect lets through to server the requests whose token has the scope that they need.
// It names as its resource its origin with a slash, as many servers do.
func (i *Issuer) Protect(server http.Handler, needs func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, scope := "http://"+r.Host, needs(r)
		i.mu.Lock()
		known := i.access != "" && r.Header.Get("Authorization") == "Bearer "+i.access
		permitted := slices.Contains(strings.Fields(i.state.Scope), scope)
		i.mu.Unlock()
		challenge := fmt.Sprintf(`Bearer resource_metadata="%s/metadata", scope=%q`, origin, scope)
		switch {
		case r.URL.Path == "/metadata":
			reply(w, http.StatusOK, map[string]any{"resource": origin + "/", "authorization_servers": []string{i.URL}})
		case !known:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		case !permitted:
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			server.ServeHTTP(w, r)
		}
	})
}

// Browse opens an address as a browser would.
func Browse(address string) {
	if response, err := http.Get(address); err == nil {
		response.Body.Close()
	}
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
