// Package login signs in to, and out of, a configured server or a URL.
package login

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/oauth"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/userdir"
)

// probeTimeout is how long the server may take to say whether it wants a sign-in.
const probeTimeout = 30 * time.Second

// Options say how to sign in.
type Options struct {
	// OAuth overrides, field by field, what the entry says.
	OAuth     launch.OAuth
	NoBrowser bool
	Timeout   time.Duration
	// Prompts gets the address to visit. Input is read for the address that the browser ends at.
	Prompts io.Writer
	Input   io.Reader
}

// In signs in to a server. It reports false, having done nothing, for one that does not ask for that.
func In(ctx context.Context, spec launch.Spec, options Options) (signedIn bool, err error) {
	spec.OAuth = override(spec.OAuth, options.OAuth)
	defer func() {
		if err != nil {
			err = errors.New(plain.Line(secret.Of(spec).Text(err.Error())))
		}
	}()
	for name, value := range spec.Headers {
		if strings.EqualFold(name, "Authorization") && value != "" {
			return false, errors.New("its entry sends an Authorization header, which a sign-in would not replace: remove that first")
		}
	}
	store := open(spec)
	challenge := store.Challenge()
	err = probe(ctx, spec)
	if demand, ok := errors.AsType[*upstream.Challenge](err); ok {
		challenge = demand.Header
	} else if challenge == nil {
		return false, err
	}

	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	user := oauth.User{Visit: options.visit, Pasted: lines(waiting, options.Input), Timeout: options.Timeout}
	if err := store.Login(waiting, challenge, spec.OAuth, user); err != nil {
		return false, err
	}
	if err := probe(ctx, spec); err != nil {
		return false, fmt.Errorf("the sign-in is stored, but does not work: %w", err)
	}
	return true, nil
}

// Out forgets the sign-in to a server, and reports whether there was one.
func Out(ctx context.Context, spec launch.Spec) (bool, error) {
	return open(spec).Logout(ctx)
}

func open(spec launch.Spec) *oauth.Store {
	return oauth.Open(userdir.State(), spec.URL, upstream.NewHTTPTransport(spec))
}

func override(entry, given launch.OAuth) launch.OAuth {
	if given.ClientID != "" && given.ClientID != entry.ClientID {
		entry.ClientID, entry.ClientSecret = given.ClientID, ""
	}
	if len(given.Scopes) > 0 {
		entry.Scopes = given.Scopes
	}
	entry.ClientSecret = cmp.Or(given.ClientSecret, entry.ClientSecret)
	entry.CallbackPort = cmp.Or(given.CallbackPort, entry.CallbackPort)
	return entry
}

// probe goes as far as listing tools, since some servers let anyone shake hands.
func probe(ctx context.Context, spec launch.Spec) error {
	ctx, cancel := upstream.Within(ctx, probeTimeout)
	defer cancel()
	session, err := upstream.Connect(ctx, spec, upstream.Options{})
	if err != nil {
		return err
	}
	defer session.Close(true)
	_, err = session.Call(ctx, "tools/list", "{}")
	if _, answered := errors.AsType[*upstream.Refusal](err); answered {
		return nil
	}
	return err
}

func (o Options) visit(address string) {
	lead := "Open this address in a browser to sign in:"
	if !o.NoBrowser && openBrowser(address) {
		lead = "Sign in on the page that opens in your browser. If none does, open this address:"
	}
	fmt.Fprintf(o.Prompts, "%s\n\n  %s\n\nIf the browser is on another machine, paste here the address that it ends at.\n", lead, plain.Line(address))
}

func lines(ctx context.Context, input io.Reader) <-chan string {
	read := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			select {
			case read <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return read
}
