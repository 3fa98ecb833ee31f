// Package oauth signs in to remote servers and keeps their tokens fresh. It reads no store but its own.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"mcpbudget/internal/atomicfile"
)

const (
	formatVersion = 1
	// requestTimeout bounds each request to an authorization server.
	requestTimeout = 30 * time.Second
)

// A Store holds the sign-in to one server. It keeps nothing in memory, so that every process sees
// another's login, refresh or logout at once.
type Store struct {
	// server is the server's URL in its canonical form.
	server    *url.URL
	path      string // "" when the user has no home
	transport http.RoundTripper
}

// A record is the stored form. Its file is named by a digest, since a URL may hold a secret.
type record struct {
	Version int `json:"version"`
	// Challenge is the WWW-Authenticate that the next sign-in should answer.
	Challenge []string `json:"challenge,omitempty"`
	Grant     *grant   `json:"grant,omitempty"`
}

// A grant is what one issuer gave for one resource. Its secrets go to that issuer alone, and its access token to that server.
type grant struct {
	Issuer   string   `json:"issuer"`
	Resource string   `json:"resource"`
	Scopes   []string `json:"scopes,omitempty"`

	TokenURL      string           `json:"tokenUrl"`
	RevocationURL string           `json:"revocationUrl,omitempty"`
	ClientID      string           `json:"clientId"`
	ClientSecret  string           `json:"clientSecret,omitempty"`
	AuthStyle     oauth2.AuthStyle `json:"authStyle"`

	AccessToken  string `json:"accessToken"`
	RefreshToken string `json:"refreshToken,omitempty"`
	// RefreshAt comes a little before Expiry. Both are zero for a token with no stated end.
	RefreshAt time.Time `json:"refreshAt,omitzero"`
	Expiry    time.Time `json:"expiry,omitzero"`
}

// Open returns the store for the server at address, below the folder state. Its requests go through transport.
func Open(state, address string, transport http.RoundTripper) *Store {
	server, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		server = &url.URL{Opaque: address}
	}
	server.User, server.Fragment, server.Host = nil, "", strings.ToLower(server.Host)
	store := &Store{server: server, transport: transport}
	if state != "" {
		digest := sha256.Sum256([]byte(strings.TrimSuffix(server.String(), "/")))
		store.path = filepath.Join(state, "oauth", hex.EncodeToString(digest[:16])+".json")
	}
	return store
}

// read returns an empty record for a file that is missing or damaged, which a new sign-in mends.
func (s *Store) read() (record, error) {
	var stored record
	data, err := os.ReadFile(s.path)
	if err != nil {
		return record{}, nil
	}
	err = json.Unmarshal(data, &stored)
	if stored.Version > formatVersion {
		return record{}, fmt.Errorf("%s is from a later release: upgrade mcpbudget, or log out", s.path)
	} else if err != nil {
		return record{}, nil
	}
	return stored, nil
}

func (s *Store) write(stored record) error {
	stored.Version = formatVersion
	data, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(s.path, append(data, '\n'), 0o600)
}

// lock keeps other processes, and other callers in this one, from changing the record until unlock is called.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	if s.path == "" {
		return nil, errors.New("there is no home folder to keep a sign-in in")
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	file := flock.New(s.path + ".lock")
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", file.Path(), err)
	}
	return func() { _ = file.Unlock() }, nil
}

// update rewrites the record under the lock.
func (s *Store) update(ctx context.Context, change func(*record)) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := s.read()
	if err != nil {
		return err
	}
	change(&stored)
	return s.write(stored)
}

// NoteChallenge keeps, if it can, a demand that the server made of a call, for the next sign-in to answer.
func (s *Store) NoteChallenge(ctx context.Context, header []string) {
	if len(header) == 0 {
		header = []string{"Bearer"}
	}
	_ = s.update(ctx, func(stored *record) { stored.Challenge = header })
}

// Challenge returns the server's last known demand for a sign-in, or nil.
func (s *Store) Challenge() []string {
	stored, _ := s.read()
	return stored.Challenge
}

// Logout deletes the sign-in, asks its issuer to revoke it, and reports whether there was one.
func (s *Store) Logout(ctx context.Context) (bool, error) {
	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return false, err
	}
	stored, unreadable := s.read()
	err = os.Remove(s.path)
	unlock()
	if stored.Grant != nil {
		s.revoke(ctx, stored.Grant)
	}
	return stored.Grant != nil || unreadable != nil, err
}
