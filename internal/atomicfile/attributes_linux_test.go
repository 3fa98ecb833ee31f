package atomicfile

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// sharedWithOneUser is an ACL by which the owner and the user 4242 may read and write, and the group may not.
const sharedWithOneUser = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\x92\x10\x00\x00" +
	"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"

func attribute(path, name string) string {
	buffer := make([]byte, 256)
	size, _ := unix.Getxattr(path, name, buffer)
	return string(buffer[:max(size, 0)])
}

func TestReplaceKeepsTheACLAndOtherAttributes(t *testing.T) {
	for name, value := range map[string]string{accessList: sharedWithOneUser, "user.origin": "mine"} {
		path := oldFile(t)
		if err := unix.Setxattr(path, name, []byte(value), 0); err != nil {
			t.Skipf("the file system takes no %s: %v", name, err)
		}
		for _, target := range []string{path, path + ".new"} {
			if err := Replace(target, []byte("new"), path, always); err != nil || attribute(target, name) != value {
				t.Errorf("%s of %s is %q: %v", name, target, attribute(target, name), err)
			}
		}
	}
}

func TestReplaceDoesNotTakeTheFoldersACL(t *testing.T) {
	path := oldFile(t)
	if err := unix.Setxattr(filepath.Dir(path), "system.posix_acl_default", []byte(sharedWithOneUser), 0); err != nil {
		t.Skipf("the file system takes no ACL: %v", err)
	}
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	if err := Replace(path, []byte("new"), "", always); err != nil || attribute(path, accessList) != "" {
		t.Errorf("the file gained the ACL %q: %v", attribute(path, accessList), err)
	}
}
