package proctree

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// The readers here replace those of gopsutil that are too slow for a proxy's start or for every call:
// its Ppid also works out the boot time, and its Children reads every process on the machine.

// parentOf returns 0 for a process that has ended.
func parentOf(pid int) int {
	_, parent := readStat(pid)
	return parent
}

func isLive(pid int) bool {
	state, _ := readStat(pid)
	return state != "" && state != "Z"
}

func readStat(pid int) (state string, parent int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.SplitN(string(afterName), " ", 4)
	if len(fields) < 4 {
		return "", 0
	}
	parent, _ = strconv.Atoi(fields[2])
	return fields[1], parent
}

// A processRow is one process in the system's table.
type processRow struct{ parent int }

func processTable() map[int]processRow {
	table := map[int]processRow{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		table[int(pid)] = processRow{parent: parentOf(int(pid))}
	}
	return table
}

// childLister returns a function that lists a process's children.
func childLister() func(pid int) []int {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return childrenIn(processTable()) // The kernel was built without these lists.
	}
	return func(pid int) []int {
		var children []int
		tasks := "/proc/" + strconv.Itoa(pid) + "/task"
		threads, _ := os.ReadDir(tasks)
		for _, thread := range threads {
			list, _ := os.ReadFile(filepath.Join(tasks, thread.Name(), "children"))
			for field := range strings.FieldsSeq(string(list)) {
				if child, err := strconv.Atoi(field); err == nil {
					children = append(children, child)
				}
			}
		}
		return children
	}
}
