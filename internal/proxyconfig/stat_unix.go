//go:build unix

package proxyconfig

import "golang.org/x/sys/unix"

// look avoids os.Stat, whose garbage would add up in a proxy that does nothing else.
func look(path string) stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return stamp{}
	}
	return stamp{exists: true, size: info.Size, written: info.Mtim.Nano(), changed: info.Ctim.Nano(), file: info.Ino}
}
