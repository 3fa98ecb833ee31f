package migrate

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/paths"
)

// A binary that came from npm is never written into an entry. npx may delete it, package managers move it at an
// upgrade, and the `mcpbudget` that they put on PATH is a Node script.

// packageScript runs the binary of a project's dev dependency without Node. It has this path on every platform.
const packageScript = "node_modules/mcpbudget/bin/mcpbudget"

// fromNPM reports whether a program is part of an npm package, or a batch file such as npm makes on Windows.
func fromNPM(path string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(paths.Real(path)), "/"), "node_modules") || strings.EqualFold(filepath.Ext(path), ".cmd")
}

// packagedBinary chooses what entries run when executable came from npm: a copy in our own folder or, in the files
// of a project that has mcpbudget as a dependency, the project's own.
func packagedBinary(executable, root, stateDir string) binary {
	var found binary
	if stateDir != "" {
		found = binary{path: filepath.Join(stateDir, "bin", filepath.Base(executable)), copyOf: executable}
	}
	script := filepath.Join(root, filepath.FromSlash(packageScript))
	if _, err := exec.LookPath(script); err == nil {
		found.inProject = script
	}
	return found
}

// updateCopy makes the copy, or brings it up to date.
func (b binary) updateCopy() error {
	program, err := os.ReadFile(b.copyOf)
	if err != nil {
		return err
	}
	if current, _ := os.ReadFile(b.path); bytes.Equal(current, program) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(b.path), 0o700); err != nil {
		return err
	}
	// Windows lets a running program be renamed, but not replaced.
	if atomicfile.Write(b.path, program, 0o700) == nil {
		return nil
	}
	_ = os.Rename(b.path, b.path+".old") // If this fails too, the write below says why.
	return atomicfile.Write(b.path, program, 0o700)
}
