package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/workspace"
)

// A Choice is what migrate is asked to do. The zero value is a default migration.
type Choice struct {
	// Threshold overrides the settings when it is not nil.
	Threshold *int
	// All also wraps light servers. Remote also wraps url entries that have no credentials of their own.
	All, Remote bool
	// Mode is "tool-search" or "passthrough"; "" leaves it to the settings.
	Mode string
	// Usage also pins the most-called tools that fit the budget. It needs a report made with Options.Usage.
	Usage bool
}

// A Verdict says what migrate does with one server.
type Verdict struct {
	// Mode is "tool-search" or "passthrough", also for an entry that is wrapped so already;
	// "direct" to unwrap an entry that is marked "lazy": false or cannot work wrapped; or "" to leave the entry as it is.
	Mode   string
	Reason string
	// Pin holds the globs to write as --pin, those that the entry has included.
	Pin []string
	// Figures are the server's afterwards.
	Figures
}

// proxyFor returns a copy of the proxy that serves source under the verdict, or nil if none does.
func (v Verdict) proxyFor(source *workspace.Server) *launch.Proxy {
	if v.Mode == string(launch.Direct) || v.Mode == "" && source.Proxy == nil {
		return nil
	}
	var proxy launch.Proxy
	if source.Proxy != nil {
		proxy = *source.Proxy
	}
	if v.Mode != "" {
		proxy.Mode, proxy.Pin = launch.Mode(v.Mode), v.Pin
	}
	return &proxy
}

// Decide says whether and how server, which is in r, should be wrapped in place.
func (r *Report) Decide(server *Server, choice Choice) Verdict {
	if choice.Usage {
		return r.usageVerdict(server, choice)
	}
	if verdict, decided := r.directVerdict(server); decided {
		return verdict
	}
	source := server.Source
	leave := func(reason string) Verdict { return Verdict{Reason: reason, Figures: server.Figures} }
	if reason := obstacle(server); reason != "" {
		return leave(reason)
	}
	lazy, threshold := r.laziness(server, choice)
	wrapped, heavy := source.Proxy != nil, server.Tokens > threshold
	var reason string
	switch {
	case lazy != nil && !*lazy && wrapped:
		return Verdict{Mode: string(launch.Direct), Reason: `marked "lazy": false`, Figures: r.Cost(server, nil)}
	case lazy != nil && !*lazy:
		return leave(`marked "lazy": false`)
	case source.Entry.AlwaysLoad != nil && *source.Entry.AlwaysLoad:
		return leave(`marked "alwaysLoad": true`)
	case heavy:
		reason = "over the threshold of " + plain.Number(threshold)
	case lazy != nil:
		reason = `marked "lazy": true`
	case wrapped:
		reason = "already wrapped"
	case choice.All:
		reason = "light, but --all was given"
	case server.Loaded > threshold:
		return leave("within the threshold of " + plain.Number(threshold) + ", which counts the tools without what the client adds")
	default:
		return leave("within the threshold of " + plain.Number(threshold))
	}
	if source.Launch.Remote() && !wrapped && !choice.Remote && !hasCredentials(source.Launch) {
		return leave("remote, and the client's own sign-in would not carry over; --remote wraps it all the same")
	}
	verdict := Verdict{Mode: string(r.modeFor(server, choice, heavy || lazy != nil)), Reason: reason, Pin: r.pinsFor(server)}
	return r.settle(server, verdict)
}

// laziness returns a server's "lazy" mark, if it has one, and the threshold.
func (r *Report) laziness(server *Server, choice Choice) (lazy *bool, threshold int) {
	return cmp.Or(r.Settings.Servers[server.Name].Lazy, server.Source.Entry.Lazy), *cmp.Or(choice.Threshold, &r.Settings.Threshold)
}

// Heavy reports whether a server is marked "lazy": true, or is unmarked and over the threshold.
func (r *Report) Heavy(server *Server, choice Choice) bool {
	lazy, threshold := r.laziness(server, choice)
	return *cmp.Or(lazy, new(server.Tokens > threshold))
}

// obstacle says why an entry cannot be wrapped, whatever its weight.
func obstacle(server *Server) string {
	source := server.Source
	switch {
	case server.Status.leftOut():
		return fmt.Sprintf("%s: %s", server.Status, server.Reason)
	case server.Status != Measured:
		return "not measured: " + server.Reason
	case source.Via != nil && source.Via.Mode == launch.Hub:
		return "already in the hub"
	case source.Via != nil:
		return "already isolated"
	}
	return source.Uneditable
}

func hasCredentials(spec launch.Spec) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(spec.Headers)), secret.IsName)
}

func (r *Report) modeFor(server *Server, choice Choice, worthHiding bool) launch.Mode {
	asked := cmp.Or(launch.Mode(choice.Mode), r.Settings.Servers[server.Name].Mode)
	switch {
	case asked != "":
		return asked
	case server.Source.Proxy != nil:
		return launch.Mode(server.Mode)
	case worthHiding:
		return cmp.Or(r.Settings.Mode, launch.ToolSearch)
	}
	return launch.Passthrough
}

// pinsFor adds the tools that agents, skills, commands and guides name to the pins that the entry has.
func (r *Report) pinsFor(server *Server) []string {
	var pins, named []string
	if server.Source.Proxy != nil {
		pins = slices.Clone(server.Source.Proxy.Pin)
	}
	for _, use := range r.Uses(server) {
		named = append(named, use.Tools...)
	}
	slices.Sort(named)
	for _, tool := range named {
		if !launch.Match(pins, tool) {
			pins = append(pins, launch.Literal(tool))
		}
	}
	return pins
}

// Uses returns the agents, skills, commands and guides that use a server.
func (r *Report) Uses(server *Server) []workspace.Use {
	if server.uses == nil {
		names := make([]string, len(server.Tools))
		for i, tool := range server.Tools {
			names[i] = tool.Name
		}
		server.uses = append([]workspace.Use{}, r.Workspace.UsesOf(server.Source, names)...)
	}
	return server.uses
}

// settle prices a verdict, and falls back to passthrough where hiding the tools is impossible or saves nothing.
func (r *Report) settle(server *Server, verdict Verdict) Verdict {
	source := server.Source
	passthrough := Verdict{Mode: string(launch.Passthrough), Reason: verdict.Reason}
	if source.Proxy != nil {
		passthrough.Pin = source.Proxy.Pin
	}
	passthrough.Figures = server.Figures
	if source.Proxy != nil {
		passthrough.Figures = r.Cost(server, passthrough.proxyFor(source))
	}
	if verdict.Mode == passthrough.Mode {
		return passthrough
	}
	proxy := verdict.proxyFor(source)
	verdict.Figures = r.Cost(server, proxy)
	if source.Unhideable == "" && verdict.Loaded < passthrough.Loaded {
		return verdict
	}
	why := "tool search would not be lighter"
	if offered := r.surfaceOf(server, proxy); len(offered.Hidden) == 0 && len(offered.Listed) > 0 {
		why = "every tool is pinned: " + offered.Listed[0].Why
	}
	passthrough.Reason += ", but " + cmp.Or(source.Unhideable, why)
	if source.Launch.Remote() && source.Proxy == nil {
		passthrough.Mode = "" // There is no process to save either.
	}
	return passthrough
}
