package clients

import (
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
