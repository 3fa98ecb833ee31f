package clients_test

import (
	"fmt"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestARemoteServerStaysDirectIfItsProxyWouldLackTheNetwork(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/settings.json --
{"mcpServers": {"secure": {"httpUrl": "https://example.invalid"}, "plain": {"httpUrl": "http://example.invalid"}, "local": {"command": "run"}}}
-- home/.codex/config.toml --
[mcp_servers.forwarded]
url = "https://example.invalid"
`, "NODE_EXTRA_CA_CERTS=@/ca.pem", "HTTPS_PROXY=http://proxy.invalid")
	var lines []string
	for _, server := range f.Load(workspace.Options{}).Servers {
		lines = append(lines, fmt.Sprintf("%s: %s", server.Name, server.Unwrappable.Reason))
	}
	f.Want(lines, `
		secure: Gemini CLI reaches it with NODE_EXTRA_CA_CERTS, and would keep that variable from the proxy
		plain:
		local:
		forwarded:`)
}
