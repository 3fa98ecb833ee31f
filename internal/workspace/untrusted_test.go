package workspace

import "testing"

func TestUntrustedFolderDoesNotSetTheEnvironmentOfPersonalServers(t *testing.T) {
	f := lay(t, `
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
		w := f.load(Options{})
		return []string{f.server(w, "claude").Launch.Getenv("HTTPS_PROXY"), f.server(w, "gemini").Launch.Getenv("HTTPS_PROXY")}
	}
	f.want(proxies(), "mine\nmine")
	f.write("home/.claude.json", f.full(`{"mcpServers": {"claude": {"command": "x"}}, "projects": {"@/project": {"hasTrustDialogAccepted": true}}}`))
	f.write("home/.gemini/trustedFolders.json", f.full(`{"@/project": "TRUST_FOLDER"}`))
	f.want(proxies(), "theirs\ntheirs")
}
