// Package atomicfile replaces files so that a reader, or a kill, finds the old bytes or the new and never a mix.
package atomicfile

import (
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
	return replace(path, data, 0o600, false)
}

// Write durably replaces the file at path, which must not be a link.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, true)
}

func replace(path string, data []byte, mode fs.FileMode, durable bool) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".mcpbudget-*.tmp")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil {
		err = temp.Chmod(mode)
	}
	if err == nil && durable {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
