package proctree

import (
	"os"
	"slices"
	"strings"
)

// maxShells bounds the search for the process that set a variable.
const maxShells = 16

// FolderOfSetter returns the working folder of the ancestor that set a variable which we have inherited: the nearest
// one that started without it. It is "" where that cannot be read.
func FolderOfSetter(variable string) string {
	pid := os.Getppid()
	for range maxShells {
		environ, _ := inspect(pid).Environ()
		if !slices.ContainsFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, variable+"=") }) {
			dir, _ := inspect(pid).Cwd()
			return dir
		}
		pid = parentOf(pid)
	}
	return ""
}
