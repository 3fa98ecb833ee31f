package discovery_test

import (
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestAURLEntryWithAHubsArgumentsIsNoHub(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": {"command": "x"},
 "odd": {"type": "http", "url": "https://example.test", "args": ["proxy", "--mcpbudget", "--config", "other.json"]}}}
`)
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code project s: x\nclaude-code project odd: https://example.test")
}
