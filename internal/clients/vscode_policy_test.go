package clients_test

import (
	"fmt"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestVSCodeListsOfServers(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.vscode/mcp.json --
{"servers": {"named": {"command": "a"}, "matched": {"command": "b", "args": ["c"]}, "denied": {"url": "https://bad.invalid/mcp"}}}
-- home/.config/Code/User/settings.json --
{"chat.mcp.allowedServers": [{"serverName": "named"}, {"serverCommand": ["b", "c"]}]}
-- system/etc/vscode/policy.json --
{"ChatDeniedMcpServers": "[{\"serverUrl\": \"https://bad.invalid/*\"}]"}
`)
	var lines []string
	for _, server := range f.Load(workspace.Options{}).Servers {
		lines = append(lines, fmt.Sprintf("%s off=%t unwrappable=%t immovable=%t", server.Name, server.State == clients.Off, server.Unwrappable.Reason != "", server.Immovable != ""))
	}
	f.Want(lines, `
		named off=false unwrappable=false immovable=true
		matched off=false unwrappable=true immovable=true
		denied off=true unwrappable=false immovable=true`)
}
