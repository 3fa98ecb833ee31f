// Package atomicfile replaces files so that a reader, or a kill, finds the old bytes or the new and never a mix.
package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Private writes a file that only its owner can read, making its folder if need be.
// It does not wait for the disk, so it suits what can be made again.
func Private(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replace(path, data, func(temp *os.File) error { return temp.Chmod(0o600) }, always)
}

// Write durably replaces the file at path, which must not be a link.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, func(temp *os.File) error { return cmp.Or(temp.Chmod(mode), temp.Sync()) }, always)
}

func always() error { return nil }

// Replace is Write for a file that keeps its mode, owner, ACL and extended attributes.
// A new file takes those of the file at model, or mode 0644 if there is none.
// It gives up if proceed, which runs just before the new file takes the old one's place, returns an error.
func Replace(path string, data []byte, model string, proceed func() error) error {
	like, err := os.Stat(path)
	switch {
	case err == nil:
		model = path
	case errors.Is(err, fs.ErrNotExist):
		like, _ = os.Stat(model)
	default:
		return err
	}
	err = replace(path, data, func(temp *os.File) error {
		if like == nil {
			return cmp.Or(temp.Chmod(0o644), temp.Sync())
		}
		return cmp.Or(copyOwner(temp, like), copyAttributes(temp, model), temp.Chmod(like.Mode().Perm()), temp.Sync())
	}, proceed)
	if err == nil {
		syncFolder(filepath.Dir(path))
	}
	return err
}

// Littered reports whether a killed writer left a temporary file in folder.
func Littered(folder string) bool { return len(leftovers(folder)) > 0 }

// Sweep removes such files. No other process may be writing in folder.
func Sweep(folder string) {
	for _, name := range leftovers(folder) {
		_ = os.Remove(filepath.Join(folder, name))
	}
}

func leftovers(folder string) []string {
	names, _ := fs.Glob(os.DirFS(folder), tempPattern)
	return names
}

const tempPattern = ".mcpbudget-*.tmp"

func replace(path string, data []byte, finish func(temp *os.File) error, proceed func() error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil {
		err = finish(temp)
	}
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = RetryWhileHeld(func() error {
			// Whoever held the file may have changed it, so each attempt asks again.
			if err := proceed(); err != nil {
				return err
			}
			return os.Rename(temp.Name(), path)
		})
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
