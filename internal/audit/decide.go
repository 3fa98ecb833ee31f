package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// A Choice is what migrate is asked to do. The zero value is a default migration.
type Choice struct {
	// Threshold overrides the settings when it is not nil.
	Threshold *int
	// All also wraps light servers. Remote also wraps url entries that have no credentials of their own.
	All, Remote bool
	// Mode is "outline", "names", "passthrough" or "tool-search"; "" leaves it to the settings and the budget.
	Mode string
	// Usage also pins the most-called tools that fit the budget. It needs a report made with Options.Usage.
	Usage bool
}

// A Verdict says what migrate does with one server.
type Verdict struct {
	// Mode is the proxy's, also for an entry that is wrapped so already;
	// "direct" to unwrap an entry that is marked "lazy": false or cannot work wrapped; or "" to leave the entry as it is.
	Mode   string
	Reason string
	// Pin holds the globs to write as --pin, those that the entry has included.
	Pin []string
	// Figures are the server's afterwards.
	Figures
	// Adjustable is true when nobody has stated a mode, so that the budget may call for a lighter one.
	Adjustable bool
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

// Decide says whether and how server, which is in r, should be wrapped in place. The budget is left to Tighten.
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
	wrapped, heavy, stated := source.Proxy != nil, server.Tokens > threshold, r.statedMode(server, choice)
	signsIn := source.Launch.Remote() && !wrapped && !choice.Remote && !hasCredentials(source.Launch)
	verdict := Verdict{Figures: server.Figures, Adjustable: stated == "" && !signsIn}
	mode := cmp.Or(stated, launch.Outline)
	switch {
	case lazy != nil && !*lazy && wrapped:
		return Verdict{Mode: string(launch.Direct), Reason: `marked "lazy": false`, Figures: r.Cost(server, nil)}
	case lazy != nil && !*lazy:
		return leave(`marked "lazy": false`)
	case source.Entry.AlwaysLoad != nil && *source.Entry.AlwaysLoad:
		return leave(`marked "alwaysLoad": true`)
	case heavy:
		verdict.Reason = "over the threshold of " + plain.Number(threshold)
	case lazy != nil:
		verdict.Reason = `marked "lazy": true`
	case wrapped:
		verdict.Reason = "already wrapped"
	case choice.All:
		verdict.Reason, mode = "light, but --all was given", cmp.Or(r.askedMode(server, choice), launch.Passthrough)
	default:
		verdict.Reason = "within the threshold of " + plain.Number(threshold)
		if server.Loaded > threshold {
			verdict.Reason += ", which counts the tools without what the client adds"
		}
		return verdict
	}
	if signsIn {
		return leave("remote, and the client's own sign-in would not carry over; --remote wraps it all the same")
	}
	verdict.Mode, verdict.Pin = string(mode), r.pinsFor(server, mode)
	return r.settle(server, verdict)
}

// isShared reports whether the entry is in a file that teammates get too.
func (s *Server) isShared() bool { return s.Source.File.Shared }

// settingsFor leaves the user's own settings out of what is decided for a shared entry.
func (r *Report) settingsFor(server *Server) settings.Settings {
	if server.isShared() {
		return r.audit.sharedSettings
	}
	return r.Settings
}

// laziness returns a server's "lazy" mark, if it has one, and the threshold.
func (r *Report) laziness(server *Server, choice Choice) (lazy *bool, threshold int) {
	own := r.settingsFor(server)
	return cmp.Or(own.Servers[server.Name].Lazy, server.Source.Entry.Lazy), *cmp.Or(choice.Threshold, &own.Threshold)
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
	case server.Status.LeftOut():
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

// askedMode is the mode that the command or the settings give this very server, or "".
func (r *Report) askedMode(server *Server, choice Choice) launch.Mode {
	return cmp.Or(launch.Mode(choice.Mode), r.settingsFor(server).Servers[server.Name].Mode)
}

// statedMode also takes in the entry's own mode, and the one that the settings give every server.
func (r *Report) statedMode(server *Server, choice Choice) launch.Mode {
	var written launch.Mode
	if proxy := server.Source.Proxy; proxy != nil {
		written = proxy.Mode
	}
	return cmp.Or(r.askedMode(server, choice), written, r.settingsFor(server).Mode)
}

// pinsFor returns the pins that the entry has, and those that it needs in this mode.
func (r *Report) pinsFor(server *Server, mode launch.Mode) []string {
	var pins []string
	if server.Source.Proxy != nil {
		pins = slices.Clone(server.Source.Proxy.Pin)
	}
	if mode == launch.ToolSearch {
		return r.withNamedTools(server, pins)
	}
	return pins
}

// withNamedTools adds to pins the tools that agents, skills, commands and guides name.
// A personal document adds none to a shared entry.
func (r *Report) withNamedTools(server *Server, pins []string) []string {
	var named []string
	for _, use := range r.Uses(server) {
		if use.Document.File.Shared || !server.isShared() {
			named = append(named, use.Tools...)
		}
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

// priced returns a verdict that wraps the server with its figures filled in.
func (r *Report) priced(server *Server, verdict Verdict) Verdict {
	verdict.Figures = r.costUnder(r.settingsFor(server), server, verdict.proxyFor(server.Source))
	return verdict
}

// settle prices a verdict, and takes a milder mode where its own is impossible or saves nothing.
// It looks at no rule: where rules stand against tool search, the proxy lists outlines for as long as they do.
func (r *Report) settle(server *Server, verdict Verdict) Verdict {
	source := server.Source
	if verdict.Mode == string(launch.ToolSearch) && source.Unhideable != "" {
		verdict.Mode, verdict.Pin = string(launch.Outline), r.pinsFor(server, launch.Outline)
		verdict.Reason += ", but " + source.Unhideable
	}
	verdict = r.priced(server, verdict)
	if !verdict.Adjustable || verdict.Mode != string(launch.Outline) || source.Proxy != nil || verdict.Loaded < server.Loaded {
		return verdict
	}
	verdict.Mode, verdict.Figures = string(launch.Passthrough), server.Figures
	verdict.Reason += ", but an outline would not be lighter"
	if source.Launch.Remote() {
		verdict.Mode = "" // There is no process to save either.
	}
	return verdict
}
