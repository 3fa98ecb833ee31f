//go:build unix

package proctree

func commandLine(pid int) ([]string, error) { return inspect(pid).CmdlineSlice() }

// childrenIn returns a function that lists a process's children from a table.
func childrenIn(table map[int]processRow) func(pid int) []int {
	children := map[int][]int{}
	for pid, row := range table {
		children[row.parent] = append(children[row.parent], pid)
	}
	return func(pid int) []int { return children[pid] }
}

// descendantsOf lists parents before their children, and leaves out the roots.
func descendantsOf(childrenOf func(pid int) []int, roots ...int) []int {
	var found []int
	for _, root := range roots {
		found = append(found, childrenOf(root)...)
	}
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i])...)
	}
	return found
}
