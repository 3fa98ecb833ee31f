//go:build unix

package workspace

import (
	"syscall"
	"testing"
)

func TestAPipeIsNeverWaitedFor(t *testing.T) {
	f := lay(t, "")
	if err := syscall.Mkfifo(f.path("project/.mcp.json"), 0o600); err != nil {
		t.Skip(err)
	}
	f.want(summary(f.load(Options{})), "fatal unreadable-config @/project/.mcp.json:0: cannot read the file: it is not a regular file")
}
