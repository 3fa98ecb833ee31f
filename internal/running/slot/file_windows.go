package slot

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

type file struct{ *os.File }

func open(dir string) (file, error) {
	f, err := os.Open(dir + fileName)
	return file{f}, err
}

func create(dir string) (file, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return file{}, err
	}
	f, err := os.OpenFile(dir+fileName, os.O_RDWR|os.O_CREATE, 0o600)
	return file{f}, err
}

func (f file) close() { f.Close() }

func (f file) readAt(buffer []byte, offset int64) int {
	count, _ := f.ReadAt(buffer, offset)
	return count
}

func (f file) writeAt(data []byte, offset int64) bool {
	_, err := f.WriteAt(data, offset)
	return err == nil
}

// lock takes the lock on one byte without waiting.
func (f file) lock(offset int64) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{Offset: uint32(offset)})
}

func isTaken(err error) bool { return errors.Is(err, windows.ERROR_LOCK_VIOLATION) }

// holder tries a shared lock, since Windows has no way to ask about one. A proxy that meets it publishes at its next change.
func (f file) holder(offset int64) (pid int64, held bool) {
	handle, place := windows.Handle(f.Fd()), &windows.Overlapped{Offset: uint32(offset)}
	err := windows.LockFileEx(handle, windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, place)
	if err == nil {
		_ = windows.UnlockFileEx(handle, 0, 1, 0, place)
	}
	return unknownHolder, isTaken(err)
}
