package workspace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
)

// A tool may be hidden only while we have read every rule that can name it. This file notices when we have not, and
// says so with a rule whose effect is Unknown, under which every tool keeps its name.

// unreadSource stands for a file or a flag that holds rules in a form that we do not read.
// Behind a hub those rules are lost, so it stops each server for which mayConcern is true.
func unreadSource(text string, mayConcern func(server string) bool) ruleFinder {
	return func(server string) (Rule, bool) {
		return Rule{Effect: Unknown, Text: text, Matches: everyTool, NeedsOwnName: mayConcern(server)}, true
	}
}

// unreadRule is an unread source that stops no server of a hub.
func unreadRule(text, file string) Rule {
	return Rule{Effect: Unknown, Text: text, File: file, ShortFile: filepath.Base(file), Matches: everyTool}
}

// unreadRules returns the rules that stand for the unread sources of owners.
func (w *Workspace) unreadRules(owners []*Client, name string) []Rule {
	var rules []Rule
	for _, client := range owners {
		if client.unread == nil {
			continue
		}
		finders, done := w.unread[client]
		if !done {
			finders = client.unread(w)
			w.unread[client] = finders
		}
		rules = append(rules, rulesIn(finders, name)...)
	}
	for at, rule := range rules {
		rules[at].ShortFile = w.ShortPath(rule.File)
	}
	return rules
}

// clientFlags returns the values that the command lines of a proxy's ancestors give to any of these flags.
func (w *Workspace) clientFlags(flags ...string) []string {
	if w.focus == nil {
		return nil
	}
	var values []string
	for _, command := range w.focus.clientCommands {
		for at, arg := range command {
			for _, flag := range flags {
				rest, found := strings.CutPrefix(arg, flag)
				switch isShort := len(flag) == 2; {
				case found && rest == "" && at+1 < len(command):
					values = append(values, command[at+1])
				case found && (isShort || strings.HasPrefix(rest, "=")):
					values = append(values, strings.TrimPrefix(rest, "="))
				}
			}
		}
	}
	return values
}

// homeVariables say where a user's own files are.
var homeVariables = []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"}

// checkRuleVariables notes what, in a server's environment, would keep a proxy in its place from the client's rules.
func (w *Workspace) checkRuleVariables(server *Server) {
	client := server.Client
	leadToRules := slices.Concat(homeVariables, client.ruleVariables, []string{client.folderVariable})
	for _, name := range slices.Sorted(maps.Keys(server.Launch.Vars)) {
		written, inEntry := server.Entry.Env[name]
		passedOn := written == fmt.Sprintf(server.Format.Reference, name) || (!inEntry && server.Entry.EnvFile == "")
		if !passedOn && slices.ContainsFunc(leadToRules, func(variable string) bool { return w.machine.sameName(variable, name) }) {
			note(&server.losesRules, "in the client's folder, since the entry sets "+name)
		}
	}
	// A personal entry is in the folder that the variable names, so its proxy can tell when it has missed that.
	if variable := client.folderVariable; server.Scope == Project && !server.Launch.Remote() && w.personal(w.machine.Getenv(variable)) != "" {
		if _, given := w.machine.lookup(server.Launch.Env, variable); !given {
			note(&server.Unhideable, "a proxy would not be given "+variable+", which leads to the rules")
		}
	}
}

// recallFolder returns machine with the client's folder variable, if the client has one and withheld it from the proxy.
// It is taken from the client's process, which some systems let us read.
func recallFolder(machine Machine, client *Client) Machine {
	if value, _ := machine.lookup(machine.ParentEnviron, client.folderVariable); value != "" {
		machine.withheld = []string{client.folderVariable + "=" + value}
	}
	return machine
}

// fileWorkspace returns the workspace of a proxy that serves a file. A personal lazy file is beside its config, so a
// hub that cannot find its entry tries that file's folder as the client's.
func fileWorkspace(machine Machine, proxy launch.Proxy, focus *focus) *Workspace {
	w := proxyWorkspace(machine, focus)
	client, err := ClientByID(proxy.Client)
	if err != nil || client.folderVariable == "" || !filepath.IsAbs(proxy.Config) {
		return w
	}
	if entry, _ := w.entryOf(proxy); entry != nil {
		return w
	}
	machine.withheld = []string{client.folderVariable + "=" + filepath.Dir(proxy.Config)}
	beside := proxyWorkspace(machine, focus)
	if entry, _ := beside.entryOf(proxy); entry != nil {
		return beside
	}
	return w
}

// MustBeFound reports whether a proxy that runs in server's place and cannot find its entry has missed rules too.
// That is not so for a file in no client's place, whose proxy goes by the rules of every client.
func (w *Workspace) MustBeFound(server *Server) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return server.losesRules != "" || w.isFound(server)
}

// entryNotFound is the rule of a proxy that migrate set up and that cannot find its entry: it is looking in the wrong place.
func entryNotFound() Rule {
	return unreadRule("in the config that runs the proxy, which it cannot find", "")
}

// foreignClients are programs that run the servers in other clients' files, under rules that we do not read.
// The keys are globs for the names that they give in a handshake.
var foreignClients = map[string]string{"copilot-cli": "Copilot CLI", "qwen-c*": "Qwen Code"}

// LauncherRules returns the rule that applies when the client that gives this name in its handshake is one that we know,
// and is not among the clients whose own file runs the proxy. With no such clients, nothing can be told.
func LauncherRules(name string, own []*Client) []Rule {
	title := ""
	for glob, foreign := range foreignClients {
		if launch.Match([]string{glob}, name) {
			title = foreign
		}
	}
	for _, client := range clients {
		if launch.Match(client.handshakeNames, name) && !slices.Contains(own, client) {
			title = client.Title
		}
	}
	if title == "" || own == nil {
		return nil
	}
	return []Rule{unreadRule(launchedBy(title), "")}
}

func launchedBy(title string) string { return "of " + title + ", which runs another client's entry" }

// unreadInPlace returns the rules that stand for what a proxy in the place of this entry would not read.
func (s *Server) unreadInPlace() []Rule {
	reason := s.losesRules
	if s.Format.Client != s.Client.ID {
		note(&reason, launchedBy(s.Client.Title))
	}
	if reason == "" {
		return nil
	}
	rule := unreadRule(reason, s.File.Path)
	rule.InPlaceOnly = true
	return []Rule{rule}
}

// copiesOf returns entry, which runs a proxy, and each entry that its proxy cannot tell from it by --name.
func (w *Workspace) copiesOf(entry *Server) []*Server {
	copies := []*Server{entry}
	if entry.Proxy == nil || entry.Proxy.Name == "" {
		return copies
	}
	for _, client := range clients {
		for _, other := range w.serversOf(client) {
			if other != entry && other.Via == nil && other.Proxy != nil && other.Proxy.Name == entry.Proxy.Name {
				copies = append(copies, other)
			}
		}
	}
	return copies
}

// ruleNamesOf returns the names under which a proxy that this entry runs looks for rules.
func (w *Workspace) ruleNamesOf(entry *Server) []string {
	var names []string
	for _, one := range w.copiesOf(entry) {
		names = append(names, one.RuleName)
	}
	if entry.Proxy != nil && entry.Proxy.Name != "" {
		names = append(names, entry.Proxy.Name)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// ownClientsOf returns the clients in whose own files entry or a copy of it stands. It is not nil.
func (w *Workspace) ownClientsOf(entry *Server) []*Client {
	own := []*Client{}
	for _, one := range w.copiesOf(entry) {
		if one.Format.Client == one.Client.ID {
			own = append(own, one.Client)
		}
	}
	return own
}
