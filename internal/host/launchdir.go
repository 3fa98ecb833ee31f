package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LaunchDir returns Dir as a client knows it. On macOS a shell keeps the case that was typed after cd, and so does
// os.Getwd, while the clients ask the system, which answers with the folder's own name.
func (m Machine) LaunchDir() string {
	if m.OS != "darwin" {
		return m.Dir
	}
	return spelledAsOnDisk(m.Dir)
}

// spelledAsOnDisk gives each part of path the case that its folder lists it in. It follows no link.
func spelledAsOnDisk(path string) string {
	if filepath.Dir(path) == path || path == "" {
		return path
	}
	parent, name := spelledAsOnDisk(filepath.Dir(path)), filepath.Base(path)
	entries, _ := os.ReadDir(parent) // A folder that cannot be listed leaves the name as it was typed.
	at := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), name) })
	if at >= 0 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name }) {
		name = entries[at].Name()
	}
	return filepath.Join(parent, name)
}
