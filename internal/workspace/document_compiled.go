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
func Items(front *frontmatter.Doc) []Item { return compiledAmong(listedServers(front)) }

func compiledAmong(listed []frontmatter.Value) []Item {
	var items []Item
	for index, item := range listed {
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

// Runs reports whether d has a compiled item for the server of this name.
func (d *Document) Runs(server string) bool {
	return slices.ContainsFunc(d.Items, func(item Item) bool { return item.Proxy.Name == server })
}

// Defines reports whether the agent's author gave it an inline server of this name.
func (d *Document) Defines(server string) bool {
	for index, item := range d.listed {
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

// Behind returns the isolated server that an item runs, or nil if its lazy file has none of that name.
func (w *Workspace) Behind(item Item) *Server {
	path, err := w.findConfig(item.Proxy.Config, w.machine.Dir)
	for _, server := range w.Namesakes(item.Proxy.Name) {
		if err == nil && server.Isolated() && server.Name == item.Proxy.Name && server.File.RealPath == w.RealPath(path) {
			return server
		}
	}
	return nil
}

// Isolated reports whether only agents run s.
func (s *Server) Isolated() bool { return s.Via != nil && s.Via.Mode == launch.Isolated }

// Digest returns the --digest of a proxy that serves only s, which is in a lazy file.
func (s *Server) Digest() string {
	return digestOf(selected(s.File, s.Via.Keys, []string{s.Name}))
}

// Trusted reports whether the user has accepted the project in Claude Code, which otherwise skips its agents' items.
func (w *Workspace) Trusted() bool { return w.claudeFiles().trusted() }
