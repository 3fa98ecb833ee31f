package migrate

import (
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// takeFilters decides which of the client's own tool filters go on the proxy's command line.
// Where tools keep their names the client applies its filters itself, and a copy would only go out of date.
func takeFilters(proxy *launch.Proxy, source *workspace.Server, mode launch.Mode) {
	if source.Include != nil {
		proxy.Include = nil
	}
	// Only --include tells a server's own search_tools in the client's list from ours.
	if source.Include != nil && (mode == launch.ToolSearch || slices.ContainsFunc(source.Include, launch.IsMetaTool)) {
		proxy.Include = source.Include
	}
	if mode.KeepsNames() {
		proxy.Exclude = slices.DeleteFunc(slices.Clone(proxy.Exclude), func(glob string) bool { return slices.Contains(source.Exclude, glob) })
	} else {
		// An exclusion that the client's list lacks may have been added by hand, and so is never dropped.
		proxy.Exclude = appendNew(slices.Clone(proxy.Exclude), source.Exclude...)
	}
}

// metaToolsFor returns the names that the client's include filter has to admit for an entry's goal.
func metaToolsFor(e *entry) []string {
	hasOwn := slices.ContainsFunc(e.audited, func(row *audit.Server) bool {
		return row.Catalog != nil && slices.ContainsFunc(row.Catalog.Tools, func(tool catalog.Tool) bool { return tool.Name == launch.SearchTools })
	})
	switch {
	case e.goal == launch.ToolSearch:
		return launch.MetaTools()
	case e.goal.Shortens() && !hasOwn:
		return []string{launch.SearchTools}
	}
	return nil
}

// admit lets tools of ours through the client's include filter.
func (def definition) admit(names []string) {
	if list := def.Get(def.in.format.IncludeKey); list.IsArray() && len(names) > 0 {
		listed := list.Strings()
		list.Prepend(def.strings(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(listed, name) }))...)
	}
}
