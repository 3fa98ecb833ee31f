package servermap

import (
	"bytes"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// OtherProjects counts the entries of a file that run our proxy for projects whose maps are not in the set.
// With add, it adds those maps to the set instead.
func (s *Set) OtherProjects(state *disk.File, add bool) (left int) {
	if state == nil || state.JSON == nil || !bytes.Contains(state.Source, []byte(`"proxy"`)) {
		return 0
	}
	client := clients.WithStateFile(state.Path)
	if client == nil {
		return 0
	}
	for _, project := range jsondoc.Members(jsondoc.Get(state.JSON.Root, client.State.ProjectsKey)) {
		proxies := 0
		for _, server := range jsondoc.Members(jsondoc.Get(project.Value, client.Format.Key)) {
			if launch.Runs(jsondoc.Get(server.Value, "command").Str, jsondoc.Strings(jsondoc.Get(server.Value, "args"))) {
				proxies++
			}
		}
		keys := []string{client.State.ProjectsKey, project.Key.Str, client.Format.Key}
		if add && proxies > 0 {
			s.at(state, keys, client, client.Format, clients.Local)
		} else if s.byID[idOfMap(state.RealPath, keys)] == nil {
			left += proxies
		}
	}
	return left
}
