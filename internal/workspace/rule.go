package workspace

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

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
	// NeedsOwnName is true when the rule may test the name that the server had before it moved to a hub,
	// so that it cannot be trusted to hold there even if it matches the hub's name too.
	NeedsOwnName bool
	// InPlaceOnly is true when the rule concerns a proxy in the entry's place, and not a hub that the server moves to.
	InPlaceOnly bool
	// Matches takes the server's own name for a tool.
	Matches func(tool string) bool
}

// A ruleFinder is one rule as it was written. It says what the rule means for the server with this RuleName,
// if anything. The name "" is that of a server that could be any.
type ruleFinder func(server string) (Rule, bool)

// rulesIn returns what finders mean for one server.
func rulesIn(finders []ruleFinder, server string) []Rule {
	var rules []Rule
	for _, find := range finders {
		if rule, found := find(server); found {
			rules = append(rules, rule)
		}
	}
	return rules
}

// at returns the finder with the place where its rule stands.
func (find ruleFinder) at(file string, line int) ruleFinder {
	return func(server string) (Rule, bool) {
		rule, found := find(server)
		rule.File, rule.Line = file, line
		return rule, found
	}
}

// in is at for a rule that stands at value in file, which may be nil.
func (find ruleFinder) in(file *File, value gjson.Result, keys ...string) ruleFinder {
	if file == nil {
		return find
	}
	return find.at(file.Path, file.line(value, keys...))
}

// ruleList reads the list of rules at keys. What should be such a list and is not may be meant as any rule.
func ruleList(file *File, parse func(text string) ruleFinder, keys ...string) []ruleFinder {
	malformed := unknownRule(strings.Join(keys, ".") + " is not a list of strings")
	list := file.get(keys...)
	if list.Type != gjson.Null && !list.IsArray() {
		return []ruleFinder{malformed.in(file, list, keys...)}
	}
	var finders []ruleFinder
	for _, item := range jsondoc.Items(list) {
		find := malformed
		if item.Type == gjson.String {
			find = parse(item.Str)
		}
		finders = append(finders, find.in(file, item, keys...))
	}
	return finders
}

func noRule(string) (Rule, bool) { return Rule{}, false }

func everyTool(string) bool { return true }

func unknownRule(text string) ruleFinder {
	return func(string) (Rule, bool) { return Rule{Effect: Unknown, Text: text, Matches: everyTool}, true }
}

// hookOnEveryTool is a hook that no matcher limits.
func hookOnEveryTool(text string) ruleFinder {
	return func(string) (Rule, bool) { return Rule{Effect: Hook, Text: text, Matches: everyTool}, true }
}

// toolRule returns a rule for the tools that match pattern, in which * is any text, once spelled as the client does.
func toolRule(effect Effect, text, pattern string, spell func(tool string) string) Rule {
	rule := Rule{Effect: effect, Text: text, Whole: strings.Trim(pattern, "*") == ""}
	if !strings.Contains(pattern, "*") {
		rule.Whole, rule.Exact = false, pattern
	}
	rule.Matches = func(tool string) bool { return wildcard(pattern, spell(tool)) }
	return rule
}

// wildcard reports whether name matches pattern, in which only * is special.
func wildcard(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	return match.Match(name, strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "?", `\?`))
}

// expressionMatcher is nil for a regular expression that JavaScript may have and Go has not.
func expressionMatcher(matcher string) func(name string) bool {
	expression, err := regexp.Compile(matcher)
	if err != nil {
		return nil
	}
	return expression.MatchString
}

// RulesFor returns the rules that a proxy for server would find. It is safe for concurrent use.
func (w *Workspace) RulesFor(server *Server) []Rule {
	if w.disk == nil {
		return nil // ForCommand reads no files.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if server.Via != nil {
		return w.rulesBehind(server, server.Via.Name, server.Via.Mode == launch.Isolated || w.isFound(server))
	}
	return w.rulesAround(server, w.isFound(server))
}

// isFound reports whether server's client finds it by itself, and so whether a proxy would find its entry.
func (w *Workspace) isFound(server *Server) bool {
	return len(w.Options.Configs) == 0 || slices.ContainsFunc(w.serversOf(server.Client), func(found *Server) bool {
		return found.File == server.File && slices.Equal(found.Keys, server.Keys)
	})
}

