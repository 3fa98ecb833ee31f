package clients

import (
	"slices"
	"strings"

	"mcpbudget/internal/disk"
)

// An override is the personal entry that `migrate --local` writes. It has the name of a project's server, so the client
// starts it instead, and it holds nothing of that server: its proxy reads the project's entry at every start.

// Overrides is set for a client that prefers one user's entry for a project to the project's own.
type Overrides struct {
	// Keys are those that the client itself acts on for an entry as a whole, so that an override has to repeat them.
	Keys []string
	// Unapproved says why the client would not start the project's entry of this name without asking, or is "".
	Unapproved func(e *Env, name string) string
	// Obstacle says why no override can work in this set-up, or is "".
	Obstacle func(e *Env) string
}

// IsOverride reports whether the entry is an override.
func (s *Server) IsOverride() bool { return s.Override == nil && s.Proxy != nil && s.Proxy.FromProject }

// Unapproved says why an override must not start s, or is "". The client no longer sees s, and so cannot ask.
func (s *Server) Unapproved(e *Env) string {
	if s.Scope != Project || s.Client.Overrides == nil {
		return ""
	}
	return s.Client.Overrides.Unapproved(e, s.Name)
}

// OverrideWith makes s run as it does when the client starts override in its place.
func (s *Server) OverrideWith(e *Env, override *Server) {
	proxy := *override.Proxy
	if s.Proxy != nil && proxy.Include == nil {
		proxy.Include = s.Proxy.Include
	}
	if s.Proxy != nil {
		proxy.Exclude = slices.Concat(proxy.Exclude, s.Proxy.Exclude)
	}
	s.Override, s.Proxy = override, &proxy
	if reason := s.Unapproved(e); reason != "" {
		s.TurnOff(reason)
	}
}

// OverrideSource returns the map that holds the client's overrides for this project, and those of lower precedence.
func (c *Client) OverrideSource(e *Env) (own Source, lower []Source) {
	sources := c.Sources(e)
	at := slices.IndexFunc(sources, func(source Source) bool { return source.Scope == Local })
	return sources[at], sources[at+1:]
}

// RepeatedKeys returns the JSON of each of the entry's values that its override has to repeat, or "" for one that it lacks.
func (s *Server) RepeatedKeys() map[string]string {
	values := map[string]string{}
	for _, key := range s.Client.Overrides.Keys {
		values[key] = s.field(key).Raw
	}
	return values
}

// OwnEnviron takes the variables that the client adds for its servers out of the environment of one.
func (c *Client) OwnEnviron(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(c.exports, name)
	})
}

// WithOverrides returns the client that can have overrides.
func WithOverrides() *Client { return firstWith(func(c *Client) bool { return c.Overrides != nil }) }

// A MapAt is a map of servers in a file. Neither need exist yet.
type MapAt struct {
	File *disk.File
	Keys []string
}
