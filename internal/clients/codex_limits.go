package clients

import (
	"cmp"
	"time"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

// codexHarmlessKeys are those that Codex applies to a server whatever its transport.
var codexHarmlessKeys = []string{
	"required", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "default_tools_approval_mode", "tools",
	"supports_parallel_tool_calls", "omit_tools_from", "startup_readiness", "tool_input_schema_max_bytes", "environment_id",
}

// codexLimits reads how long Codex waits for a server, and where it runs it.
func codexLimits(server *Server) {
	const defaultCallTimeout = time.Minute
	server.StartupTimeout = max(server.duration("startup_timeout_sec", time.Second), server.duration("startup_timeout_ms", time.Millisecond))
	server.limitCalls(cmp.Or(server.duration("tool_timeout_sec", time.Second), defaultCallTimeout))
	for _, key := range []string{"environment_id", "experimental_environment"} {
		if place := server.field(key); place.Exists() && place.Str != "local" {
			server.needsDirect(Obstacle{Reason: "Codex runs it in another environment (" + key + "), which may have no mcpbudget"})
		}
	}
}

// codexRequirements applies the administrator's list of servers, which names each with its command or URL.
// Codex disables an entry that differs from its item.
func codexRequirements(e *Env, server *Server) {
	file, problem := e.ParseFile(paths.Under(codexSystemDir(e), "requirements.toml"))
	if problem != nil {
		keepFirst(&server.Uneditable, "Codex's requirements.toml, which may match it by its command or URL, cannot be read")
	}
	if !file.Get(codexKey).Exists() {
		return
	}
	const reason = "Codex's requirements.toml allows servers by their command or URL"
	command := file.Get(codexKey, server.Name, "identity", "command")
	if server.Proxy != nil && cmp.Or(command.Str, jsondoc.Get(command, "executable").Str) == server.Entry.Command {
		keepFirst(&server.Uneditable, reason) // The administrator allowed the wrapped entry.
	} else {
		server.needsDirect(Obstacle{Reason: reason, Personal: true})
	}
}
