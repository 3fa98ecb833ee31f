package audit

import (
	"fmt"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/plain"
)

func (f *finder) unusedServer(server *Server) {
	if server.Sessions == 0 || *server.Calls > 0 || len(server.Tools) == 0 || server.Mode == api.Isolated ||
		f.Usage.UnreadableFiles > 0 || !f.fromConfigs() {
		return
	}
	finding := Finding{
		Rule: ruleUnusedServer, Severity: Warning, Tokens: server.Loaded,
		Message: fmt.Sprintf("No tool of %s was called in %s of Claude Code since %s.",
			label(server.Name), plain.Count(server.Sessions, "session"), f.Usage.Since.Format(time.DateOnly)),
		Fix: "Turn it off with /mcp in Claude Code, or remove the entry if nobody else needs it.",
	}
	if server.Mode == api.Hub {
		finding.Fix = "Remove it from the hub's lazy file if nobody else needs it, and run `mcpbudget migrate --apply`."
	}
	if server.Mode != api.Direct {
		finding.Severity = Note
	}
	if offers := server.Catalog; len(offers.Prompts)+len(offers.Resources)+len(offers.Templates) > 0 {
		finding.Severity = Note
		finding.Message += " Use of its prompts and resources is not counted."
	}
	f.add(server, "", finding)
}
