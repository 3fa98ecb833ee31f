package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// memory is in KiB. PSS divides each shared page among the processes that have it.
type memory struct{ rss, pss int }

func processTree(pid int) []*process.Process {
	root, err := process.NewProcess(int32(pid))
	if err != nil {
		return nil
	}
	tree := []*process.Process{root}
	for at := 0; at < len(tree); at++ {
		children, _ := tree[at].Children()
		tree = append(tree, children...)
	}
	return tree
}

// cpuOf adds up the time that the sessions' own processes have run for. It is zero on a system without Linux's /proc.
func cpuOf(sessions []*session) (total time.Duration) {
	for _, s := range sessions {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.process.Process.Pid))
		for _, thread := range threads {
			var ran time.Duration
			text, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(text), &ran)
			total += ran
		}
	}
	return total
}

// memoryOf adds up the sessions' process trees. It is zero on a system without Linux's /proc.
func memoryOf(sessions []*session) (memory, error) {
	var total memory
	for _, s := range sessions {
		for _, member := range processTree(s.process.Process.Pid) {
			rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", member.Pid))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return total, err
			}
			for line := range strings.Lines(string(rollup)) {
				var rss, pss int
				_, _ = fmt.Sscanf(line, "Rss: %d", &rss)
				_, _ = fmt.Sscanf(line, "Pss: %d", &pss)
				total = memory{total.rss + rss, total.pss + pss}
			}
		}
	}
	return total, nil
}
