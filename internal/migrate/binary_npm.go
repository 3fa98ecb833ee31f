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

// nativeLink is where npm links the binary of a project's dev dependency, on every platform.
const nativeLink = "node_modules/.bin/mcpbudget-native"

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
	link := filepath.Join(root, filepath.FromSlash(nativeLink))
	if _, err := exec.LookPath(link); err == nil {
		found.inProject = link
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
