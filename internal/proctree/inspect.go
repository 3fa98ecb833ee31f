package proctree

import (
	"os"

	"github.com/shirou/gopsutil/v4/process"
)

// maxAncestors reaches a client through the shells and launchers that may stand between it and us.
const maxAncestors = 6

// Ancestors returns the command lines of this process's nearest ancestors, nearest first.
// One that cannot be read is left out.
func Ancestors() [][]string {
	var lines [][]string
	pid := os.Getppid()
	for range maxAncestors {
		if pid <= 0 {
			break
		}
		if args, err := commandLine(pid); err == nil && len(args) > 0 {
			lines = append(lines, args)
		}
		pid = parentOf(pid)
	}
	return lines
}

// inspect skips the checks of process.NewProcess, which cost more than the reading that follows.
func inspect(pid int) *process.Process { return &process.Process{Pid: int32(pid)} }
