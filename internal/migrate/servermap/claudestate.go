package servermap

import (
	"bytes"
	"path/filepath"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// isClaudeState reports whether path is the file in which Claude Code keeps its state, and each project's local servers.
func isClaudeState(path string) bool {
	return filepath.Base(path) == ".claude.json" || filepath.Base(path) == ".config.json"
}

// OtherProjects counts the entries of a file that run our proxy for projects whose maps are not in the set.
// With add, it adds those maps to the set instead.
func (s *Set) OtherProjects(state *workspace.File, add bool) (left int) {
	if state == nil || state.JSON == nil || !isClaudeState(state.Path) || !bytes.Contains(state.Source, []byte(`"proxy"`)) {
		return 0
	}
	client, _ := workspace.ClientByID(workspace.ClaudeCodeID)
	for _, project := range jsondoc.Members(jsondoc.Get(state.JSON.Root, "projects")) {
		proxies := 0
		for _, server := range jsondoc.Members(jsondoc.Get(project.Value, client.Format.Key)) {
			if launch.Runs(jsondoc.Get(server.Value, "command").Str, jsondoc.Strings(jsondoc.Get(server.Value, "args"))) {
				proxies++
			}
		}
		keys := []string{"projects", project.Key.Str, client.Format.Key}
		if add && proxies > 0 {
			s.at(state, keys, client, client.Format, workspace.Local)
		} else if s.byID[idOfMap(state.RealPath, keys)] == nil {
			left += proxies
		}
	}
	return left
}
