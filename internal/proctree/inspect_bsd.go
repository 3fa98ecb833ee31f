//go:build unix && !linux && !darwin

package proctree

import "github.com/shirou/gopsutil/v4/process"

func processTable() map[int]processRow {
	table := map[int]processRow{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		born, _ := inspect(int(pid)).CreateTime()
		table[int(pid)] = processRow{parent: parentOf(int(pid)), born: born}
	}
	return table
}

// Descriptors are not read on these systems, so every process with a session of its own counts as detached.

func descriptorsOf(int) []int { return nil }
func pipeAt(_, _ int) string  { return "" }
