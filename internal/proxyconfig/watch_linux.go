package proxyconfig

import (
	"errors"
	"path/filepath"
	"syscall"
)

// A notifier is an inotify instance. The kernel queues an event before the change itself returns, so none is late.
type notifier struct{ descriptor int }

// newNotifier returns nil if it cannot watch every path.
func newNotifier(paths []string) *notifier {
	descriptor, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	n := &notifier{descriptor}
	for _, path := range paths {
		if !n.add(path) {
			n.close()
			return nil
		}
	}
	return n
}

// add watches a path if it exists, and the nearest folder above it that does for names that come or go.
func (n *notifier) add(path string) bool {
	const names = syscall.IN_CREATE | syscall.IN_DELETE | syscall.IN_MOVE | syscall.IN_MOVE_SELF | syscall.IN_MASK_ADD
	events := uint32(names | syscall.IN_MODIFY | syscall.IN_ATTRIB)
	for own := true; ; own = false {
		_, err := syscall.InotifyAddWatch(n.descriptor, path, events)
		missing := errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
		if (err != nil && !missing) || (err == nil && !own) || path == filepath.Dir(path) {
			return err == nil
		}
		path, events = filepath.Dir(path), names
	}
}

// quiet reports whether nothing has happened since the notifier was made.
func (n *notifier) quiet() bool {
	// A buffer too small for any event leaves it queued, and fails with another error than an empty queue does.
	var buffer [1]byte
	_, err := syscall.Read(n.descriptor, buffer[:])
	return errors.Is(err, syscall.EAGAIN)
}

// close does not wait, since the kernel takes milliseconds over it.
func (n *notifier) close() { go syscall.Close(n.descriptor) }
