package documents

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
)

// nestedDepth and nestedFolders bound the search for the documents of a project's subfolders.
const nestedDepth, nestedFolders = 3, 300

// nestedLocations lists the places in the project's other folders. They apply when a client works there.
func nestedLocations(e *clients.Env) []clients.Location {
	if len(e.Folders) == 0 || e.SharedOnly {
		return nil
	}
	var locations []clients.Location
	queue := []string{e.Root}
	for at := 0; at < min(len(queue), nestedFolders); at++ {
		folder := queue[at]
		depth := strings.Count(strings.TrimPrefix(folder, e.Root), string(filepath.Separator))
		entries := e.ReadDir(folder)
		for _, entry := range entries {
			skipped := entry.Name[0] == '.' || entry.Name == "node_modules" || entry.Name == "vendor" || entry.Name == "testdata"
			if entry.IsDir && !skipped && depth < nestedDepth {
				queue = append(queue, filepath.Join(folder, entry.Name))
			}
		}
		for _, location := range clients.LocationsIn(folder) {
			first, _, _ := strings.Cut(location.InProject, "/")
			if !slices.Contains(e.Folders, folder) && hasName(entries, first) {
				location.Foreign, location.Nested = true, true
				locations = append(locations, location)
			}
		}
	}
	return locations
}

func hasName(entries []disk.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, func(entry disk.DirEntry, name string) int { return strings.Compare(entry.Name, name) })
	return found
}
