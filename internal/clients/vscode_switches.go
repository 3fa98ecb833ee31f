package clients

import (
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

const (
	vscodeUserDir     = "Code/User"
	vscodeGlobalState = "globalStorage/state.vscdb"

	// vscodeEnablement holds pairs of a server's id and whether it is on.
	vscodeEnablement = "mcp.enablement"
	// vscodeMergedProfiles lists the profiles whose switches a recent VS Code has moved to the default profile's database.
	vscodeMergedProfiles = "chat.enablementMigratedProfiles"
)

// vscodeSwitches turns off what is off in VS Code or, for the file that belongs to the Copilot CLI, there.
func vscodeSwitches(e *Env, server *Server) {
	vscodePolicy(e, server)
	// These begin the ids in a window with one folder, whose number is 0.
	var collection string
	switch own := server.Format == server.Client.Format; {
	case own && server.Scope == Project:
		collection = "mcp.config.ws0."
	case own:
		collection = "mcp.config.usrlocal."
	case server.Scope == Project:
		collection = "workspace-dot-mcp.0."
	default:
		copilotSwitches(e, server)
		return
	}
	enabled := remember(e, "vscode switches", readVSCodeEnablement)
	if on, stated := enabled[collection+server.Name]; stated && !on {
		server.TurnOff("switched off in VS Code")
		server.Yields = true
	}
}

// readVSCodeEnablement returns the switches by server id. The project's outrank the profile's.
func readVSCodeEnablement(e *Env) map[string]bool {
	enabled := map[string]bool{}
	for _, databases := range [][]string{{vscodeProfileDatabase(e)}, projectDatabases(e, e.InAppData(vscodeUserDir))} {
		// A folder that was deleted and made again has several databases. Where they differ, the server is off.
		off := map[string]bool{}
		for _, database := range databases {
			pairs, _ := editorState(e, vscodeID, "VS Code", database, vscodeEnablement)
			for _, pair := range jsondoc.Items(pairs) {
				if id, on := pair.Get("0").Str, pair.Get("1"); on.IsBool() {
					off[id] = off[id] || !on.Bool()
					enabled[id] = !off[id]
				}
			}
		}
	}
	return enabled
}

// vscodeProfileDatabase returns the file that holds the switches of the profile which this project opens in.
func vscodeProfileDatabase(e *Env) string {
	user := e.InAppData(vscodeUserDir)
	shared := paths.Under(user, vscodeGlobalState)
	for _, profile := range vscodeProfiles(e) {
		merged, _ := editorState(e, vscodeID, "VS Code", shared, vscodeMergedProfiles)
		if own := paths.Under(user, "profiles/"+profile+"/"+vscodeGlobalState); e.Exists(own) && !slices.Contains(jsondoc.Strings(merged), profile) {
			return own
		}
	}
	return shared
}

// vscodeProfiles returns the ids of the profiles that the project's folders open in.
func vscodeProfiles(e *Env) []string {
	user := e.InAppData(vscodeUserDir)
	if !e.Exists(paths.Under(user, "profiles")) {
		return nil
	}
	var profiles []string
	storage, _ := e.ParseFile(paths.Under(user, "globalStorage/storage.json"))
	for _, member := range storage.Members("profileAssociations", "workspaces") {
		if isProjectURI(e, member.Key.Str) {
			profiles = append(profiles, member.Value.Str)
		}
	}
	return profiles
}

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
