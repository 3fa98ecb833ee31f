package discovery_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestAHubsApprovalCoversTheServersOfItsFirstRun(t *testing.T) {
	const hub = "--name hub --config .mcp.lazy.json --client claude-code"
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"hub": `+machinetest.WrappedEntry(hub, "")+`}}
-- project/.mcp.lazy.json --
{"mcpServers": {"a": {"command": "x"}}}
`)
	f.State = f.Path("state")
	if serving, _ := f.Serve(hub); serving.Approval != nil {
		t.Errorf("a hub that nobody has approved records %s", serving.Approval.Content)
	}

	// A proxy only skims a state of this size.
	f.Write("home/.claude.json", fmt.Sprintf(`{"projects": {%q: {"enabledMcpjsonServers": ["hub"]}}, "pad": "%*s"}`,
		filepath.ToSlash(f.Dir), 2*(16<<10), ""))
	serving, _ := f.Serve(hub)
	if serving.Approval == nil {
		t.Fatal("the approval is not recorded")
	}
	record := "state/hubs/" + filepath.Base(serving.Approval.Path)
	f.Write(record, string(serving.Approval.Content))
	f.Write("project/.mcp.lazy.json", `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}`)
	const off = "off: it joined the hub after that was approved; to use it, add its name to enabledMcpjsonServers in .claude/settings.local.json via hub"
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code project a: x via hub\nclaude-code project b: "+off)
	f.Want(machinetest.Summary(f.Load(workspace.Options{SharedOnly: true})), "claude-code project a: x via hub\nclaude-code project b: y via hub")

	f.Write(record, "damaged")
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "claude-code project a: "+off+"\nclaude-code project b: "+off)
}
