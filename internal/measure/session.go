// Package measure learns what each server offers: it asks for approval, starts each distinct launch once,
// and takes the rest from the cache.
package measure

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// A Session holds the settings and the measurements of one run. Several reports can be made from it.
type Session struct {
	Options selection.Options
	// Settings are under the options' overrides. SharedSettings are the same without the user's own file.
	Settings, SharedSettings settings.Settings
	Counter                  *tokencount.Counter

	store catalog.Store
	// outcomes are by catalog.Key.
	outcomes map[string]outcome
}

// Open reads the files and the settings, with overlay standing in for the disk. It starts nothing.
// What check finds wrong in the settings is reported together with their other faults.
func Open(options selection.Options, overlay map[string][]byte, check func(settings.Settings) error) (*Session, *workspace.Workspace, error) {
	if options.Window < 0 || options.Timeout < 0 {
		return nil, nil, errors.New("the window and the timeout must be positive")
	}
	ws, err := options.Load(overlay)
	if err != nil {
		return nil, nil, err
	}
	store := catalog.Store{Dir: ws.Options.Machine.Cache(), StateDir: ws.Options.Machine.State}
	s := &Session{Options: options, store: store, outcomes: map[string]outcome{}}
	s.Settings, err = s.loadSettings(ws, options.SharedOnly)
	if err := errors.Join(err, check(s.Settings)); err != nil {
		return nil, nil, err
	}
	// The first load has reported what is wrong in the project's file.
	s.SharedSettings, _ = s.loadSettings(ws, true)
	s.Counter, err = tokencount.New(s.Settings.Encoding)
	return s, ws, err
}

func (s *Session) loadSettings(ws *workspace.Workspace, sharedOnly bool) (settings.Settings, error) {
	machine := &ws.Options.Machine
	loaded, err := settings.Load(settings.Sources{Dir: machine.Dir, Root: ws.Root, SharedOnly: sharedOnly, Machine: machine})
	loaded.Encoding = cmp.Or(s.Options.Encoding, loaded.Encoding)
	loaded.Window = cmp.Or(s.Options.Window, loaded.Window)
	return loaded, err
}

// SetBudgets overrides the settings, the shared ones too, with those of these budgets that are Given.
func (s *Session) SetBudgets(client, server settings.Budget) {
	for _, limits := range []*settings.Settings{&s.Settings, &s.SharedSettings} {
		limits.Budget, limits.ServerBudget = cmp.Or(client, limits.Budget), cmp.Or(server, limits.ServerBudget)
	}
}

// A Result is what is known of one server.
type Result struct {
	Status api.Status
	// Reason says why Status is not Measured, and Declined that it is because the user would not have the server run.
	Reason   string
	Declined bool
	// Catalog is nil unless Status is Measured. Doubt says why one from the cache may be outdated.
	Catalog *catalog.Catalog
	Doubt   catalog.Doubt
}

// Result returns what this session measured or, for a server that it did not try, what the cache holds.
func (s *Session) Result(server *clients.Server) Result {
	switch server.State {
	case clients.Off:
		return Result{Status: api.Off, Reason: server.Reason}
	case clients.Shadowed:
		return Result{Status: api.Shadowed, Reason: server.Reason}
	case clients.Broken:
		return Result{Status: api.Failed, Reason: server.Reason}
	}
	switch got := s.outcomeOf(server); {
	case got.err == nil:
		return Result{Status: api.Measured, Reason: server.Reason, Catalog: got.catalog, Doubt: got.doubt}
	case errors.Is(got.err, upstream.ErrNeedsAuth) && !server.Launch.Remote():
		return Result{Status: api.NeedsAuth, Reason: "its command waits for a sign-in: finish that in your client, or in a browser during an audit"}
	case errors.Is(got.err, upstream.ErrNeedsAuth):
		return Result{Status: api.NeedsAuth, Reason: fmt.Sprintf("it needs a sign-in: run `mcpbudget login %s`", plain.Word(server.Name))}
	case errors.Is(got.err, errDeclined):
		return Result{Status: api.Failed, Reason: got.err.Error(), Declined: true}
	case len(server.Unset) > 0 && !errors.Is(got.err, errNotMeasured):
		return Result{Status: api.Failed, Reason: fmt.Sprintf("no value for %s; %v", strings.Join(server.Unset, ", "), got.err)}
	default:
		return Result{Status: api.Failed, Reason: got.err.Error()}
	}
}

// Catalog returns what the server's launch is known to offer, even if the entry cannot be launched from here, or nil.
func (s *Session) Catalog(server *clients.Server) *catalog.Catalog {
	return s.outcomeOf(server).catalog
}

// Fresh returns what the server's launch offered when this run started it, or nil.
func (s *Session) Fresh(server *clients.Server) *catalog.Catalog {
	if got := s.outcomes[catalog.Key(server.Launch)]; got.fresh && got.err == nil {
		return got.catalog
	}
	return nil
}
