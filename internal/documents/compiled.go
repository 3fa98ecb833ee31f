package documents

import (
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
)

// ItemsKey is the field in which a client finds an agent's own servers.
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
func Items(front *frontmatter.Doc) []Item { return compiledAmong(listedServers(front)) }

func compiledAmong(listed []frontmatter.Value) []Item {
	var items []Item
	for index, item := range listed {
		if item.Kind != frontmatter.Map || len(item.Items) != 1 {
			continue
		}
		entry := item.Items[0]
		command, args := entry.Get("command").Text, entry.Get("args").Strings()
		proxy, _ := launch.Read(command, args) // An item that the proxy would refuse is not ours.
		if proxy != nil && proxy.FromConfig() && !proxy.IsHub() && lazyfile.Is(proxy.Config) {
			items = append(items, Item{index, item.Line, command, *proxy})
		}
	}
	return items
}

// listedServers returns the items of mcpServers:, which counts only if it is a list.
func listedServers(front *frontmatter.Doc) []frontmatter.Value {
	if list := front.Get(ItemsKey); list.Kind == frontmatter.List {
		return list.Items
	}
	return nil
}

// Runs reports whether d has a compiled item for the server of this name.
func (d *Document) Runs(server string) bool {
	return slices.ContainsFunc(d.Items, func(item Item) bool { return item.Proxy.Name == server })
}

// Defines reports whether the agent's author gave it an inline server of this name.
func (d *Document) Defines(server string) bool {
	for index, item := range d.listed {
		compiled := slices.ContainsFunc(d.Items, func(item Item) bool { return item.Index == index })
		if !compiled && item.Get(server).Kind == frontmatter.Map {
			return d.Kind == clients.Agent
		}
	}
	return false
}

// Generated reports whether migrate made this agent for a forking skill.
func (d *Document) Generated() bool {
	_, _, marked := d.Front.Comment(GeneratedMark)
	return marked && d.Kind == clients.Agent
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
