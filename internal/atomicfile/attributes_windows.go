package atomicfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// copyAttributes gives file the ACL of the file at from, if that was cut off from its folder's.
// Any other file takes its permissions from its folder, as a new one does.
func copyAttributes(file *os.File, from string) error {
	descriptor, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || descriptor == nil {
		return nil //nolint:nilerr // The file system has no ACLs.
	}
	if control, _, _ := descriptor.Control(); control&windows.SE_DACL_PROTECTED == 0 {
		return nil
	}
	list, _, err := descriptor.DACL()
	if err == nil {
		const parts = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		err = windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, parts, nil, nil, list, nil)
	}
	if err != nil {
		return fmt.Errorf("its ACL cannot be kept: %w", err)
	}
	return nil
}
