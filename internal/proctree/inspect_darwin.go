package proctree

import (
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// processTable takes one system call, whose answer holds every process's parent.
func processTable() map[int]processRow {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(map[int]processRow, len(all))
	for at := range all {
		if process := &all[at]; process.Proc.P_pid != 0 {
			table[int(process.Proc.P_pid)] = processRow{parent: int(process.Eproc.Ppid), born: process.Proc.P_starttime.Nano()}
		}
	}
	return table
}

// The calls and kinds of answer of proc_info, from <sys/proc_info.h>. x/sys has no wrapper for it.
const (
	aboutProcess, descriptorList = 2, 1
	aboutDescriptor, pipeDetails = 3, 6
)

// maxDescriptors bounds the descriptors that are read of one process. Inherited pipes are among the first.
const maxDescriptors = 1024

// procInfo fills answer, and returns the number of bytes that it wrote.
func procInfo[T any](call, pid, kind, argument int, answer *T) uintptr {
	size, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, uintptr(call), uintptr(pid), uintptr(kind), uintptr(argument),
		uintptr(unsafe.Pointer(answer)), unsafe.Sizeof(*answer))
	if errno != 0 {
		return 0
	}
	return size
}

// descriptorsOf is empty for a process that may not be inspected.
func descriptorsOf(pid int) []int {
	var list [maxDescriptors]struct{ fd, _ int32 } // proc_fdinfo
	descriptors := make([]int, procInfo(aboutProcess, pid, descriptorList, 0, &list)/unsafe.Sizeof(list[0]))
	for at := range descriptors {
		descriptors[at] = int(list[at].fd)
	}
	return descriptors
}

// pipeAt identifies the end of a pipe at a process's descriptor, and is "" for anything else.
func pipeAt(pid, fd int) string {
	var details struct { // pipe_fdinfo
		_      [160]byte
		handle uint64
		_      [16]byte
	}
	if procInfo(aboutDescriptor, pid, pipeDetails, fd, &details) == 0 || details.handle == 0 {
		return ""
	}
	return strconv.FormatUint(details.handle, 16)
}
