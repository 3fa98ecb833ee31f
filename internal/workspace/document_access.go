package workspace

import (
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
)

// Access is the part of one server that an agent may call.
type Access struct {
	// All is true when tools: does not limit it. Otherwise Tools holds its tools, as the client spells them.
	All   bool
	Tools []string
}

// None reports whether the agent has no tool of the server.
func (a Access) None() bool { return !a.All && len(a.Tools) == 0 }

// Has reports whether the agent has the tool that the server calls by this name.
func (a Access) Has(tool string) bool { return a.All || slices.Contains(a.Tools, ClaudeName(tool)) }

// AccessTo returns what an agent's tools: gives it of a server. Only Claude Code acts on that.
// Its disallowedTools are left out of account, because the client applies them to inline servers too.
func (d *Document) AccessTo(server *Server) Access {
	if d.Kind != Agent || server.Client.ID != ClaudeCodeID || !d.limited || slices.Contains(d.granted, "*") ||
		slices.ContainsFunc(d.listed, func(item frontmatter.Value) bool { return item.Text == server.RuleName }) {
		return Access{All: true}
	}
	return accessIn(d.granted, server)
}

// WithheldOf returns what disallowedTools takes from d.
func (d *Document) WithheldOf(server *Server) Access { return accessIn(d.withheld, server) }

// accessIn reads names as Claude Code does in an agent: a pattern is good only for the whole of a server.
func accessIn(names []string, server *Server) Access {
	var access Access
	if len(names) == 0 {
		return access
	}
	prefix := claudePrefix(server.RuleName)
	for _, name := range names {
		tool, ours := strings.CutPrefix(name, prefix)
		if name == prefix[:len(prefix)-2] || ours && tool == "*" {
			return Access{All: true}
		}
		if ours && tool != "" && tool == ClaudeName(tool) && !access.Has(tool) {
			access.Tools = append(access.Tools, tool)
		}
	}
	return access
}

// Access returns the tools that the item's filters let through.
func (i Item) Access() Access {
	access := Access{All: len(i.Proxy.Include) == 0 && !slices.Contains(i.Proxy.Exclude, "*")}
	for _, glob := range i.Proxy.Include {
		access.Tools = append(access.Tools, ClaudeName(launch.Unescape(glob)))
	}
	return access
}

// Equal reports whether a and b hold the same tools.
func (a Access) Equal(b Access) bool {
	return a.All == b.All && slices.Equal(sortedSet(a.Tools), sortedSet(b.Tools))
}

// toolNames splits a field such as tools: at commas and spaces, leaving out what is in parentheses.
func toolNames(value frontmatter.Value) []string {
	var names []string
	for _, text := range value.Strings() {
		for _, rule := range splitRules(text) {
			name, _, _ := strings.Cut(rule, "(")
			if name = strings.Trim(name, `[]"'`); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// deniedTools returns globs for the tools that the session's deny rules take from the model. Claude Code refuses
// a call to such a tool of an agent's inline server, but lists it, which would show the agent a tool that it never had.
func deniedTools(server string, rules []Rule) []string {
	var globs []string
	for _, rule := range rules {
		tool, ours := strings.CutPrefix(rule.Text, claudePrefix(server))
		if rule.Effect == Deny && ours && onlyOf(tool, "_-*") {
			globs = append(globs, tool)
		}
	}
	return globs
}
