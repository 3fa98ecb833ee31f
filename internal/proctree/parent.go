package proctree

import "os"

// ParentEnviron returns the environment with which this process's parent started, or nil where that cannot be read.
func ParentEnviron() []string {
	environ, _ := inspect(os.Getppid()).Environ()
	return environ
}
