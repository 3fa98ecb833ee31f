//go:build unix

package slot

import "syscall"

// A file is a descriptor. Its locks are POSIX record locks, which a child does not inherit.
type file int

func open(dir string) (file, error) { return openWith(dir, syscall.O_RDONLY) }

func create(dir string) (file, error) {
	f, err := openWith(dir, syscall.O_RDWR|syscall.O_CREAT)
	if err != syscall.ENOENT { //nolint:errorlint // Package syscall wraps no error.
		return f, err
	}
	for at := 1; at <= len(dir); at++ {
		if at == len(dir) || dir[at] == '/' {
			_ = syscall.Mkdir(dir[:at], 0o700)
		}
	}
	return openWith(dir, syscall.O_RDWR|syscall.O_CREAT)
}

func openWith(dir string, mode int) (file, error) {
	descriptor, err := syscall.Open(dir+fileName, mode|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0o600)
	return file(descriptor), err
}

func (f file) close() { _ = syscall.Close(int(f)) }

func (f file) readAt(buffer []byte, offset int64) int {
	count, _ := syscall.Pread(int(f), buffer, offset)
	return max(count, 0)
}

func (f file) writeAt(data []byte, offset int64) bool {
	count, _ := syscall.Pwrite(int(f), data, offset)
	return count == len(data)
}

// lock takes the lock on one byte without waiting.
func (f file) lock(offset int64) error {
	return syscall.FcntlFlock(uintptr(f), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: offset, Len: 1})
}

func isTaken(err error) bool {
	return err == syscall.EAGAIN || err == syscall.EACCES //nolint:errorlint // Package syscall wraps no error.
}

// holder returns the process that has locked a byte, by the id that it has in our own namespace.
func (f file) holder(offset int64) (pid int64, held bool) {
	lock := syscall.Flock_t{Type: syscall.F_RDLCK, Start: offset, Len: 1}
	if syscall.FcntlFlock(uintptr(f), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return unknownHolder, false
	}
	if lock.Pid <= 0 {
		return foreignHolder, true
	}
	return int64(lock.Pid), true
}
