package workspace

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestAHubsApprovalCoversTheServersOfItsFirstRun(t *testing.T) {
	const hub = "--name hub --config .mcp.lazy.json --client claude-code"
	f := lay(t, `
-- project/.mcp.json --
{"mcpServers": {"hub": `+wrappedEntry(hub, "")+`}}
-- project/.mcp.lazy.json --
{"mcpServers": {"a": {"command": "x"}}}
`)
	f.State = f.path("state")
	if serving, _ := f.serve(hub); serving.Approval != nil {
		t.Errorf("a hub that nobody has approved records %s", serving.Approval.Content)
	}

	// A proxy only skims a state of this size.
	f.write("home/.claude.json", fmt.Sprintf(`{"projects": {%q: {"enabledMcpjsonServers": ["hub"]}}, "pad": "%*s"}`,
		filepath.ToSlash(f.Dir), 2*skimAbove, ""))
	serving, _ := f.serve(hub)
	if serving.Approval == nil {
		t.Fatal("the approval is not recorded")
	}
	record := "state/hubs/" + filepath.Base(serving.Approval.Path)
	f.write(record, string(serving.Approval.Content))
	f.write("project/.mcp.lazy.json", `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}`)
	const off = "off: it joined the hub after that was approved; to use it, add its name to enabledMcpjsonServers in .claude/settings.local.json via hub"
	f.want(summary(f.load(Options{})), "claude-code project a: x via hub\nclaude-code project b: "+off)
	f.want(summary(f.load(Options{SharedOnly: true})), "claude-code project a: x via hub\nclaude-code project b: y via hub")

	f.write(record, "damaged")
	f.want(summary(f.load(Options{})), "claude-code project a: "+off+"\nclaude-code project b: "+off)
}
