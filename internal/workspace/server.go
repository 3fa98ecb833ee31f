package workspace

import "mcpbudget/internal/launch"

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
	File *File
	Keys []string
	Line int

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
	Proxy *launch.Proxy
	// Via is set for a server in a lazy file.
	Via *Via

	// Include and Exclude are the client's own tool filters, as globs. A nil Include lets every tool through.
	Include, Exclude []string

	// Uneditable says why the entry must be left as it is: a plugin's file, a policy on its command line.
	Uneditable string
	// Unhideable says why its tools must keep their own names, so that it can only be wrapped in passthrough.
	Unhideable string
	// Immovable says why it cannot move to a lazy file: ${input:}, a pending approval, shadowing.
	Immovable string
}

// Via says what runs a server that has moved to a lazy file.
type Via struct {
	// Mode is launch.Hub or launch.Isolated.
	Mode launch.Mode
	// Origin is the config that the server moved from, and Keys lead to the server map in it.
	Origin *File
	Keys   []string
	// Name, Line and Entry are those of the hub's entry in Origin. They are zero for an isolated server.
	Name  string
	Line  int
	Entry Entry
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
	// Lazy is the entry's "lazy" key and AlwaysLoad its "alwaysLoad" key; nil when absent.
	Lazy, AlwaysLoad *bool
}
