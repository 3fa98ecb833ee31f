package workspace

import (
	"slices"

	"mcpbudget/internal/jsondoc"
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
func vscodeSwitches(w *Workspace, server *Server) {
	vscodePolicy(w, server)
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
		copilotSwitches(w, server)
		return
	}
	if w.vscodeEnabled == nil {
		w.vscodeEnabled = w.readVSCodeEnablement(server.Client)
	}
	if on, stated := w.vscodeEnabled[collection+server.Name]; stated && !on {
		server.turnOff("switched off in VS Code")
		server.yields = true
	}
}

func copilotSwitches(w *Workspace, server *Server) {
	file, _ := w.settings(server.Client, under(w.movable("COPILOT_HOME", ".copilot"), "settings.json"))
	if slices.Contains(jsondoc.Strings(file.get("disabledMcpServers")), server.Name) {
		server.turnOff("listed in the Copilot CLI's disabledMcpServers")
	}
}

// readVSCodeEnablement returns the switches by server id. The project's outrank the profile's.
func (w *Workspace) readVSCodeEnablement(vscode *Client) map[string]bool {
	enabled := map[string]bool{}
	for _, databases := range [][]string{{w.vscodeProfileDatabase(vscode)}, w.projectDatabases(w.inAppData(vscodeUserDir))} {
		// A folder that was deleted and made again has several databases. Where they differ, the server is off.
		off := map[string]bool{}
		for _, database := range databases {
			pairs, _ := w.editorState(vscode, database, vscodeEnablement)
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
func (w *Workspace) vscodeProfileDatabase(vscode *Client) string {
	user := w.inAppData(vscodeUserDir)
	shared := under(user, vscodeGlobalState)
	for _, profile := range w.vscodeProfiles() {
		merged, _ := w.editorState(vscode, shared, vscodeMergedProfiles)
		if own := under(user, "profiles/"+profile+"/"+vscodeGlobalState); w.disk.exists(own) && !slices.Contains(jsondoc.Strings(merged), profile) {
			return own
		}
	}
	return shared
}

// vscodeProfiles returns the ids of the profiles that the project's folders open in.
func (w *Workspace) vscodeProfiles() []string {
	user := w.inAppData(vscodeUserDir)
	if !w.disk.exists(under(user, "profiles")) {
		return nil
	}
	var profiles []string
	storage, _ := w.parseFile(under(user, "globalStorage/storage.json"))
	for _, member := range storage.members("profileAssociations", "workspaces") {
		if w.isProjectURI(member.Key.Str) {
			profiles = append(profiles, member.Value.Str)
		}
	}
	return profiles
}
