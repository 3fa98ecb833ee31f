package workspace

import (
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
)

// ItemsKey is the field in which Claude Code finds an agent's own servers.
const ItemsKey = "mcpServers"

// The comments by which migrate marks what it wrote in frontmatter. Later releases must still find them.
const (
	// CompiledMark is followed by the names that mcp: held when the items were compiled.
	CompiledMark = "# mcpbudget: items compiled for "
	// GeneratedMark is in an agent that exists only to run a forking skill, and is followed by its name.
	GeneratedMark = "# mcpbudget: generated to run "
)

// The lines that enclose the usage table in a guide.
const (
	TableBegin = "<!-- mcpbudget:begin -->"
	TableEnd   = "<!-- mcpbudget:end -->"
)

// An Item is an inline server that runs our proxy on one server of a lazy file.
type Item struct {
	// Index is its place in mcpServers:.
	Index, Line int
	Command     string
	Proxy       launch.Proxy
}

// Items returns the compiled items in an agent's frontmatter.
func Items(front *frontmatter.Doc) []Item {
	var items []Item
	for index, item := range listedServers(front) {
		if item.Kind != frontmatter.Map || len(item.Items) != 1 {
			continue
		}
		entry := item.Items[0]
		command, args := entry.Get("command").Text, entry.Get("args").Strings()
		if !launch.Runs(command, args) {
			continue
		}
		if proxy, err := launch.Parse(args); err == nil && proxy.FromConfig() && !proxy.IsHub() && isLazyPath(proxy.Config) {
			items = append(items, Item{index, item.Line, command, proxy})
		}
	}
	return items
}

// listedServers returns the items of mcpServers:, which Claude Code ignores unless it is a list.
func listedServers(front *frontmatter.Doc) []frontmatter.Value {
	if list := front.Get(ItemsKey); list.Kind == frontmatter.List {
		return list.Items
	}
	return nil
}

// Item finds the compiled item for the server of this name.
func (d *Document) Item(server string) (Item, bool) {
	at := slices.IndexFunc(d.Items, func(item Item) bool { return item.Proxy.Name == server })
	if at < 0 {
		return Item{}, false
	}
	return d.Items[at], true
}

// Defines reports whether the agent's author gave it an inline server of this name.
func (d *Document) Defines(server string) bool {
	for index, item := range listedServers(d.Front) {
		compiled := slices.ContainsFunc(d.Items, func(item Item) bool { return item.Index == index })
		if !compiled && item.Get(server).Kind == frontmatter.Map {
			return d.Kind == Agent
		}
	}
	return false
}

// Generated reports whether migrate made this agent for a forking skill.
func (d *Document) Generated() bool {
	_, _, marked := d.Front.Comment(GeneratedMark)
	return marked && d.Kind == Agent
}

// CompiledFor returns what follows CompiledMark when the items are in line with these declarations.
func CompiledFor(declared []Declaration) string {
	var names []string
	for _, declaration := range declared {
		names = append(names, frontmatter.Quote(declaration.Name))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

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

// AccessTo returns what an agent's tools: gives it of a server in Claude Code.
// Its disallowedTools are left out of account, because the client applies them to inline servers too.
func (d *Document) AccessTo(server *Server) Access {
	tools := d.Front.Get("tools")
	listed := slices.ContainsFunc(listedServers(d.Front), func(item frontmatter.Value) bool { return item.Text == server.RuleName })
	if d.Kind != Agent || tools.Kind == frontmatter.Absent || listed {
		return Access{All: true}
	}
	var access Access
	whole := toolPrefix + ClaudeName(server.RuleName)
	for _, name := range toolNames(tools) {
		if name == "*" || name == whole || name == whole+"__*" {
			return Access{All: true}
		}
		if tool, ok := strings.CutPrefix(name, whole+"__"); ok && tool != "" && tool == ClaudeName(tool) && !access.Has(tool) {
			access.Tools = append(access.Tools, tool)
		}
	}
	return access
}

// Access returns the tools that the item's filters let through.
func (i Item) Access() Access {
	access := Access{All: len(i.Proxy.Include) == 0 && !slices.Contains(i.Proxy.Exclude, "*")}
	for _, glob := range i.Proxy.Include {
		access.Tools = append(access.Tools, ClaudeName(strings.NewReplacer(`\\`, `\`, `\`, "").Replace(glob)))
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
		depth := 0
		separates := func(r rune) rune {
			if r == '(' {
				depth++
			} else if r == ')' {
				depth = max(depth-1, 0)
			}
			if depth > 0 || strings.ContainsRune(`),[]"'`, r) {
				return ' '
			}
			return r
		}
		names = append(names, strings.Fields(strings.Map(separates, text))...)
	}
	return names
}
