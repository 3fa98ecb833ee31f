package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// revokeTimeout is short because a logout has already done what matters.
const revokeTimeout = 3 * time.Second

// Token returns the access token, refreshed if it is about to expire, or "" when there is no sign-in.
func (s *Store) Token(ctx context.Context) (string, error) {
	stored, err := s.read()
	if stored.Grant == nil {
		return "", err
	}
	held := stored.Grant
	if held.RefreshToken == "" || held.RefreshAt.IsZero() || time.Now().Before(held.RefreshAt) {
		return held.AccessToken, nil
	}
	token, err := s.Refresh(ctx, held.AccessToken)
	if err != nil && time.Now().Before(held.Expiry) {
		return held.AccessToken, nil
	}
	return token, err
}

// Refresh returns a token in place of stale, or "" when that takes a new sign-in.
// Of the processes that hold the same stale token, one asks the issuer and the rest take its answer:
// an issuer that rotates refresh tokens ends the sign-in when it sees one twice.
func (s *Store) Refresh(ctx context.Context, stale string) (string, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	stored, err := s.read()
	held := stored.Grant
	switch {
	case held == nil:
		return "", err
	case held.AccessToken != stale:
		return held.AccessToken, nil
	case held.RefreshToken == "":
		return "", nil
	}
	// Once the request is out, its answer holds the only good refresh token, and must be stored.
	token, err := s.requestRefresh(context.WithoutCancel(ctx), held)
	if endsSignIn(err) {
		held.AccessToken, held.RefreshToken = "", ""
		return "", s.write(stored)
	} else if err != nil {
		return "", fmt.Errorf("cannot refresh the sign-in: %w", describe(err))
	}
	held.take(token)
	return held.AccessToken, s.write(stored)
}

// requestRefresh goes through clientcredentials because oauth2.Config cannot add the resource to a refresh.
func (s *Store) requestRefresh(ctx context.Context, held *grant) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		ClientID: held.ClientID, ClientSecret: held.ClientSecret, TokenURL: held.TokenURL, AuthStyle: held.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {held.RefreshToken}, "resource": {held.Resource}},
	}
	return config.Token(context.WithValue(ctx, oauth2.HTTPClient, s.issuerClient()))
}

// issuerClient follows no redirect, since its requests carry secrets.
func (s *Store) issuerClient() *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: s.transport, Timeout: requestTimeout, CheckRedirect: stay}
}

func endsSignIn(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || refusal.ErrorCode == "temporarily_unavailable" || refusal.ErrorCode == "server_error" {
		return false
	}
	status := refusal.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized ||
		(refusal.ErrorCode != "" && status < 500 && status != http.StatusTooManyRequests)
}

// describe leaves out the body of a token endpoint's answer, which may repeat a secret.
func describe(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return errors.New(strings.TrimSpace(fmt.Sprintf("the token endpoint answered HTTP %d %s", refusal.Response.StatusCode, refusal.ErrorCode)))
	}
	return err
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, g.RefreshToken)
	g.Expiry, g.RefreshAt = token.Expiry, time.Time{}
	if !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, time.Minute))
	}
	if scope, _ := token.Extra("scope").(string); scope != "" {
		g.Scopes = strings.Fields(scope)
	}
}

// revoke follows RFC 7009, if the issuer offers it.
func (s *Store) revoke(ctx context.Context, held *grant) {
	token := cmp.Or(held.RefreshToken, held.AccessToken)
	if token == "" || held.RevocationURL == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	form := url.Values{"token": {token}, "client_id": {held.ClientID}}
	inHeader := held.ClientSecret != "" && held.AuthStyle != oauth2.AuthStyleInParams
	if held.ClientSecret != "" && !inHeader {
		form.Set("client_secret", held.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, held.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil || !isSecure(request.URL) {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(held.ClientID), url.QueryEscape(held.ClientSecret))
	}
	if response, err := s.issuerClient().Do(request); err == nil {
		response.Body.Close()
	}
}
