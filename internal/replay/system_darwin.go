package replay

import (
	"os"
	"os/signal"
	"syscall"
)

// folderInHome lies in userdir.Cache.
const folderInHome = "/Library/Caches/mcpbudget/cache/recordings"

func executable() string {
	path, _ := os.Executable()
	return path
}

func workingFolder() string {
	dir, _ := syscall.Getwd()
	return dir
}

func stat(path string, info *syscall.Stat_t) bool { return syscall.Stat(path, info) == nil }

func times(info *syscall.Stat_t) (written, changed int64) {
	return info.Mtimespec.Nano(), info.Ctimespec.Nano()
}

// exitOnSignals ends the process at any of endSignals, until restore is called.
func exitOnSignals() (restore func()) {
	signals := make(chan os.Signal, 1)
	for _, end := range endSignals {
		signal.Notify(signals, end)
	}
	go func() {
		if _, signalled := <-signals; signalled {
			syscall.Exit(0)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
