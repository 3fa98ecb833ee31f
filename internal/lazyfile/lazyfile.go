// Package lazyfile defines the files that servers move to for a hub or for agents: their paths, markers and digests.
package lazyfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// A lazy file holds the servers that have moved out of a config, in that config's format and under the same keys.
// Beside each map of servers stands a marker, which may be left out while no server is isolated:
//
//	{"mcpbudget": {"version": 1, "isolated": ["db"]}, "mcpServers": {"db": {…}, "forge": {…}}}
//
// Only agents run the isolated servers; a hub serves the rest. Where a file has two maps, as the one beside
// ~/.claude.json may, their hubs must differ in --name.
const (
	Marker      = launch.Program
	Version     = 1
	IsolatedKey = "isolated"
)

// MarkerKeys returns the keys of the marker that belongs to the map of servers at mapKeys.
func MarkerKeys(mapKeys []string) []string {
	return append(slices.Clone(mapKeys[:max(len(mapKeys)-1, 0)]), Marker)
}

// Path returns the path of the lazy file that belongs to the config at origin: mcp.lazy.json for mcp.json.
func Path(origin string) string {
	extension := filepath.Ext(origin)
	return strings.TrimSuffix(origin, extension) + ".lazy" + extension
}

// Origin undoes Path, and leaves any other path as it is.
func Origin(path string) string {
	extension := filepath.Ext(path)
	if stem, found := strings.CutSuffix(path, ".lazy"+extension); found {
		return stem + extension
	}
	return strings.TrimSuffix(path, ".lazy")
}

// Is reports whether path is that of a lazy file.
func Is(path string) bool { return Origin(path) != path }

// Digest returns the --digest for a proxy that serves, from the map at mapKeys in the lazy file with this path
// and content, the named servers or else those of the hub. Formatting, comments and key order do not change it.
func Digest(path string, content []byte, mapKeys, names []string) (string, error) {
	file := &disk.File{Path: path, Source: content}
	if fault := file.Parse(disk.IsTOML(path)); fault != nil {
		return "", fmt.Errorf("%s: %w", path, fault)
	}
	return DigestOf(Select(file, mapKeys, names)), nil
}

// DigestOf returns the --digest of these definitions.
func DigestOf(definitions []jsondoc.Member) string {
	hash := sha256.New()
	for _, definition := range slices.SortedFunc(slices.Values(definitions), func(a, b jsondoc.Member) int {
		return cmp.Compare(a.Key.Str, b.Key.Str)
	}) {
		hash.Write(jsondoc.Canonical(definition.Key))
		hash.Write(jsondoc.Canonical(definition.Value))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// IsolatedNames lists the servers of the map at mapKeys that only agents run.
func IsolatedNames(file *disk.File, mapKeys []string) []string {
	return jsondoc.Strings(file.Get(append(MarkerKeys(mapKeys), IsolatedKey)...))
}

// Select returns the definitions with these names or, given none, those that are not isolated.
func Select(file *disk.File, mapKeys, names []string) []jsondoc.Member {
	isolated := IsolatedNames(file, mapKeys)
	return slices.DeleteFunc(slices.Clone(file.Members(mapKeys...)), func(member jsondoc.Member) bool {
		if len(names) > 0 {
			return !slices.Contains(names, member.Key.Str)
		}
		return slices.Contains(isolated, member.Key.Str)
	})
}
