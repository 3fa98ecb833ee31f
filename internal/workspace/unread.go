package workspace

import (
	"path/filepath"
	"strings"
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
