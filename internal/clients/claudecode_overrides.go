package clients

import (
	"path/filepath"
	"slices"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/paths"
)

func claudeOverrides() *Overrides {
	return &Overrides{Keys: claudeHarmlessKeys, Unapproved: claudeUnapproved, Obstacle: claudeObstacleToOverrides}
}

// claudeUnapproved counts an approval in the project's own folder only once that is trusted, since a clone can bring one.
func claudeUnapproved(e *Env, name string) string {
	files := *claudeFilesOf(e)
	if !files.trusted() {
		files.settings = slices.DeleteFunc(slices.Clone(files.settings), func(file *disk.File) bool {
			return slices.ContainsFunc(append(e.InFolders(".claude"), paths.Under(files.project, ".claude")), func(folder string) bool {
				return folder == filepath.Dir(file.Path) && folder != claudeDir(e)
			})
		})
	}
	if files.approves(name) {
		return ""
	}
	return "it awaits your approval: start Claude Code here, trust the folder and approve the server"
}

func claudeObstacleToOverrides(e *Env) string {
	const allowlist = "CLAUDE_CODE_MCP_ALLOWLIST_ENV"
	if value, _ := e.Machine.Lookup(e.Machine.WithVars(e.Machine.Environ, claudeFilesOf(e).env), allowlist); value == "1" {
		return allowlist + " keeps its variables from a proxy"
	}
	return ""
}
