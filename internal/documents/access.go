package documents

import (
	"slices"
	"strings"

	"mcpbudget/internal/clients"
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
func (a Access) Has(tool string) bool { return a.All || slices.Contains(a.Tools, clients.Spell(tool)) }

// AccessTo returns what an agent's tools: gives it of a server. Only a client with Agents acts on that.
// Its disallowedTools are left out of account, because the client applies them to inline servers too.
func (d *Document) AccessTo(server *clients.Server) Access {
	if d.Kind != clients.Agent || server.Client.Agents == nil || !d.limited || slices.Contains(d.granted, "*") ||
		slices.ContainsFunc(d.listed, func(item frontmatter.Value) bool { return item.Text == server.RuleName }) {
		return Access{All: true}
	}
	return accessIn(d.granted, server)
}

// WithheldOf returns what disallowedTools takes from d.
func (d *Document) WithheldOf(server *clients.Server) Access { return accessIn(d.withheld, server) }

// accessIn reads names as in an agent: a pattern is good only for the whole of a server.
func accessIn(names []string, server *clients.Server) Access {
	var access Access
	if len(names) == 0 {
		return access
	}
	prefix := clients.QualifiedPrefix(server.RuleName)
	for _, name := range names {
		tool, ours := strings.CutPrefix(name, prefix)
		if name == prefix[:len(prefix)-2] || (ours && tool == "*") {
			return Access{All: true}
		}
		if ours && tool != "" && tool == clients.Spell(tool) && !access.Has(tool) {
			access.Tools = append(access.Tools, tool)
		}
	}
	return access
}

// Access returns the tools that the item's filters let through.
func (i Item) Access() Access {
	access := Access{All: len(i.Proxy.Include) == 0 && !slices.Contains(i.Proxy.Exclude, "*")}
	for _, glob := range i.Proxy.Include {
		access.Tools = append(access.Tools, clients.Spell(launch.Unescape(glob)))
	}
	return access
}

// Equal reports whether a and b hold the same tools.
func (a Access) Equal(b Access) bool {
	set := func(tools []string) []string { return slices.Compact(slices.Sorted(slices.Values(tools))) }
	return a.All == b.All && slices.Equal(set(a.Tools), set(b.Tools))
}

// toolNames splits a field such as tools: at commas and spaces, leaving out what is in parentheses.
func toolNames(value frontmatter.Value) []string {
	var names []string
	for _, text := range value.Strings() {
		for _, rule := range clients.SplitRules(text) {
			name, _, _ := strings.Cut(rule, "(")
			name = strings.Trim(name, `[]"'`)
			if name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}
