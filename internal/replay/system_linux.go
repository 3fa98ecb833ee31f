//go:build amd64 || arm64

package replay

import (
	"runtime"
	"syscall"
	"unsafe"
)

// folderInHome lies in userdir.Cache.
const folderInHome = "/.cache/mcpbudget/recordings"

// executable leads to the running binary, even after an upgrade has replaced the file.
func executable() string { return "/proc/self/exe" }

// workingFolder avoids syscall.Getwd, whose buffer would grow the stack.
func workingFolder() string {
	size, err := syscall.Getcwd(input[:])
	if err != nil {
		return ""
	}
	return string(input[:size-1])
}

// stat avoids the copy on the heap that syscall.Stat makes of a path.
func stat(path string, info *syscall.Stat_t) bool {
	var name [256]byte
	if copy(name[:], path) == len(name) {
		return syscall.Stat(path, info) == nil
	}
	fstatat, here := uintptr(262), -100 // here is AT_FDCWD.
	if runtime.GOARCH == "arm64" {
		fstatat = 79
	}
	_, _, errno := syscall.Syscall6(fstatat, uintptr(here), uintptr(unsafe.Pointer(&name)), uintptr(unsafe.Pointer(info)), 0, 0, 0)
	return errno == 0
}

func times(info *syscall.Stat_t) (written, changed int64) { return info.Mtim.Nano(), info.Ctim.Nano() }

// An action is the kernel's struct sigaction.
type action struct {
	handler uintptr
	_       [3]uint64
}

// exitOnSignals makes exit the handler of endSignals, until restore puts the runtime's back.
// Package os/signal would start three threads, which add a tenth to the memory of an idle proxy.
func exitOnSignals() (restore func()) {
	handler := exit
	var before [len(endSignals)]action
	for at, signal := range endSignals {
		swapAction(signal, nil, &before[at])
		var ours action
		// An ignored signal has no action of the runtime's to copy the flags from, and SIGTERM always has one.
		swapAction(syscall.SIGTERM, nil, &ours)
		ours.handler = **(**uintptr)(unsafe.Pointer(&handler)) // A func value points to its code's address.
		swapAction(signal, &ours, nil)
	}
	return func() {
		for at, signal := range endSignals {
			swapAction(signal, &before[at], nil)
		}
	}
}

func swapAction(signal syscall.Signal, set, old *action) {
	const maskBytes = 8
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
}

// exit is called by the kernel on any thread, so it must need nothing of the runtime's. It never returns.
//
//go:nosplit
//go:norace
func exit() { _, _, _ = syscall.RawSyscall6(syscall.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0) }
