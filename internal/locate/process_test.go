package locate_test

import (
	"testing"
	"time"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestOnlyAnEntrysOwnFolderMaySupplyItsCommand(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"shared": `+machinetest.WrappedEntry("--name shared -- node", "")+`}}
-- home/.claude.json --
{"mcpServers": {"personal": `+machinetest.WrappedEntry("--name personal -- node", "")+`},
 "projects": {"@/project": {"mcpServers": {"local": `+machinetest.WrappedEntry("--name local -- node", "")+`}}}}
-- home/.gemini/settings.json --
{"mcpServers": {"named": `+machinetest.WrappedEntry("--name named -- node", `, "cwd": "@/home"`)+`,
 "relative": `+machinetest.WrappedEntry("--name relative -- node", `, "cwd": "."`)+`}}
`)
	w := f.Load(workspace.Options{})
	for name, want := range map[string]bool{"shared": true, "named": true, "personal": false, "local": false, "relative": false} {
		audited, served := f.Server(w, name).Launch.OwnsDir, f.Served("--name "+name+" -- node").Launch.OwnsDir
		if audited != want || served != want {
			t.Errorf("%s owns its folder in an audit: %v, and behind the proxy: %v", name, audited, served)
		}
	}
	if f.Served("--name unknown -- node").Launch.OwnsDir {
		t.Error("a proxy that finds no entry trusts its folder")
	}
}

func TestTheProxyKnowsHowLongItsClientWaitsForAStop(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.vscode/mcp.json --
{"servers": {"s": `+machinetest.WrappedEntry("--name s -- node", "")+`}}
`)
	if got := f.Served("--name s -- node").Launch.StopGrace; got != 10*time.Second {
		t.Errorf("VS Code waits %s", got)
	}
}
