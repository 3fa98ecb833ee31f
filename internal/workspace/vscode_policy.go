package workspace

import (
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// vscodeServerList returns a list of servers from the administrator's policy on Linux, or else from the user's settings.
func (w *Workspace) vscodeServerList(policy, setting string) gjson.Result {
	if w.machine.OS == "linux" {
		file, _ := w.parseFile(under(w.inSystem("/etc/vscode", "", ""), "policy.json"))
		if list := file.get(policy); list.Exists() {
			return gjson.Parse(list.String()) // A policy may hold its JSON in a string.
		}
	}
	file, _ := w.parseFile(under(w.inAppData(vscodeUserDir), "settings.json"))
	return file.get(setting)
}

// vscodePolicy applies the lists of allowed and denied servers. Their items have the form of Claude Code's.
func vscodePolicy(w *Workspace, server *Server) {
	byName := func(item gjson.Result) bool { return jsondoc.Get(item, "serverName").Str == server.Name }
	byTarget := func(item gjson.Result) bool {
		return policyNames(item, append([]string{server.Launch.Command}, server.Launch.Args...), server.Launch.URL)
	}
	hasTarget := func(item gjson.Result) bool {
		return jsondoc.Get(item, "serverCommand").Exists() || jsondoc.Get(item, "serverUrl").Exists()
	}
	const reason = "VS Code's policy matches servers by their command line or URL"
	denied := jsondoc.Items(w.vscodeServerList("ChatDeniedMcpServers", "chat.mcp.deniedServers"))
	// VS Code sees the entry, and not what our proxy runs.
	if slices.ContainsFunc(denied, byName) || (server.Proxy == nil && slices.ContainsFunc(denied, byTarget)) {
		server.turnOff("denied by chat.mcp.deniedServers")
	}
	allowed := w.vscodeServerList("ChatAllowedMcpServers", "chat.mcp.allowedServers")
	if !allowed.IsArray() {
		return
	}
	note(&server.Immovable, "chat.mcp.allowedServers lists the entries that may run")
	switch items := jsondoc.Items(allowed); {
	case slices.ContainsFunc(items, byName):
	case slices.ContainsFunc(items, byTarget):
		server.needsDirect(Obstacle{Reason: reason, Personal: true})
	case slices.ContainsFunc(items, hasTarget):
		note(&server.Uneditable, reason)
	}
}
