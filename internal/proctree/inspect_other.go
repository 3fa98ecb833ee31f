//go:build !linux

package proctree

// parentOf returns 0 for a process that has ended.
func parentOf(pid int) int {
	parent, _ := inspect(pid).Ppid()
	return int(parent)
}
