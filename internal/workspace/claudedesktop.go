package workspace

import "strings"

// ClaudeDesktopID is the value of --client for this client.
const ClaudeDesktopID = "claude-desktop"

const claudeDesktopFile = "Claude/claude_desktop_config.json"

func claudeDesktop() *Client {
	return &Client{
		ID: ClaudeDesktopID, Title: "Claude Desktop",
		AfterEdit: func(Scope) string {
			return "Start Claude Desktop afresh. If it is open during the edit, it may write its old copy of the file back: quit it, and apply again."
		},
		Show: func(server Namespace, tool Tool) Shown {
			return showAs(server.Name+":"+tool.Name, tool)
		},
		Instructions: alwaysSent,
		Format: &Format{
			Client: ClaudeDesktopID, Key: "mcpServers",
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

func claudeDesktopSources(w *Workspace) []source {
	path := w.inAppData(claudeDesktopFile)
	if w.machine.OS == "windows" {
		// The packaged app reads its private copy of the roaming folder when that has the file.
		packages := under(w.movable("LOCALAPPDATA", "AppData/Local"), "Packages")
		for _, entry := range w.ReadDir(packages) {
			packaged := under(packages, entry.Name+"/LocalCache/Roaming/"+claudeDesktopFile)
			if strings.HasPrefix(strings.TrimPrefix(entry.Name, "AnthropicPBC."), "Claude_") && w.disk.exists(packaged) {
				path = packaged
			}
		}
	}
	return []source{{path: path, scope: User}}
}

func claudeDesktopPrepare(l *launcher) {
	l.inheritOnly()
	l.startOutsideProjects()
}
