package workspace

import (
	"testing"
	"time"
)

func TestOnlyAnEntrysOwnFolderMaySupplyItsCommand(t *testing.T) {
	f := lay(t, `
-- project/.mcp.json --
{"mcpServers": {"shared": `+wrappedEntry("--name shared -- node", "")+`}}
-- home/.claude.json --
{"mcpServers": {"personal": `+wrappedEntry("--name personal -- node", "")+`},
 "projects": {"@/project": {"mcpServers": {"local": `+wrappedEntry("--name local -- node", "")+`}}}}
-- home/.gemini/settings.json --
{"mcpServers": {"named": `+wrappedEntry("--name named -- node", `, "cwd": "@/home"`)+`,
 "relative": `+wrappedEntry("--name relative -- node", `, "cwd": "."`)+`}}
`)
	w := f.load(Options{})
	for name, want := range map[string]bool{"shared": true, "named": true, "personal": false, "local": false, "relative": false} {
		audited, served := f.server(w, name).Launch.OwnsDir, f.served("--name "+name+" -- node").Launch.OwnsDir
		if audited != want || served != want {
			t.Errorf("%s owns its folder in an audit: %v, and behind the proxy: %v", name, audited, served)
		}
	}
	if f.served("--name unknown -- node").Launch.OwnsDir {
		t.Error("a proxy that finds no entry trusts its folder")
	}
}

func TestTheProxyKnowsHowLongItsClientWaitsForAStop(t *testing.T) {
	f := lay(t, `
-- project/.vscode/mcp.json --
{"servers": {"s": `+wrappedEntry("--name s -- node", "")+`}}
`)
	if got := f.served("--name s -- node").Launch.StopGrace; got != 10*time.Second {
		t.Errorf("VS Code waits %s", got)
	}
}
