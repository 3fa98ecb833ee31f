//go:build unix

package results

import (
	"errors"
	"os"
)

// createPrivate returns an owner-only file that has no name, so that it goes when it is closed or the process is killed.
func createPrivate(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "result-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
