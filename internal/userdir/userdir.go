// Package userdir names the folders in which mcpbudget keeps a user's files.
package userdir

import (
	"os"
	"path/filepath"
	"runtime"

	"mcpbudget/internal/launch"
)

// Cache holds what can be learned again: catalogs and token counts. It is "" when the user has no home.
//
// It ignores XDG_CACHE_HOME and LOCALAPPDATA, which several clients withhold from their servers:
// the proxy has to find what migrate stored.
func Cache() string {
	return inHome(".cache", "Library/Caches", "AppData/Local", "cache")
}

// State holds what cannot be learned again: backups, approvals and OAuth tokens. Like Cache, it depends on the home alone.
func State() string {
	return inHome(".local/state", "Library/Application Support", "AppData/Local", "state")
}

func inHome(unix, mac, windows, sharedLeaf string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, mac, launch.Program, sharedLeaf)
	case "windows":
		return filepath.Join(home, windows, launch.Program, sharedLeaf)
	}
	return filepath.Join(home, unix, launch.Program)
}
