package decide

import (
	"cmp"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
)

// A Choice is what migrate is asked to do. The zero value is a default migration.
type Choice struct {
	// Threshold overrides the settings when it is not nil.
	Threshold *int
	// All also wraps light servers. Remote also wraps url entries that have no credentials of their own.
	All, Remote bool
	// Mode is one that wraps an entry, or "" to leave it to the settings and the budget.
	Mode launch.Mode
	// MaxResult, if not nil, takes the place of each entry's --max-result.
	MaxResult *int
	// Usage also pins the most-called tools that fit the budget; see PinByUsage.
	Usage bool
}

// A Verdict says what migrate does with one server.
type Verdict struct {
	// Mode is the proxy's, also for an entry that is wrapped so already. It is Direct to unwrap an entry that is
	// marked "lazy": false or cannot work wrapped, and "" to leave the entry as it is.
	Mode   launch.Mode
	Reason string
	// Pin holds the globs to write as --pin, including those that the entry has.
	Pin []string
	// MaxResult is that of the Choice. Limited is true if that, the entry or the settings limit the server's results.
	MaxResult *int
	Limited   bool
	// Figures are the server's afterwards.
	api.Figures
	// Adjustable is true when nobody has stated a mode, so that the budget may call for a lighter one.
	Adjustable bool
}

// Proxy returns the command line that the verdict leaves the server with, or nil if the client starts it itself.
func (v Verdict) Proxy(server Facts) *launch.Proxy {
	if v.Mode == launch.Direct || (v.Mode == "" && server.proxy == nil) {
		return nil
	}
	proxy := *cmp.Or(server.proxy, &launch.Proxy{})
	if v.Mode != "" {
		proxy.Mode, proxy.Pin = v.Mode, v.Pin
		proxy.MaxResult.All = *cmp.Or(v.MaxResult, &proxy.MaxResult.All)
	}
	return &proxy
}

// A Decider decides under one set of settings.
type Decider struct {
	// SharedSettings lack the user's own file. They govern shared entries, so that every teammate writes the same.
	Settings, SharedSettings settings.Settings
	// Clients holds the ids of the clients that the user has asked about by name.
	Clients []string
}

// Decide says whether and how a server should be wrapped in place. The budget is left to Fit and Tighten.
func (d *Decider) Decide(server Facts, choice Choice) Verdict {
	if verdict, decided := directVerdict(server); decided {
		return verdict
	}
	leave := func(reason string) Verdict { return Verdict{Reason: reason, Figures: server.Figures} }
	if reason := obstacleToEditing(server); reason != "" {
		return leave(reason)
	}
	lazy, threshold := d.laziness(server, choice)
	wrapped, stated := server.proxy != nil, d.statedMode(server, choice)
	signsIn := server.remote && !wrapped && !choice.Remote && !server.hasCredentials
	verdict := Verdict{Figures: server.Figures, Adjustable: stated == "" && !signsIn, MaxResult: choice.MaxResult, Limited: d.limited(server, choice)}
	mode := cmp.Or(stated, launch.Outline)
	switch {
	case lazy != nil && !*lazy && wrapped:
		return Verdict{Mode: launch.Direct, Reason: `marked "lazy": false`, Figures: server.Price(nil)}
	case lazy != nil && !*lazy:
		return leave(`marked "lazy": false`)
	case server.alwaysLoad:
		return leave(`marked "alwaysLoad": true`)
	case server.Tokens > threshold:
		verdict.Reason = "over the threshold of " + plain.Number(threshold)
	case lazy != nil:
		verdict.Reason = `marked "lazy": true`
	case wrapped:
		verdict.Reason = "already wrapped"
	case verdict.Limited:
		verdict.Reason, mode = "light, but its results have a limit", cmp.Or(d.askedMode(server, choice), launch.Passthrough)
	case choice.All:
		verdict.Reason, mode = "light, but --all was given", cmp.Or(d.askedMode(server, choice), launch.Passthrough)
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
	verdict.Mode, verdict.Pin = mode, server.pinsIn(mode)
	return d.softened(server, verdict)
}

// Heavy reports whether a server is marked "lazy": true, or is unmarked and over the threshold.
func (d *Decider) Heavy(server Facts, choice Choice) bool {
	lazy, threshold := d.laziness(server, choice)
	if lazy != nil {
		return *lazy
	}
	return server.Tokens > threshold
}

func (d *Decider) settingsFor(server Facts) *settings.Settings {
	if server.shared {
		return &d.SharedSettings
	}
	return &d.Settings
}

// laziness returns a server's "lazy" mark, if it has one, and the threshold.
func (d *Decider) laziness(server Facts, choice Choice) (lazy *bool, threshold int) {
	own := d.settingsFor(server)
	return cmp.Or(own.Servers[server.Name].Lazy, server.lazy), *cmp.Or(choice.Threshold, &own.Threshold)
}

// askedMode is the mode that the command or the settings give this very server, or "".
func (d *Decider) askedMode(server Facts, choice Choice) launch.Mode {
	return cmp.Or(choice.Mode, d.settingsFor(server).Servers[server.Name].Mode)
}

// statedMode also takes in the entry's own mode, and the one that the settings give every server.
func (d *Decider) statedMode(server Facts, choice Choice) launch.Mode {
	var written launch.Mode
	if server.proxy != nil {
		written = server.proxy.Mode
	}
	return cmp.Or(d.askedMode(server, choice), written, d.settingsFor(server).Mode)
}

// priced fills in the figures of a verdict that wraps the server.
func (d *Decider) priced(server Facts, verdict Verdict) Verdict {
	verdict.Figures = server.Price(new(d.settingsFor(server).Complete(*verdict.Proxy(server), server.Name)))
	return verdict
}

// softened prices a verdict, and takes a milder mode where its own is impossible or saves nothing. It looks at no
// permission rule: where rules stand against tool search, the proxy lists outlines for as long as they do.
func (d *Decider) softened(server Facts, verdict Verdict) Verdict {
	if verdict.Mode == launch.ToolSearch && server.unhideable != "" {
		verdict.Mode, verdict.Pin = launch.Outline, server.pinsIn(launch.Outline)
		verdict.Reason += ", but " + server.unhideable
	}
	verdict = d.priced(server, verdict)
	if !verdict.Adjustable || verdict.Mode != launch.Outline || server.proxy != nil {
		return verdict
	}
	whole := verdict
	whole.Mode, whole.Figures = launch.Passthrough, server.Figures
	whole.Reason += ", but an outline would not be lighter"
	if verdict.Limited {
		whole = d.priced(server, whole)
	} else if server.remote {
		whole.Mode = "" // There is no process to save either.
	}
	if verdict.Loaded < whole.Loaded {
		return verdict
	}
	return whole
}

func (d *Decider) limited(server Facts, choice Choice) bool {
	proxy := *cmp.Or(server.proxy, &launch.Proxy{})
	proxy.MaxResult.All = *cmp.Or(choice.MaxResult, &proxy.MaxResult.All)
	return d.settingsFor(server).Complete(proxy, server.Name).MaxResult.Any()
}
