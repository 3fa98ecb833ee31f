// Package paths relates paths to the folders that hold them.
package paths

import (
	"iter"
	"path/filepath"
)

// Below returns the way from folder to path. If path is not folder and does not lie below it, it returns path and false.
// It goes by the text alone, and follows no link.
func Below(folder, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path, false
	}
	return relative, true
}

// Within reports whether path is folder or lies below it.
func Within(folder, path string) bool {
	_, ok := Below(folder, path)
	return ok
}

// Upward yields dir and then each of its parents.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

// Under joins a slash-separated path to base. It is "" when base is, which stands for a folder that is not to be read.
func Under(base, path string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.FromSlash(path))
}

// Absolute resolves path against base.
func Absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
