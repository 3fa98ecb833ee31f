package audit

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// heavyTool is over six times the median definition of popular servers, in tokens.
const heavyTool = 1000

// loadedTools returns the tools whose definitions reach the main context, by name.
func loadedTools(server *Server) map[string]Tool {
	loaded := map[string]Tool{}
	for _, tool := range server.Tools {
		if tool.Named && tool.Dropped == "" {
			loaded[tool.Name] = tool
		}
	}
	return loaded
}

// migrateCommand returns a command that changes the server's entry, and no other entry of that name.
func (f *finder) migrateCommand(server *Server, choice Choice) string {
	options, own := f.audit.options, server.Source
	for _, other := range f.Workspace.Servers {
		switch {
		case other.Name != own.Name || !options.Selects(other) || (other.File == own.File && slices.Equal(other.Keys, own.Keys)):
		case other.Client != own.Client:
			options.Clients = []string{own.Client.ID}
		case own.Scope == workspace.Project:
			options.Scope = "project"
		default:
			options.Scope = "user"
		}
	}
	return options.migrateCommand(server.Name, choice)
}

// alone returns the verdict of a migration that is limited to one server.
func (r *Report) alone(server *Server, choice Choice) Verdict {
	return r.compile([]*Server{server}, choice)[server]
}

// heavyServer is silent about a server that is wrapped, or that its owner has chosen to load.
func (f *finder) heavyServer(server *Server) {
	entry, chosen := server.Source.Entry, f.Settings.Servers[server.Name]
	isEager := func(lazy *bool) bool { return lazy != nil && !*lazy }
	if server.Mode != api.Direct || min(server.Tokens, server.Loaded) <= f.Settings.Threshold ||
		isEager(entry.Lazy) || isEager(chosen.Lazy) || entry.AlwaysLoad != nil && *entry.AlwaysLoad {
		return
	}
	finding := Finding{
		Rule: ruleHeavyServer, Severity: Warning,
		Message: fmt.Sprintf("%s loads %s tokens for %s, %.1f%% of the window.", label(server.Name),
			plain.Number(server.Loaded), plain.Count(len(server.Tools), "tool"), 100*float64(server.Loaded)/float64(f.Window)),
	}
	after, fix := f.lighten(server)
	if finding.Tokens, finding.Fix = server.Loaded-after, fix; after == 0 {
		finding.Severity = Note
	}
	f.add(server, "", finding)
}

// lighten says how to make a heavy server cost less, and what it loads then: nothing, if it can only be left out.
func (f *finder) lighten(server *Server) (after int, fix string) {
	if !f.fromConfigs() {
		return 0, "Once it is in a config, `mcpbudget migrate` can make it lazy."
	}
	var verdict Verdict
	for _, choice := range []Choice{{}, {Remote: server.Source.Launch.Remote(), Mode: string(launch.Outline)}} {
		verdict = f.alone(server, choice)
		if verdict.Loaded < server.Loaded {
			return verdict.Loaded, fmt.Sprintf("%s brings it to %s.", f.migrateCommand(server, choice), plain.Number(verdict.Loaded))
		}
	}
	return 0, fmt.Sprintf("Turn it off where you do not need it. Migrating it would save no tokens (%s).", plain.Line(verdict.Reason))
}

// toolFindings is about the tools that the client is offered. A hidden tool costs nothing and meets no limit.
func (f *finder) toolFindings(server *Server) {
	client := server.Source.Client
	for _, tool := range server.Tools {
		if !tool.Named {
			continue
		}
		if tool.Dropped != "" {
			f.droppedTool(server, tool)
			continue
		}
		if !tool.Whole {
			continue
		}
		if tool.Truncated {
			f.add(server, client.ID+"\x00"+tool.Name, Finding{
				Rule: ruleTruncatedDescription, Severity: Warning,
				Message: fmt.Sprintf("%s cuts the description of %s, so the model never reads the end of its %s characters.",
					client.Title, toolOf(server, tool), plain.Number(utf8.RuneCountInString(definitionOf(server, tool).Description))),
				Fix: "Ask the server's authors to shorten it, with what matters most at the start.",
			})
		}
		if min(tool.Tokens, tool.Listed) > heavyTool {
			f.add(server, tool.Name, Finding{
				Rule: ruleHeavyTool, Severity: Note, Tokens: tool.Listed, Fix: f.heavyToolFix(server, tool),
				Message: fmt.Sprintf("The definition of %s loads %s tokens.", toolOf(server, tool), plain.Number(tool.Listed)),
			})
		}
	}
}

func toolOf(server *Server, tool Tool) string { return label(server.Name) + "'s " + label(tool.Name) }

// definitionOf returns a tool as its server lists it.
func definitionOf(server *Server, tool Tool) catalog.Tool {
	defined := server.Catalog.Tools
	return defined[slices.IndexFunc(defined, func(other catalog.Tool) bool { return other.Name == tool.Name })]
}

func (f *finder) droppedTool(server *Server, tool Tool) {
	client, defined := server.Source.Client, definitionOf(server, tool)
	if defined.Meta = ""; show(client, namespaceOf(server), defined).Dropped == "" {
		return // The server has asked for it, as it does for a tool that only its user interface calls.
	}
	fix := "Tell the server's authors. Until they mend it, the proxy reaches the tool with --mode tool-search."
	if show(client, workspace.Namespace{Name: "a"}, defined).Dropped == "" {
		fix = "Give the entry a shorter key."
	}
	f.add(server, client.ID+"\x00"+tool.Name, Finding{
		Rule: ruleDroppedTool, Severity: Warning,
		Message: fmt.Sprintf("%s does not give %s to the model: %s.", client.Title, toolOf(server, tool), plain.Line(tool.Dropped)),
		Fix:     fix,
	})
}

// tooManyTools points at the server that lists the most.
func (f *finder) tooManyTools(client *Client) {
	var largest *Server
	total, most := 0, 0
	for _, server := range client.Servers {
		count := len(loadedTools(server))
		if total += count; count > most {
			largest, most = server, count
		}
	}
	if largest == nil {
		return
	}
	limit := largest.Source.Client.ToolLimit
	if limit.Count == 0 || total <= limit.Count {
		return
	}
	fix := "Turn off the tools that you do not use."
	hiding := Choice{Mode: string(launch.ToolSearch)}
	if largest.Mode != api.ToolSearch && f.Decide(largest, hiding).Mode == hiding.Mode {
		fix += fmt.Sprintf(" Or %s hides them behind meta-tools, which one approval then covers.", f.migrateCommand(largest, hiding))
	}
	f.add(largest, client.Client, Finding{
		Rule: ruleDroppedTool, Severity: Warning, Fix: fix,
		Message: fmt.Sprintf("%s is offered %s, over its limit of %d: %s. %s has the most, %s.",
			client.Title, plain.Count(total, "tool"), limit.Count, limit.Effect, label(largest.Name), plain.Number(most)),
	})
}

func (f *finder) heavyToolFix(server *Server, tool Tool) string {
	switch {
	case tool.Pinned != "":
		return fmt.Sprintf("The proxy lists it whole (%s). Remove that pin if you can do without it.", plain.Line(tool.Pinned))
	case f.alone(server, Choice{}).Loaded < server.Loaded && tool.Lazy < tool.Loaded:
		return f.migrateCommand(server, Choice{}) + " shortens it until the model asks for the whole."
	case server.Source.Proxy != nil:
		return "If you do not use it, add --exclude with its name to the proxy's arguments."
	}
	return "If you do not use it, turn it off in the client or in the server's options."
}
