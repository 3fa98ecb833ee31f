package proctree

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// childLister returns a function that lists a process's children, from one snapshot of all processes.
func childLister() func(pid int) []int {
	children := map[int][]int{}
	if snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0); err == nil {
		entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
		for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
			children[int(entry.ParentProcessID)] = append(children[int(entry.ParentProcessID)], int(entry.ProcessID))
		}
		_ = windows.CloseHandle(snapshot)
	}
	return func(pid int) []int { return children[pid] }
}
