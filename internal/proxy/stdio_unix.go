//go:build unix

package proxy

import (
	"io/fs"
	"os"
	"syscall"
)

// polled returns a pipe or socket as a file that the runtime polls. Anything else, such as a terminal
// that the shell shares, is left as it is.
func polled(file *os.File) (*os.File, bool) {
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return file, false
	}
	descriptor := file.Fd()
	if syscall.SetNonblock(int(descriptor), true) != nil {
		return file, false
	}
	return os.NewFile(descriptor, file.Name()), true
}
