package lint

import (
	"fmt"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

// loadedTools returns the tools whose definitions reach the main context, by name.
func loadedTools(server *price.Server) map[string]api.Tool {
	loaded := map[string]api.Tool{}
	for _, tool := range server.Tools {
		if tool.Named && tool.Dropped == "" {
			loaded[tool.Name] = tool
		}
	}
	return loaded
}

var heavyServer = Rule{
	ID: "heavy-server", Summary: "A server over the threshold loads all its definitions",
	run: eachMeasured(findHeavyServer),
}

// findHeavyServer is silent about a server that is wrapped, or that its owner has chosen to load.
func findHeavyServer(p *pass, server *price.Server) {
	entry, chosen := server.Source.Entry, p.Settings.Servers[server.Name]
	isEager := func(lazy *bool) bool { return lazy != nil && !*lazy }
	if server.Mode != api.Direct || min(server.Tokens, server.Loaded) <= p.Settings.Threshold ||
		isEager(entry.Lazy) || isEager(chosen.Lazy) || (entry.AlwaysLoad != nil && *entry.AlwaysLoad) {
		return
	}
	finding := api.Finding{
		Severity: api.Warning,
		Message: fmt.Sprintf("%s loads %s tokens for %s, %.1f%% of the window.", label(server.Name),
			plain.Number(server.Loaded), plain.Count(len(server.Tools), "tool"), 100*float64(server.Loaded)/float64(p.Settings.Window)),
	}
	after, fix := p.lighten(server)
	finding.Tokens, finding.Fix = server.Loaded-after, fix
	if after == 0 {
		finding.Severity = api.Note
	}
	p.add(server, "", finding)
}

// lighten says how to make a heavy server cost less, and what it loads then: nothing, if it can only be left out.
func (p *pass) lighten(server *price.Server) (after int, fix string) {
	if !p.fromConfigs() {
		return 0, "Once it is in a config, `mcpbudget migrate` can make it lazy."
	}
	var verdict decide.Verdict
	for _, choice := range []decide.Choice{{}, {Remote: server.Source.Launch.Remote(), Mode: launch.Outline}} {
		verdict = p.alone(server, choice)
		if verdict.Loaded < server.Loaded {
			return verdict.Loaded, fmt.Sprintf("%s brings it to %s.", p.migrateCommand(server, choice), plain.Number(verdict.Loaded))
		}
	}
	return 0, fmt.Sprintf("Turn it off where you do not need it. Migrating it would save no tokens (%s).", plain.Line(verdict.Reason))
}

var heavyTool = Rule{
	ID: "heavy-tool", Summary: "One tool's definition takes over 1,000 tokens",
	run: eachMeasured(findHeavyTools),
}

// heavyToolTokens is over six times the median definition of popular servers.
const heavyToolTokens = 1000

func findHeavyTools(p *pass, server *price.Server) {
	for _, tool := range server.Tools {
		if loadsWhole(tool) && min(tool.Tokens, tool.Listed) > heavyToolTokens {
			p.add(server, tool.Name, api.Finding{
				Severity: api.Note, Tokens: tool.Listed, Fix: p.heavyToolFix(server, tool),
				Message: fmt.Sprintf("The definition of %s loads %s tokens.", toolOf(server, tool), plain.Number(tool.Listed)),
			})
		}
	}
}

func loadsWhole(tool api.Tool) bool { return tool.Whole && tool.Dropped == "" }

func (p *pass) heavyToolFix(server *price.Server, tool api.Tool) string {
	switch {
	case tool.Pinned != "":
		return fmt.Sprintf("The proxy lists it whole (%s). Remove that pin if you can do without it.", plain.Line(tool.Pinned))
	case p.alone(server, decide.Choice{}).Loaded < server.Loaded && tool.Lazy < tool.Loaded:
		return p.migrateCommand(server, decide.Choice{}) + " shortens it until the model asks for the whole."
	case server.Source.Proxy != nil:
		return "If you do not use it, add --exclude with its name to the proxy's arguments."
	}
	return "If you do not use it, turn it off in the client or in the server's options."
}
