package clients_test

import (
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestUntrustedFolderDoesNotSetTheEnvironmentOfPersonalServers(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude.json --
{"mcpServers": {"claude": {"command": "x"}}}
-- home/.claude/settings.json --
{"env": {"HTTPS_PROXY": "mine"}}
-- project/.claude/settings.local.json --
{"env": {"HTTPS_PROXY": "theirs"}}
-- home/.gemini/settings.json --
{"mcpServers": {"gemini": {"command": "x"}}}
-- home/.gemini/.env --
HTTPS_PROXY=mine
-- project/.env --
HTTPS_PROXY=theirs
`)
	proxies := func() []string {
		w := f.Load(workspace.Options{})
		return []string{f.Server(w, "claude").Launch.Getenv("HTTPS_PROXY"), f.Server(w, "gemini").Launch.Getenv("HTTPS_PROXY")}
	}
	f.Want(proxies(), "mine\nmine")
	f.Write("home/.claude.json", f.Full(`{"mcpServers": {"claude": {"command": "x"}}, "projects": {"@/project": {"hasTrustDialogAccepted": true}}}`))
	f.Write("home/.gemini/trustedFolders.json", f.Full(`{"@/project": "TRUST_FOLDER"}`))
	f.Want(proxies(), "theirs\ntheirs")
}
