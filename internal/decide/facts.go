// Package decide chooses the mode in which a migration leaves each server, and fits the modes to the budgets.
// It works on plain facts and a pricer, so it serves alike a measured server and one that is known only from the lock.
package decide

import (
	"maps"
	"slices"
	"strings"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/secret"
)

// A Pricer returns what a server puts in its client's context under its own entry: behind proxy, whose options the
// settings have completed, or started by the client itself when proxy is nil.
type Pricer func(proxy *launch.Proxy) api.Figures

// Facts are all that a decision on one server depends on.
type Facts struct {
	// Server gives the name, the status, the mode, the present cost and the tools.
	api.Server
	// Price is needed only when the server was measured.
	Price Pricer
	// Start is how long the server takes to start, and Pushes is true when it is a channel.
	Start  time.Duration
	Pushes bool

	// remote is true for a url entry, and hasCredentials when that has a header to sign in with.
	remote, hasCredentials bool
	// client is the id of the client that reads the entry. ownFile is true when the file is in that client's format,
	// or the project shows that the client is used on it; hasNoSay is true when only the user's home does.
	client            string
	ownFile, hasNoSay bool
	// entry is the same for each client that reads the entry, and shared is true when teammates get its file too.
	entry  entryID
	shared bool
	// proxy is the entry's own command line, or nil when the client starts the server itself.
	proxy *launch.Proxy
	// inLazyFile is true for a server that is in a hub or isolated.
	inLazyFile bool
	// namedTools are those that agents, skills, commands and guides name, sorted.
	namedTools []string
	// The rest are the fields of these names in clients.Server.
	lazy                   *bool
	alwaysLoad             bool
	uneditable, unhideable string
	unwrappable            clients.Obstacle
	callTimeout            time.Duration
}

type entryID struct{ file, keys string }

// FactsOf gathers what the files say of a server, whose row in a report is row and whose users are uses.
// The caller adds Price, Start and Pushes.
func FactsOf(row api.Server, source *clients.Server, uses []documents.Use) Facts {
	facts := Facts{
		Server: row, client: source.Client.ID, hasNoSay: source.HasNoSay(),
		ownFile: (source.Format != nil && source.Format.Client == source.Client.ID) || source.Source.Sign == clients.SharedSign,
		entry:   entryID{source.File.RealPath, strings.Join(source.Keys, "\x00")}, shared: source.File.Shared,
		proxy: source.Proxy, inLazyFile: source.Via != nil,
		lazy: source.Entry.Lazy, alwaysLoad: source.Entry.AlwaysLoad != nil && *source.Entry.AlwaysLoad,
		uneditable: source.Uneditable, unhideable: source.Unhideable, unwrappable: source.Unwrappable, callTimeout: source.CallTimeout,
	}
	if at := source.EditedAt; at != nil {
		facts.entry, facts.shared = entryID{at.File.RealPath, source.Name}, false
	}
	facts.SetLaunch(source.Launch)
	for _, use := range uses {
		// A personal document must not change a shared entry.
		if use.Document.File.Shared || !facts.shared {
			facts.namedTools = append(facts.namedTools, use.Tools...)
		}
	}
	slices.Sort(facts.namedTools)
	return facts
}

// SetLaunch records how the server is reached.
func (f *Facts) SetLaunch(spec launch.Spec) {
	f.remote = spec.Remote()
	f.hasCredentials = slices.ContainsFunc(slices.Collect(maps.Keys(spec.Headers)), secret.IsName)
}

// InPlace returns the facts that would hold if a measured server of a lazy file were wrapped in its config.
func (f Facts) InPlace() Facts {
	if f.inLazyFile && f.Status == api.Measured {
		f.inLazyFile, f.proxy = false, &launch.Proxy{Name: f.Name}
	}
	return f
}

// WithNamedTools adds to pins the tools that documents name, which tool search must not hide.
func (f Facts) WithNamedTools(pins []string) []string {
	for _, tool := range f.namedTools {
		if !launch.Match(pins, tool) {
			pins = append(pins, launch.Literal(tool))
		}
	}
	return pins
}

// pinsIn returns the pins that the entry has, and those that it needs in this mode.
func (f Facts) pinsIn(mode launch.Mode) []string {
	var pins []string
	if f.proxy != nil {
		pins = slices.Clone(f.proxy.Pin)
	}
	if mode == launch.ToolSearch {
		return f.WithNamedTools(pins)
	}
	return pins
}
