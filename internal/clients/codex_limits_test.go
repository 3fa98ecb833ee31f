package clients_test

import (
	"fmt"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestCodexRequirementsKeepAnEntryAsTheyNameIt(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.codex/config.toml --
[mcp_servers.direct]
command = "run"
[mcp_servers.remote]
url = "https://example.invalid/mcp"
[mcp_servers.disabled-by-wrapping]
command = "mcpbudget"
args = ["proxy", "--", "run"]
[mcp_servers.allowed-wrapped]
command = "mcpbudget"
args = ["proxy", "--", "run"]
-- system/etc/codex/requirements.toml --
[mcp_servers.direct]
identity = { command = "run" }
[mcp_servers.remote]
identity = { url = "https://example.invalid/mcp" }
[mcp_servers.disabled-by-wrapping]
identity = { command = "run" }
[mcp_servers.allowed-wrapped.identity]
command = { executable = "mcpbudget", args = [] }
`)
	limits := func(options workspace.Options) []string {
		var lines []string
		for _, server := range f.Load(options).Servers {
			lines = append(lines, fmt.Sprintf("%s unwrappable=%t uneditable=%t", server.Name, server.Unwrappable.Reason != "", server.Uneditable != ""))
		}
		return lines
	}
	f.Want(limits(workspace.Options{}), `
		direct unwrappable=true uneditable=false
		remote unwrappable=true uneditable=false
		disabled-by-wrapping unwrappable=true uneditable=false
		allowed-wrapped unwrappable=false uneditable=true`)

	f.Write("system/etc/codex/requirements.toml", "[mcp_servers\n")
	f.Want(limits(workspace.Options{})[:1], "direct unwrappable=false uneditable=true")
	f.Write("system/etc/codex/requirements.toml", "allowed_approval_policies = ['never']\n")
	f.Want(limits(workspace.Options{})[:1], "direct unwrappable=false uneditable=false")
}
