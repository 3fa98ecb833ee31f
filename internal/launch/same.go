package launch

import (
	"maps"
	"reflect"
	"slices"
)

// There are three senses in which two launches are of the same server. Each is stricter than the one before it.
// Two digests answer related questions, and are stored: catalog.Key covers what a server's tool list depends on,
// and clients.Server.Definition covers an entry as it is written, on any machine.

// SameTarget reports whether both name one URL or one command line. A client takes such entries for duplicates.
func (s Spec) SameTarget(other Spec) bool {
	return s.URL == other.URL && s.Command == other.Command && slices.Equal(s.Args, other.Args)
}

// SameServer reports whether other reaches the same target with the same headers, or in the same folder and with the
// same variables of its own. A migration has to preserve this.
func (s Spec) SameServer(other Spec) bool {
	if s.Remote() {
		return s.URL == other.URL && s.Transport == other.Transport && maps.Equal(s.Headers, other.Headers) && s.HeadersHelper == other.HeadersHelper
	}
	return s.Command == other.Command && slices.Equal(s.Args, other.Args) && s.Dir == other.Dir && maps.Equal(s.Vars, other.Vars)
}

// SameRun reports whether they differ in nothing but the inherited environment, so that a running server need not restart.
func (s Spec) SameRun(other Spec) bool {
	s.Env, other.Env = nil, nil
	return reflect.DeepEqual(s, other)
}
