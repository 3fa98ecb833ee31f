package api

// A Scope says who gets a server.
type Scope string

// The scopes. LocalScope is one user's entry for one project. AllScopes is only for Options.
const (
	AllScopes    Scope = "all"
	UserScope    Scope = "user"
	ProjectScope Scope = "project"
	LocalScope   Scope = "local"
	PluginScope  Scope = "plugin"
	ManagedScope Scope = "managed"
)

// A Mode says how a client reaches a server.
type Mode string

// The modes. The client starts a Direct server itself. Outline, Names, Passthrough and ToolSearch wrap the server's
// own entry in the proxy. A server in a Hub shares one entry with others, and an Isolated one runs only for its agents.
const (
	Direct      Mode = "direct"
	Outline     Mode = "outline"
	Names       Mode = "names"
	Passthrough Mode = "passthrough"
	ToolSearch  Mode = "tool-search"
	Hub         Mode = "hub"
	Isolated    Mode = "isolated"
)

// A Status says whether a server was measured.
type Status string

// The statuses.
const (
	Measured  Status = "measured"
	Failed    Status = "failed"
	NeedsAuth Status = "needs-auth"
	Off       Status = "off"
	Shadowed  Status = "shadowed"
)

// The statuses that only the gate gives. The figures of a Stale server are unknown.
const (
	Estimated Status = "estimated"
	Stale     Status = "stale"
)

// LeftOut reports whether the client would not start the server.
func (s Status) LeftOut() bool { return s == Off || s == Shadowed }

// NotMeasured is the Reason of a server that was not started and is not in the cache.
const NotMeasured = "not measured yet"
