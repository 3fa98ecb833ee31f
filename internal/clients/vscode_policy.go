package clients

import (
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

// vscodeServerList returns a list of servers from the administrator's policy on Linux, or else from the user's settings.
func vscodeServerList(e *Env, policy, setting string) gjson.Result {
	if e.Machine.OS == "linux" {
		file, _ := e.ParseFile(paths.Under(e.InSystem("/etc/vscode", "", ""), "policy.json"))
		if list := file.Get(policy); list.Exists() {
			return gjson.Parse(list.String()) // A policy may hold its JSON in a string.
		}
	}
	file, _ := e.ParseFile(paths.Under(e.InAppData(vscodeUserDir), "settings.json"))
	return file.Get(setting)
}

// vscodePolicy applies the lists of allowed and denied servers. Their items have the form of Claude Code's.
func vscodePolicy(e *Env, server *Server) {
	byName := func(item gjson.Result) bool { return jsondoc.Get(item, "serverName").Str == server.Name }
	byTarget := func(item gjson.Result) bool {
		return policyNames(item, append([]string{server.Launch.Command}, server.Launch.Args...), server.Launch.URL)
	}
	hasTarget := func(item gjson.Result) bool {
		return jsondoc.Get(item, "serverCommand").Exists() || jsondoc.Get(item, "serverUrl").Exists()
	}
	const reason = "VS Code's policy matches servers by their command line or URL"
	denied := jsondoc.Items(vscodeServerList(e, "ChatDeniedMcpServers", "chat.mcp.deniedServers"))
	// VS Code sees the entry, and not what our proxy runs.
	if slices.ContainsFunc(denied, byName) || (server.Proxy == nil && slices.ContainsFunc(denied, byTarget)) {
		server.TurnOff("denied by chat.mcp.deniedServers")
	}
	allowed := vscodeServerList(e, "ChatAllowedMcpServers", "chat.mcp.allowedServers")
	if !allowed.IsArray() {
		return
	}
	keepFirst(&server.Immovable, "chat.mcp.allowedServers lists the entries that may run")
	switch items := jsondoc.Items(allowed); {
	case slices.ContainsFunc(items, byName):
	case slices.ContainsFunc(items, byTarget):
		server.needsDirect(Obstacle{Reason: reason, Personal: true})
	case slices.ContainsFunc(items, hasTarget):
		keepFirst(&server.Uneditable, reason)
	}
}
