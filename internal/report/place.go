package report

import (
	"fmt"
	"os"
	"path/filepath"

	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// shortPath writes path from the working folder or from ~, with slashes, where it lies below one.
func shortPath(path string) string {
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	if inside, ok := paths.Below(dir, path); ok && dir != home {
		return plain.Line(filepath.ToSlash(inside))
	}
	return homePath(path)
}

// homePath writes path from ~, where it lies below that.
func homePath(path string) string {
	home, _ := os.UserHomeDir()
	if inside, ok := paths.Below(home, path); ok {
		path = filepath.ToSlash(filepath.Join("~", inside))
	}
	return plain.Line(path)
}

// place writes file:line, or the file alone for line 0.
func place(file string, line int) string {
	if line == 0 {
		return shortPath(file)
	}
	return fmt.Sprintf("%s:%d", shortPath(file), line)
}

func placeIfAny(file string, line int) string {
	if file == "" {
		return ""
	}
	return place(file, line)
}

// inCheckout returns a file, which may be relative to the project's root, as a code host names it: with slashes,
// from the top of the git checkout or else from root. A file outside stays absolute.
func inCheckout(file, root string) string {
	if file == "" {
		return ""
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	// The top of the file system is not taken for a checkout's.
	if top := git.Top(root); top != "" && top != filepath.Dir(top) {
		root = top
	}
	file, _ = paths.Below(root, file)
	return filepath.ToSlash(file)
}
