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

func TestAPluginsProjectIsFoundInAnyCaseOnWindows(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude/settings.json --
{"enabledPlugins": {"kit@shop": true}}
-- home/.claude/plugins/installed_plugins.json --
{"plugins": {"kit@shop": [{"projectPath": "@/other", "installPath": "@/other"}, {"projectPath": "@/PROJECT", "installPath": "@/kit"}]}}
-- kit/.mcp.json --
{"db": {"command": "x"}}
`)
	f.OS = "windows"
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code plugin plugin:kit:db: x")
}
