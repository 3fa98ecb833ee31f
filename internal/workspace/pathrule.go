package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// A pathRule says which differences a client overlooks when it compares a path in one of its files with a folder.
// It goes by Machine.OS and the text alone, so each system's rules can be tested on any other.
type pathRule struct {
	// anyCaseOn lists the systems on which it ignores case.
	anyCaseOn []string
	// anySlash is true when, on Windows, a backslash and a slash are the same to it.
	anySlash bool
}

// normalize returns the text that is the same for all the paths that the rule takes for one.
func (r pathRule) normalize(system, path string) string {
	if r.anySlash && system == "windows" {
		path = strings.ReplaceAll(path, `\`, "/")
	}
	if slices.Contains(r.anyCaseOn, system) {
		path = strings.ToLower(path)
	}
	return path
}

func (r pathRule) same(system, a, b string) bool {
	return r.normalize(system, a) == r.normalize(system, b)
}

// asFolder is normalize with a slash at each end, so that a folder is a prefix of exactly what lies in it.
// The rule must have anySlash.
func (r pathRule) asFolder(system, path string) string {
	return strings.TrimSuffix("/"+strings.Trim(r.normalize(system, path), "/"), "/") + "/"
}

// keyFor returns the key among members that names folder: folder itself if it is there, or else the first that the rule takes for it.
func (r pathRule) keyFor(system string, members []jsondoc.Member, folder string) (key string, found bool) {
	for _, member := range members {
		if member.Key.Str == folder {
			return folder, true
		}
		if !found && r.same(system, member.Key.Str, folder) {
			key, found = member.Key.Str, true
		}
	}
	return key, found
}

// launchDir returns Dir as a client knows it. On macOS a shell keeps the case that was typed after cd, and so does
// os.Getwd, while the clients ask the system, which answers with the folder's own name.
func launchDir(m Machine) string {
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
