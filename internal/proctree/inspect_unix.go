//go:build unix

package proctree

import "github.com/shirou/gopsutil/v4/process"

func commandLine(pid int) ([]string, error) { return inspect(pid).CmdlineSlice() }

// scanChildren reads the whole process table once and returns a function that lists a process's children from it.
func scanChildren() func(pid int) []int {
	children := map[int][]int{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		parent := parentOf(int(pid))
		children[parent] = append(children[parent], int(pid))
	}
	return func(pid int) []int { return children[pid] }
}

// descendants lists parents before their children, and leaves out the roots.
func descendants(childrenOf func(pid int) []int, roots ...int) []int {
	var found []int
	for _, root := range roots {
		found = append(found, childrenOf(root)...)
	}
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i])...)
	}
	return found
}
