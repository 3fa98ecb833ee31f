package clients_test

import (
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestClaudeCodeFindsItsProjectByEachSystemsPaths(t *testing.T) {
	const off, on = `{"disabledMcpServers": ["s"]}`, `{}`
	for _, c := range []struct {
		system, dir, projects string
		want                  clients.State
	}{
		{"darwin", "@/PROJECT", `"@/project": ` + off, clients.Off},
		{"darwin", "@/project", `"@/PROJECT": ` + off, clients.Active},
		{"linux", "@/project", `"@/PROJECT": ` + off, clients.Active},
		{"windows", `c:\users\jo\app`, `"C:/Users/Jo/App": ` + off, clients.Off},
		{"windows", `C:\Users\Jo\App`, `"C:\\Users\\Jo\\App": ` + off, clients.Off},
		{"windows", "@/project", `"@/PROJECT": ` + off + `, "@/project": ` + on, clients.Active},
	} {
		f := machinetest.Lay(t, "-- home/.claude.json --\n"+`{"mcpServers": {"s": {"command": "x"}}, "projects": {`+c.projects+`}}`)
		f.OS, f.Dir = c.system, f.Full(c.dir)
		if w := f.Load(workspace.Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, machinetest.Summary(w))
		}
	}
}
