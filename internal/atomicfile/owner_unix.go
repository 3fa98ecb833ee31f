//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(file *os.File, like fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := info.Sys().(*syscall.Stat_t), like.Sys().(*syscall.Stat_t)
	if (have.Uid == want.Uid && have.Gid == want.Gid) || file.Chown(int(want.Uid), int(want.Gid)) == nil {
		return nil
	}
	// The group matters only if it may do something other than everyone may.
	if mode := like.Mode().Perm(); have.Uid != want.Uid || mode>>3&7 != mode&7 {
		return errors.New("its owner and group cannot be kept; run the command as its owner")
	}
	return nil
}

// heldErrors is empty, since an open file can be renamed over and removed.
var heldErrors []error

// syncFolder keeps renames in order across a power cut, where the file system can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
