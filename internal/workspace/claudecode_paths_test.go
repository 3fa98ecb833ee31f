package workspace

import "testing"

func TestClaudeCodeFindsItsProjectByEachSystemsPaths(t *testing.T) {
	const off, on = `{"disabledMcpServers": ["s"]}`, `{}`
	for _, c := range []struct {
		system, dir, projects string
		want                  State
	}{
		{"darwin", "@/PROJECT", `"@/project": ` + off, Off},
		{"darwin", "@/project", `"@/PROJECT": ` + off, Active},
		{"linux", "@/project", `"@/PROJECT": ` + off, Active},
		{"windows", `c:\users\jo\app`, `"C:/Users/Jo/App": ` + off, Off},
		{"windows", `C:\Users\Jo\App`, `"C:\\Users\\Jo\\App": ` + off, Off},
		{"windows", "@/project", `"@/PROJECT": ` + off + `, "@/project": ` + on, Active},
	} {
		f := lay(t, "-- home/.claude.json --\n"+`{"mcpServers": {"s": {"command": "x"}}, "projects": {`+c.projects+`}}`)
		f.OS, f.Dir = c.system, f.full(c.dir)
		if w := f.load(Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, summary(w))
		}
	}
}
