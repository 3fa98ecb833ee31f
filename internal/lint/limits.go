package lint

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

var truncatedDescription = Rule{
	ID: "truncated-description", Summary: "The client cuts a tool's description short",
	run: eachMeasured(findTruncated),
}

func findTruncated(p *pass, server *price.Server) {
	client := server.Source.Client
	for _, tool := range server.Tools {
		if loadsWhole(tool) && tool.Truncated {
			p.add(server, client.ID+"\x00"+tool.Name, api.Finding{
				Severity: api.Warning, Fix: "Ask the server's authors to shorten it, with what matters most at the start.",
				Message: fmt.Sprintf("%s cuts the description of %s, so the model never reads the end of its %s characters.",
					client.Title, toolOf(server, tool), plain.Number(utf8.RuneCountInString(definitionOf(server, tool).Description))),
			})
		}
	}
}

var droppedTool = Rule{
	ID: "dropped-tool", Summary: "The client never gives a tool to the model",
	run: eachClient(findDroppedTools),
}

// findDroppedTools is about the tools that the client is offered. A hidden tool meets no limit.
func findDroppedTools(p *pass, servers []*price.Server) {
	for _, server := range servers {
		for _, tool := range server.Tools {
			if tool.Named && tool.Dropped != "" {
				p.addDropped(server, tool)
			}
		}
	}
	p.addIfTooMany(servers)
}

func (p *pass) addDropped(server *price.Server, tool api.Tool) {
	client, defined := server.Source.Client, definitionOf(server, tool)
	defined.Meta = ""
	if price.Show(client, server.Namespace(), defined).Dropped == "" {
		return // The server has asked for it, as it does for a tool that only its user interface calls.
	}
	fix := "Tell the server's authors. Until they mend it, the proxy reaches the tool with --mode tool-search."
	if price.Show(client, clients.Namespace{Name: "a"}, defined).Dropped == "" {
		fix = "Give the entry a shorter key."
	}
	p.add(server, client.ID+"\x00"+tool.Name, api.Finding{
		Severity: api.Warning,
		Message:  fmt.Sprintf("%s does not give %s to the model: %s.", client.Title, toolOf(server, tool), plain.Line(tool.Dropped)),
		Fix:      fix,
	})
}

// addIfTooMany points at the server that lists the most.
func (p *pass) addIfTooMany(servers []*price.Server) {
	var largest *price.Server
	total, most := 0, 0
	for _, server := range servers {
		count := len(loadedTools(server))
		total += count
		if count > most {
			largest, most = server, count
		}
	}
	if largest == nil {
		return
	}
	client := largest.Source.Client
	limit := client.ToolLimit
	if limit.Count == 0 || total <= limit.Count {
		return
	}
	fix := "Turn off the tools that you do not use."
	hiding := decide.Choice{Mode: launch.ToolSearch}
	if largest.Mode != api.ToolSearch && p.Decider.Decide(p.Pricer.Facts(largest), hiding).Mode == hiding.Mode {
		fix += fmt.Sprintf(" Or %s hides them behind meta-tools, which one approval then covers.", p.migrateCommand(largest, hiding))
	}
	p.add(largest, client.ID, api.Finding{
		Severity: api.Warning, Fix: fix,
		Message: fmt.Sprintf("%s is offered %s, over its limit of %d: %s. %s has the most, %s.",
			client.Title, plain.Count(total, "tool"), limit.Count, limit.Effect, label(largest.Name), plain.Number(most)),
	})
}

// definitionOf returns a tool as its server lists it.
func definitionOf(server *price.Server, tool api.Tool) catalog.Tool {
	defined := server.Catalog.Tools
	return defined[slices.IndexFunc(defined, func(other catalog.Tool) bool { return other.Name == tool.Name })]
}

func toolOf(server *price.Server, tool api.Tool) string {
	return label(server.Name) + "'s " + label(tool.Name)
}