// rulesAround returns the rules for a server that is wrapped in place. found is false if a proxy cannot find the entry.
func (w *Workspace) rulesAround(entry *Server, found bool) []Rule {
	names := w.ruleNamesOf(entry)
	if !found {
		return slices.Concat(w.rulesOf(clients, names), entry.filterRules(), entry.unreadInPlace())
	}
	owners := w.owners(names, entry.Client)
	return slices.Concat(w.rulesOf(owners, names), entry.filterRules(), w.unreadRules(owners, entry.RuleName), entry.unreadInPlace())
}

// rulesBehind returns the rules under the own name of a server in a file that the entry named hub serves.
func (w *Workspace) rulesBehind(server *Server, hub string, found bool) []Rule {
	owners := clients
	if found {
		owners = w.owners([]string{server.RuleName, hub}, ownClient(server.Format.Client))
	}
	rules := w.rulesOf(owners, []string{server.RuleName})
	if !isLazyPath(server.File.Path) {
		return rules
	}
	// A hook's script is given the tool's full name, and what cannot be read may hold it.
	for at, rule := range rules {
		rules[at].NeedsOwnName = rule.Effect == Hook || rule.Effect == Unknown
	}
	if found {
		rules = append(rules, w.unreadRules(owners, server.RuleName)...)
	}
	return rules
}

// RulesForHub returns the rules under the name of a hub's own entry, which concern the names that the hub lists.
func (w *Workspace) RulesForHub(client *Client, name string) []Rule {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range w.serversOf(client) {
		if entry.isHub() && entry.RuleName == name {
			return w.rulesAround(entry, true)
		}
	}
	return w.rulesOf(w.owners([]string{name}, client), []string{name})
}

// filterRules keeps listed the tools that a wrapped entry's own filter includes, unless it admits the meta-tools:
// the client hides all others.
func (s *Server) filterRules() []Rule {
	var rules []Rule
	hidden := func(name string) bool { return !slices.Contains(s.Entry.Include, name) }
	if s.Proxy != nil && s.Via == nil && !s.isHub() && slices.ContainsFunc(launch.MetaTools(), hidden) {
		for _, name := range exactNames(s.Include) {
			rules = append(rules, Rule{Effect: Toggle, Text: s.Format.IncludeKey, File: s.File.Path, ShortFile: filepath.Base(s.File.Path), Line: s.Line,
				Exact: name, Matches: func(tool string) bool { return tool == name }})
		}
	}
	return rules
}

// owners returns the clients that may have launched a proxy for an entry with one of these names.
// A proxy cannot be sure, so they are likeliest and every client that has such an entry.
func (w *Workspace) owners(names []string, likeliest *Client) []*Client {
	return slices.DeleteFunc(slices.Clone(clients), func(client *Client) bool {
		return client != likeliest && !w.hasEntry(client, names)
	})
}

// rulesOf returns the rules for a server with these names, from owners and from the clients that run their servers too.
func (w *Workspace) rulesOf(owners []*Client, names []string) []Rule {
	var rules []Rule
	for _, client := range clients {
		if slices.ContainsFunc(owners, func(owner *Client) bool {
			return owner == client || slices.Contains(client.borrowsFrom, owner.ID)
		}) {
			rules = append(rules, w.clientRules(client, names)...)
		}
	}
	if slices.Contains(owners, ownClient(CursorID)) && !slices.Contains(owners, ownClient(ClaudeCodeID)) {
		hooks := cursorBorrowedHooks(w)
		for _, name := range names {
			rules = append(rules, rulesIn(hooks, name)...)
		}
	}
	for i, rule := range rules {
		rules[i].ShortFile = w.ShortPath(rule.File)
	}
	return rules
}

func (w *Workspace) clientRules(client *Client, names []string) []Rule {
	var rules []Rule
	for _, name := range names {
		rules = append(rules, rulesIn(w.findersOf(client), name)...)
		if client.ID == ClaudeCodeID {
			rules = append(rules, w.agentRules(name)...)
		}
	}
	return rules
}

func (w *Workspace) hasEntry(client *Client, names []string) bool {
	if w.names[client] == nil {
		w.names[client] = map[string]bool{}
		for _, server := range w.serversOf(client) {
			if server.Via == nil || server.Via.Mode == launch.Isolated {
				w.names[client][server.RuleName] = true
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return w.names[client][name] })
}

func (w *Workspace) findersOf(client *Client) []ruleFinder {
	finders, done := w.finders[client]
	if !done && client.rules != nil {
		finders = client.rules(w)
		w.finders[client] = finders
	}
	return finders
}
