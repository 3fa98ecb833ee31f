// Package policy says what a permission rule or a hook means for a server's tools, in terms that belong to no client.
package policy

import "path/filepath"

// An Effect is what a rule does to the tools that it names.
type Effect string

// The effects. Grant and Withhold are an agent's tools and disallowedTools.
// Call is a hook that runs the tool, and so needs the session to have the server under its own name.
// Toggle is a switch in the client's interface, or a filter in its entry.
// Unknown is a rule or a rule file that cannot be interpreted; it matches every tool.
const (
	Allow    Effect = "allow rule"
	Ask      Effect = "ask rule"
	Deny     Effect = "deny rule"
	Hook     Effect = "hook"
	Call     Effect = "hook that calls"
	Grant    Effect = "agent's tools"
	Withhold Effect = "agent's disallowedTools"
	Unknown  Effect = "unreadable rule"
	Toggle   Effect = "tool switch"
)

// A Rule is something in a client's settings that depends on the names of one server's tools.
type Rule struct {
	Effect Effect
	// Text is the rule as written. File is "" for the client's command line.
	Text, File string
	Line       int
	// ShortFile is File from the project's top folder or from ~, so that it tells a personal file from the team's.
	ShortFile string
	// Whole is true when the rule covers the server as such, so that it holds for the meta-tools too.
	// A hook is never whole: its script may test the tool's name.
	Whole bool
	// Exact is the tool's name, as the rule spells it, when the rule names one tool of this server and is no pattern.
	Exact string
	// Conditional is true when the rule also looks at a call's arguments or the tool's annotations.
	Conditional bool
	// NeedsOwnName is true when the rule may test the name that the server had before it moved to a hub,
	// so that it cannot be trusted to hold there even if it matches the hub's name too.
	NeedsOwnName bool
	// InPlaceOnly is true when the rule concerns a proxy in the entry's place, and not a hub that the server moves to.
	InPlaceOnly bool
	// Matches takes the server's own name for a tool.
	Matches func(tool string) bool
}

// TestsArgumentsOf reports whether the rule looks at the arguments of a call to the tool.
func (r Rule) TestsArgumentsOf(tool string) bool { return r.Conditional && r.Matches(tool) }

// A Finder is one rule as it was written. It says what the rule means for the server with this RuleName,
// if anything. The name "" is that of a server that could be any.
type Finder func(server string) (Rule, bool)

// Find returns what finders mean for one server.
func Find(finders []Finder, server string) []Rule {
	var rules []Rule
	for _, find := range finders {
		if rule, found := find(server); found {
			rules = append(rules, rule)
		}
	}
	return rules
}

// At returns the finder with the place where its rule stands.
func (find Finder) At(file string, line int) Finder {
	return func(server string) (Rule, bool) {
		rule, found := find(server)
		rule.File, rule.Line = file, line
		return rule, found
	}
}

// EveryTool is the Matches of a rule that no name limits.
func EveryTool(string) bool { return true }

// Unreadable stands for a rule that cannot be interpreted, and so may concern any tool of any server.
func Unreadable(text string) Finder {
	return func(string) (Rule, bool) { return Rule{Effect: Unknown, Text: text, Matches: EveryTool}, true }
}

// Unread stands for rules that we know of and have not read. It stops no server of a hub.
func Unread(text, file string) Rule {
	return Rule{Effect: Unknown, Text: text, File: file, ShortFile: filepath.Base(file), Matches: EveryTool}
}
