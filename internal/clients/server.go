package clients

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
)

// A Scope says who gets a server.
type Scope string

// The scopes. Local is one user's entry for one project.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
	Plugin  Scope = "plugin"
	Managed Scope = "managed"
)

// A State says whether the client would start a server.
type State int

// The states.
const (
	// Active is started.
	Active State = iota
	// Off is disabled, rejected or denied.
	Off
	// Shadowed loses to another entry.
	Shadowed
	// Broken is meant to run but cannot be launched from here: an invalid entry, ${input:}, an unreadable envFile.
	Broken
)

// A Server is one entry as one client reads it.
//
// A hub's entry is not a Server: each server of its lazy file is one, with Via set. So is each isolated server.
type Server struct {
	Client *Client
	// Name is the entry's key. RuleName is the name that tools and rules carry, which differs for a plugin's server.
	Name, RuleName string
	Scope          Scope
	// File holds the definition, at the object keys Keys, the last of which is Name.
	File *disk.File
	Keys []string
	Line int
	// Format is that of File. It is the client's own, unless the client reads another's file.
	Format *Format

	State State
	// Reason says why State is not Active.
	Reason string
	// Unset names the variables that the entry uses and that have no value here.
	Unset []string

	// Entry is the definition as written. Own is the same without our proxy, as revert would leave it.
	Entry, Own Entry
	// Launch reaches the server itself, never our proxy, as the client would.
	Launch launch.Spec
	// Proxy is our proxy's command line, unexpanded, or nil when the client starts the server itself.
	// For a server in a lazy file it is that of the hub's entry, or of an agent's inline item.
	Proxy *launch.Proxy
	// Via is set for a server in a lazy file.
	Via *Via
	// Override is the user's entry that the client starts in this one's place. Proxy is then that entry's.
	Override *Server
	// EditedAt is set when a migration is to edit the server's override, in this map, and leave its entry alone.
	EditedAt *MapAt

	// Include and Exclude are the client's own tool filters, as globs. A nil Include lets every tool through.
	Include, Exclude []string

	// StartupTimeout is how long the entry lets the server take to start, and CallTimeout how long the client
	// waits for a call. Each is zero when it is not known.
	StartupTimeout, CallTimeout time.Duration

	// Uneditable says why the entry must be left as it is: a plugin's file, a policy on its command line.
	Uneditable string
	// Unwrappable says why it would not work behind our proxy, in any mode.
	Unwrappable Obstacle
	// Unhideable says why its tools must keep their own names, so that it can only be wrapped in passthrough.
	Unhideable string
	// Immovable says why it cannot move to a lazy file: ${input:}, a pending approval, shadowing.
	Immovable string

	// Source is the map of servers that it stands in.
	Source Source
	// Yields is true when the client skips the entry, so that another of its name takes over.
	Yields bool

	// fields is the definition as a JSON object.
	fields gjson.Result
	// losesRules says why a proxy that this entry runs would look for rules in the wrong place.
	losesRules string
	// partial is true when another entry is merged over this one, which then need not be whole.
	partial bool
}

func (s *Server) field(keys ...string) gjson.Result { return jsondoc.Get(s.fields, keys...) }

// A Spot is where a definition stands, whichever client reads it. Keys is a disk.KeyPath.
type Spot struct {
	File *disk.File
	Keys string
}

// Spot returns where the definition stands.
func (s *Server) Spot() Spot { return Spot{s.File, disk.KeyPath(s.Keys)} }

// IsHub reports whether the entry runs our proxy on a file of servers.
func (s *Server) IsHub() bool {
	return s.Via == nil && s.Proxy != nil && s.Proxy.FromConfig() && !s.Proxy.FromProject
}

// TurnOff marks a server that the client does not start. It keeps the first reason that it is given.
func (s *Server) TurnOff(reason string) {
	if s.State != Off {
		s.State, s.Reason = Off, reason
	}
}

// fail marks a server that would run as one that cannot be launched.
func (s *Server) fail(reason string) {
	if s.State == Active {
		s.State, s.Reason = Broken, reason
	}
}

// Via says what runs a server that has moved to a lazy file.
type Via struct {
	// Mode is launch.Hub or launch.Isolated.
	Mode launch.Mode
	// Origin is the config that the server moved from, and Keys lead to the server map in it.
	// For an isolated server whose config is gone, Origin has only its paths.
	Origin *disk.File
	Keys   []string
	// Name, Line and Entry are those of the hub's entry in Origin. They are zero for an isolated server.
	Name  string
	Line  int
	Entry Entry
	// Stale is true when the entry's --digest is not that of the file, so that the proxy refuses to serve it.
	Stale bool
}

// An Entry is a server's definition with nothing expanded.
type Entry struct {
	Command string
	Args    []string
	Env     map[string]string
	EnvFile string
	Cwd     string
	// Type is the transport as written.
	Type    string
	URL     string
	Headers map[string]string
	// Include and Exclude are the tool names under the Format's IncludeKey and ExcludeKey; nil when absent.
	Include, Exclude []string
	// Lazy is the entry's "lazy" key and AlwaysLoad its "alwaysLoad" key; nil when absent.
	Lazy, AlwaysLoad *bool
}

// ShadowBy marks s as losing to winner, unless it is off anyway.
func (s *Server) ShadowBy(winner *Server) {
	if s.State != Off {
		s.State, s.Reason = Shadowed, fmt.Sprintf("the %s entry %q takes its place", winner.Scope, winner.Name)
	}
}

// ClientTimeout returns how long the client would wait for the server to start.
func (s *Server) ClientTimeout() time.Duration {
	return cmp.Or(s.StartupTimeout, s.Client.startupTimeout)
}

// Isolated reports whether only agents run s.
func (s *Server) Isolated() bool { return s.Via != nil && s.Via.Mode == launch.Isolated }

// Digest returns the --digest of a proxy that serves only s, which is in a lazy file.
func (s *Server) Digest() string {
	return lazyfile.DigestOf(lazyfile.Select(s.File, s.Via.Keys, []string{s.Name}))
}

// ShareLimitsOf holds s to what another client's reading of the same entry can bear.
func (s *Server) ShareLimitsOf(other *Server) {
	keepFirst(&s.Uneditable, other.Uneditable)
	s.needsDirect(other.Unwrappable)
	s.limitCalls(other.CallTimeout)
	keepFirst(&s.Unhideable, other.Unhideable)
	keepFirst(&s.Immovable, other.Immovable)
}

// MisleadsProxy reports whether a proxy that this entry runs would look for rules in the wrong place.
func (s *Server) MisleadsProxy() bool { return s.losesRules != "" }

// Text returns the definition as JSON.
func (s *Server) Text() string { return s.fields.Raw }
