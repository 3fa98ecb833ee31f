// Package userdir names the folders in which mcpbudget keeps a user's files.
package userdir

import (
	"os"
	"path/filepath"
	"runtime"

	"mcpbudget/internal/launch"
)

// Home returns the home of this process, or "" if it has none.
func Home() string {
	home, _ := os.UserHomeDir() // A user without a home has no personal files.
	return home
}

// Cache is CacheIn for this process.
func Cache() string { return CacheIn(Home()) }

// State is StateIn for this process.
func State() string { return StateIn(Home()) }

// CacheIn holds what can be learned again: catalogs and token counts. It is "" when home is.
//
// It ignores XDG_CACHE_HOME and LOCALAPPDATA, which several clients withhold from their servers:
// the proxy has to find what migrate stored.
func CacheIn(home string) string {
	return inHome(home, ".cache", "Library/Caches", "AppData/Local", "cache")
}

// StateIn holds what cannot be learned again: backups, approvals and OAuth tokens. It too depends on the home alone.
func StateIn(home string) string {
	return inHome(home, ".local/state", "Library/Application Support", "AppData/Local", "state")
}

func inHome(home, unix, mac, windows, sharedLeaf string) string {
	switch {
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, mac, launch.Program, sharedLeaf)
	case runtime.GOOS == "windows":
		return filepath.Join(home, windows, launch.Program, sharedLeaf)
	}
	return filepath.Join(home, unix, launch.Program)
}
