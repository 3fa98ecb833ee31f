package clients

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

const geminiDefaultTimeout = 10 * time.Minute

// geminiLimits reads the entry's timeout, which Gemini CLI gives to the start and to each call.
func geminiLimits(server *Server) {
	server.StartupTimeout = server.duration("timeout", time.Millisecond)
	server.limitCalls(server.StartupTimeout)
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
