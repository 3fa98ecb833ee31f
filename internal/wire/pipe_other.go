//go:build !linux

package wire

import (
	"io"
	"os"
)

// Pipe returns the file. On Linux it returns a quicker way to use it.
func Pipe(file *os.File) io.ReadWriter { return file }
