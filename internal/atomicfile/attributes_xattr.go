//go:build linux || darwin

package atomicfile

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// accessList is the attribute in which Linux keeps a file's ACL.
const accessList = "system.posix_acl_access"

// copyAttributes gives file the extended attributes of the file at from. Only the ACL has to succeed: with one,
// the group's bits of the mode are a mask, and without it they would open the file to its whole group.
func copyAttributes(file *os.File, from string) error {
	const largest = 64 << 10 // Linux allows no more for the names, or for a value.
	buffer := make([]byte, largest)
	size, err := unix.Listxattr(from, buffer)
	if err != nil {
		return nil //nolint:nilerr // The file system has no attributes.
	}
	// A new file takes its folder's default ACL, which the old one may not have.
	_ = unix.Fremovexattr(int(file.Fd()), accessList)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00") {
		size, err := unix.Getxattr(from, name, buffer)
		if err == nil {
			err = unix.Fsetxattr(int(file.Fd()), name, buffer[:size], 0)
		}
		if name == accessList && err != nil {
			return fmt.Errorf("its ACL cannot be kept: %w", err)
		}
	}
	return nil
}
