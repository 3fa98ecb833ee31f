//go:build unix

package disk_test

import (
	"syscall"
	"testing"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestAPipeIsNeverWaitedFor(t *testing.T) {
	f := machinetest.Lay(t, "")
	if err := syscall.Mkfifo(f.Path("project/.mcp.json"), 0o600); err != nil {
		t.Skip(err)
	}
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), "fatal unreadable-config @/project/.mcp.json:0: cannot read the file: it is not a regular file")
}
