package clients

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

func geminiSwitches(e *Env, server *Server) {
	named := func(list gjson.Result) bool {
		return slices.ContainsFunc(jsondoc.Strings(list), func(name string) bool { return strings.EqualFold(name, server.Name) })
	}
	for _, layer := range geminiLayers(e) {
		file, _ := e.ParseFile(layer.Path) // Reading its servers reports the problem.
		if named(file.Get("mcp", "excluded")) {
			server.TurnOff("listed in mcp.excluded")
		}
		if allowed := file.Get("mcp", "allowed"); len(jsondoc.Items(allowed)) > 0 {
			keepFirst(&server.Immovable, "mcp.allowed lists the entries that may run")
			if !named(allowed) {
				server.TurnOff("not listed in mcp.allowed")
			}
		}
	}
	server.needsDirect(geminiSandbox(e))
	enablement, _ := e.settings(server.Client.ID, paths.Under(geminiDir(e), "mcp-server-enablement.json"))
	if enablement.Get(strings.ToLower(strings.TrimSpace(server.Name)), "enabled").Type == gjson.False {
		server.TurnOff("disabled in mcp-server-enablement.json")
	}
	if _, refused := geminiTrust(e); refused {
		server.TurnOff("Gemini CLI is told not to trust this folder")
	}
}

var geminiPaths = pathRule{anyCaseOn: []string{"windows", "darwin"}, anySlash: true}

// geminiTrust returns the user's answer for the launch folder. One that has not been asked about is neither trusted
// nor refused, and may be trusted at the next start.
func geminiTrust(e *Env) (trusted, refused bool) {
	variable := func(name string) string { return e.Personal(e.Machine.Getenv(name)) }
	switch stated := variable("GEMINI_CLI_TRUST_WORKSPACE"); {
	case stated == "false", variable("GEMINI_RESTRICTED_MODE") == "true":
		return false, true
	case stated == "true":
		return true, false
	}
	file, problem := e.ParseFile(cmp.Or(variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), paths.Under(geminiDir(e), "trustedFolders.json")))
	if problem != nil {
		problem.Client, problem.Message = geminiID, problem.Message+", so Gemini CLI starts no server"
		e.Log.Report(*problem)
		return false, true
	}
	system := e.Machine.OS
	dir := geminiPaths.asFolder(system, e.RealDir(e.Machine.Dir))
	// Of the keys that cover the folder, the longest decides.
	answer, longest := "", 0
	for _, member := range file.Members() {
		key := path.Clean(geminiPaths.normalize(system, member.Key.Str))
		folder := key
		if member.Value.Str == "TRUST_PARENT" {
			folder = path.Dir(key)
		}
		covers := func(folder string) bool { return strings.HasPrefix(dir, geminiPaths.asFolder(system, folder)) }
		if len(key) >= longest && (covers(folder) || covers(e.RealDir(folder))) {
			answer, longest = member.Value.Str, len(key)
		}
	}
	return answer == "TRUST_FOLDER" || answer == "TRUST_PARENT", answer == "DO_NOT_TRUST"
}

// geminiSandbox says what makes Gemini CLI run, with its servers, in a sandbox. A container has no mcpbudget,
// and the profiles of macOS keep it from its cache.
func geminiSandbox(e *Env) Obstacle {
	const reason = "Gemini CLI runs it in a sandbox, where the proxy cannot work"
	variable := strings.ToLower(strings.TrimSpace(e.Personal(e.Machine.Getenv("GEMINI_SANDBOX"))))
	var obstacle Obstacle
	for _, layer := range slices.Backward(geminiLayers(e)) {
		file, _ := e.ParseFile(layer.Path) // Reading its servers reports the problem.
		setting := file.Get("tools", "sandbox")
		if setting.IsObject() {
			setting = jsondoc.Get(setting, "enabled")
		}
		if setting.Type == gjson.True || meansOn(setting.Str) {
			obstacle = Obstacle{Reason: reason + " (tools.sandbox)", Personal: layer.Scope != Project}
		} else if setting.Exists() {
			obstacle = Obstacle{}
		}
	}
	if obstacle.Reason == "" && meansOn(variable) {
		return Obstacle{Reason: reason + " (GEMINI_SANDBOX)", Personal: true}
	}
	return obstacle
}

func meansOn(setting string) bool { return setting != "" && setting != "0" && setting != "false" }
