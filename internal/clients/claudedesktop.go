package clients

import (
	"strings"

	"mcpbudget/internal/paths"
)

const claudeDesktopID = "claude-desktop"

const claudeDesktopFile = "Claude/claude_desktop_config.json"

func claudeDesktop() *Client {
	return &Client{
		ID: claudeDesktopID, Title: "Claude Desktop",
		AfterEdit: func(Scope) string {
			return "Start Claude Desktop afresh. If it is open during the edit, it may write its old copy of the file back: quit it, and apply again."
		},
		Show: func(server Namespace, tool Tool) Shown {
			return showAs(server.Name+":"+tool.Name, tool)
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: claudeDesktopID, Key: "mcpServers",
			ignores: []string{"cwd", "envFile", "disabled", "enabled"},
			rejects: comments | trailingCommas | byteOrderMark,
			prepare: claudeDesktopPrepare,
		},
		HasToolSwitches: true,
		handshakeNames:  []string{"claude-ai"},

		userFiles: []string{"claude_desktop_config.json"},
		sources:   claudeDesktopSources,
	}
}

func claudeDesktopSources(e *Env) []Source {
	path := e.InAppData(claudeDesktopFile)
	if e.Machine.OS == "windows" {
		// The packaged app reads its private copy of the roaming folder when that has the file.
		packages := paths.Under(e.Movable("LOCALAPPDATA", "AppData/Local"), "Packages")
		for _, entry := range e.ReadDir(packages) {
			packaged := paths.Under(packages, entry.Name+"/LocalCache/Roaming/"+claudeDesktopFile)
			if strings.HasPrefix(strings.TrimPrefix(entry.Name, "AnthropicPBC."), "Claude_") && e.Exists(packaged) {
				path = packaged
			}
		}
	}
	return []Source{{Path: path, Scope: User}}
}

func claudeDesktopPrepare(l *launcher) {
	l.inheritOnly()
	l.startOutsideProjects()
}
