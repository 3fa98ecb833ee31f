package lint

import (
	"fmt"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

var unusedServer = Rule{
	ID: "unused-server", Summary: "No session called a tool of the server",
	run: eachMeasured(findUnusedServer),
}

func findUnusedServer(p *pass, server *price.Server) {
	if server.Sessions == 0 || *server.Calls > 0 || len(server.Tools) == 0 || server.Mode == api.Isolated ||
		p.Usage.UnreadableFiles > 0 || !p.fromConfigs() {
		return
	}
	client := clients.WithTranscripts()
	finding := api.Finding{
		Severity: api.Warning, Tokens: server.Loaded,
		Message: fmt.Sprintf("No tool of %s was called in %s of %s since %s.",
			label(server.Name), plain.Count(server.Sessions, "session"), client.Title, p.Usage.Since.Format(time.DateOnly)),
		Fix: client.HowToTurnOff + ", or remove the entry if nobody else needs it.",
	}
	if server.Mode == api.Hub {
		finding.Fix = "Remove it from the hub's lazy file if nobody else needs it, and run `mcpbudget migrate --apply`."
	}
	if server.Mode != api.Direct {
		finding.Severity = api.Note
	}
	if offers := server.Catalog; len(offers.Prompts)+len(offers.Resources)+len(offers.Templates) > 0 {
		finding.Severity = api.Note
		finding.Message += " Use of its prompts and resources is not counted."
	}
	p.add(server, "", finding)
}
