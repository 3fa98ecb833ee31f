package workspace

import "mcpbudget/internal/launch"

// An Effect is what a rule does to the tools that it names.
type Effect string

// The effects. Grant and Withhold are an agent's tools and disallowedTools.
// Unknown is a rule or a rule file that cannot be interpreted; it matches every tool.
const (
	Allow    Effect = "allow rule"
	Ask      Effect = "ask rule"
	Deny     Effect = "deny rule"
	Hook     Effect = "hook"
	Grant    Effect = "agent's tools"
	Withhold Effect = "agent's disallowedTools"
	Unknown  Effect = "unreadable rule"
)

// A Rule is something in a client's settings that depends on the names of one server's tools.
type Rule struct {
	Effect Effect
	// Text is the rule as written. File is "" for the client's command line.
	Text, File string
	Line       int
	// Whole is true when the rule covers the server as such, so that it holds for the meta-tools too.
	// A hook is never whole: its script may test the tool's name.
	Whole bool
	// Exact is the tool's name, as the rule spells it, when the rule names one tool of this server and is no pattern.
	Exact string
	// Matches takes the server's own name for a tool.
	Matches func(tool string) bool
}

// RulesFor returns the rules that a proxy for server would find.
func (w *Workspace) RulesFor(server *Server) []Rule { panic("unimplemented") }

// A Served is one server as a running proxy knows it.
type Served struct {
	Name string
	// Launch has Vars and Project filled from the entry that runs the proxy. Located is false if none was found.
	Launch  launch.Spec
	Located bool
	// Unavailable says why the server cannot be launched. The others of a hub are still served.
	Unavailable      string
	Include, Exclude []string
	Rules            []Rule
}

// A Serving is what a running proxy needs from the clients' files.
type Serving struct {
	Servers []Served
	// Root is the project's top folder.
	Root string
	// Watched lists every file and folder that was read or looked for. While none changes, the Serving holds.
	Watched []string
}

// ForProxy finds what the proxy with this command line serves, and under which rules.
// clientCommands holds the command lines of the proxy's ancestors, nearest first.
// It runs at the start of every wrapped server, so it reads no more than it needs.
func ForProxy(machine Machine, proxy launch.Proxy, clientCommands [][]string) (*Serving, error) {
	panic("unimplemented")
}
