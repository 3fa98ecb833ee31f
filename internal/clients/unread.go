package clients

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/policy"
)

// A tool may be hidden only while we have read every rule that can name it. This file notices when we have not, and
// says so with a rule whose effect is Unknown, under which every tool keeps its name.

// unreadSource stands for a file or a flag that holds rules in a form that we do not read.
// Behind a hub those rules are lost, so it stops each server for which mayConcern is true.
func unreadSource(text string, mayConcern func(server string) bool) policy.Finder {
	return func(server string) (policy.Rule, bool) {
		return policy.Rule{Effect: policy.Unknown, Text: text, Matches: policy.EveryTool, NeedsOwnName: mayConcern(server)}, true
	}
}

// clientFlags returns the values that the command lines of a proxy's ancestors give to any of these flags.
func clientFlags(e *Env, flags ...string) []string {
	var values []string
	for _, command := range e.ancestors() {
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

// UnreadInPlace returns the rules that stand for what a proxy in the place of this entry would not read.
func (s *Server) UnreadInPlace() []policy.Rule {
	reason := s.losesRules
	if s.Format.Client != s.Client.ID {
		keepFirst(&reason, launchedBy(s.Client.Title))
	}
	if s.Client.KeepsNames {
		keepFirst(&reason, "of "+s.Client.Title)
	}
	if reason == "" {
		return nil
	}
	rule := policy.Unread(reason, s.File.Path)
	rule.InPlaceOnly = true
	return []policy.Rule{rule}
}

// A proxy finds its client's files through its own environment, which the entry may have changed or the client cut down.

// homeVariables say where a user's own files are.
var homeVariables = []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"}

// checkRuleVariables notes what, in a server's environment, would keep a proxy in its place from the client's rules.
func checkRuleVariables(e *Env, server *Server) {
	client := server.Client
	leadToRules := slices.Concat(homeVariables, client.ruleVariables, []string{client.FolderVariable})
	for _, name := range slices.Sorted(maps.Keys(server.Launch.Vars)) {
		written, inEntry := server.Entry.Env[name]
		passedOn := written == fmt.Sprintf(server.Format.Reference, name) || (!inEntry && server.Entry.EnvFile == "")
		if !passedOn && slices.ContainsFunc(leadToRules, func(variable string) bool { return e.Machine.SameName(variable, name) }) {
			keepFirst(&server.losesRules, "in the client's folder, since the entry sets "+name)
		}
	}
	// A personal entry is in the folder that the variable names, so its proxy can tell when it has missed that.
	if variable := client.FolderVariable; server.Scope == Project && !server.Launch.Remote() && e.Personal(e.Machine.Getenv(variable)) != "" {
		if _, given := e.Machine.Lookup(server.Launch.Env, variable); !given {
			keepFirst(&server.Unhideable, "a proxy would not be given "+variable+", which leads to the rules")
		}
	}
}
