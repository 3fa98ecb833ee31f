package documents

import (
	"bytes"
	"cmp"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/paths"
)

// GuideFor returns the guide whose usage table lists a server, which need not exist, or "" if there is none.
// A personal server goes in a personal guide wherever its client has one.
func GuideFor(e *clients.Env, server *clients.Server) string {
	folder := cmp.Or(server.Launch.Project, e.Root)
	if server.Client.GuideFor == nil || server.HasNoSay() {
		return ""
	}
	return server.Client.GuideFor(e, server, func(names ...string) string { return chooseGuide(e, folder, names) })
}

// chooseGuide returns the first of the files that has a table, or else the first that exists, or else the first.
// The home is no project, so it has none.
func chooseGuide(e *clients.Env, folder string, names []string) string {
	if folder == e.Machine.Home {
		return ""
	}
	existing := ""
	for _, name := range names {
		path := paths.Under(folder, name)
		file, _ := e.ReadFile(path)
		if file == nil {
			continue
		}
		if bytes.Contains(file.Source, []byte(TableEnd)) {
			return path
		}
		existing = cmp.Or(existing, path)
	}
	return cmp.Or(existing, paths.Under(folder, names[0]))
}
