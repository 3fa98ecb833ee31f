package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// chooseIsolated gives to its agents each heavy server that only they need, and brings back each isolated server
// that something else needs now, or that nothing does.
func (m *migration) chooseIsolated() {
	for _, e := range m.entries {
		isolated := e.now == launch.Isolated
		if m.holds[e.id].total || e.goal == launch.Direct {
			continue
		}
		if wanted := m.options.Isolate && isWrapped(e.goal) && m.report.Heavy(e.lead, m.options.Choice); !isolated && !wanted {
			continue
		}
		holders, obstacle := m.holdersOf(e)
		switch {
		case isolated && obstacle == "":
			e.goal, e.reason, e.holders = "", "already isolated", holders
		case isolated:
			// A server that could not be measured has no known tools to pin.
			e.goal, e.reason = cmp.Or(e.goal, launch.Passthrough), "no longer isolated: "+obstacle
		case obstacle != "":
			e.reason += "; not isolated: " + obstacle
		default:
			e.goal, e.reason, e.holders = launch.Isolated, "loaded only for "+titles(holders), holders
		}
	}
}

// holdersOf returns the agents that are to have a server to themselves, and the forking skills that need an agent
// made for them; or else why the server cannot be isolated.
func (m *migration) holdersOf(e *entry) (holders []*workspace.Document, obstacle string) {
	if !slices.ContainsFunc(e.audited, func(row *audit.Server) bool { return row.Source.Client.ID == workspace.ClaudeCodeID }) {
		return nil, "only Claude Code can load a server for one agent"
	}
	source, reachable := e.lead.Source, false
	for _, reader := range e.readers {
		if reader.Client.ID != workspace.ClaudeCodeID && reader.State != workspace.Off {
			return nil, reader.Client.Title + " reads this entry too"
		}
	}
	if slices.ContainsFunc(m.workspace.RulesFor(source), func(rule workspace.Rule) bool { return rule.Effect == workspace.Call }) {
		return nil, "a hook calls one of its tools"
	}
	for _, use := range m.report.Uses(e.lead) {
		document := use.Document
		if !use.Needed() || document.Generated() {
			continue
		}
		holder, obstacle := m.holderFor(document)
		if obstacle == "" && !m.settled(holder, source) {
			document, obstacle = holder, m.obstacleToHolding(holder, source)
		}
		if obstacle != "" {
			return nil, plain.Line(document.Title()) + " uses it, and " + obstacle
		}
		holders, reachable = appendNew(holders, holder), reachable || !holder.AccessTo(source).None()
	}
	switch {
	case len(holders) == 0:
		return nil, "no agent declares it"
	case !reachable:
		return nil, "tools: gives none of its tools to " + titles(holders)
	}
	return holders, m.obstacleToMoving(e)
}

// holderFor returns the agent in which a document runs, or the document itself if it needs one to be generated.
func (m *migration) holderFor(document *workspace.Document) (holder *workspace.Document, obstacle string) {
	runner, named := m.workspace.Runner(document), document.Front.Get(agentKey)
	switch {
	case !document.ReadBy(workspace.ClaudeCodeID):
		return nil, "is for another client"
	case document.Kind == workspace.Agent:
		return document, ""
	case document.Kind == workspace.Guide:
		return nil, "is read by the main conversation"
	case !document.Forks():
		return nil, "runs in the main conversation (it has no context: fork)"
	case runner != nil && !runner.Generated():
		return runner, ""
	case runner != nil, named.Kind == frontmatter.Absent, strings.HasPrefix(named.Text, generatedPrefix):
		return document, ""
	case named.Text == "general-purpose" && strings.Count(document.Front.Text(agentKey), "\n") == 1:
		return document, ""
	}
	return nil, fmt.Sprintf("runs in the agent %q, which has no file here to put it in", plain.Shorten(named.Text, 80))
}

// settled reports whether a holder has an isolated server already and cannot be edited now.
// Its item goes on working, so the server need not move back.
func (m *migration) settled(holder *workspace.Document, server *workspace.Server) bool {
	return server.Isolated() && holder.Runs(server.Name) && !m.canCompile(holder)
}

func (m *migration) canCompile(document *workspace.Document) bool {
	return !document.Foreign && m.covers(m.report.Options(), document) && obstacleToEditing(document) == ""
}

// obstacleToHolding says why an agent cannot be given an item for server, or a skill a generated agent.
func (m *migration) obstacleToHolding(holder *workspace.Document, server *workspace.Server) string {
	switch {
	case holder.Foreign:
		return "belongs to a plugin or to another folder"
	case !m.accompanies(server, holder) && holder.Scope == workspace.User:
		return "serves other projects too, which do not have this server"
	case !m.accompanies(server, holder):
		return "is shared with teammates, who do not have this entry"
	case !m.covers(m.report.Options(), holder):
		return "is outside --scope"
	}
	if obstacle := obstacleToEditing(holder); obstacle != "" {
		return "cannot be edited: " + obstacle
	}
	if field, rejected := holder.Front.Rejected(); rejected {
		return fmt.Sprintf("Claude Code cannot read its %s: (line %d)", field.Key, field.Line)
	}
	if holder.Kind != workspace.Agent {
		return ""
	}
	items := holder.Front.Get(workspace.ItemsKey)
	switch {
	case len(holder.Front.Get("name").Strings()) == 0 || len(holder.Front.Get("description").Strings()) == 0:
		return "Claude Code does not load an agent without a name and a description"
	case holder.Defines(server.Name):
		return "has an inline server of that name"
	case items.Kind != frontmatter.Absent && items.Kind != frontmatter.Empty && items.Kind != frontmatter.List:
		return "its mcpServers: is not a list"
	case items.Flow && !holder.Front.Strict():
		return "Claude Code ignores an mcpServers: in brackets when the frontmatter is not strict YAML"
	case slices.ContainsFunc(launch.MetaTools(), func(tool string) bool { return slices.Contains(holder.AccessTo(server).Tools, tool) }):
		return "its tools: names the proxy's own tools"
	}
	return ""
}

// titles names a few documents, and counts the rest.
func titles(documents []*workspace.Document) string {
	const shown = 4
	var names []string
	for _, document := range documents[:min(len(documents), shown)] {
		names = append(names, plain.Line(document.Title()))
	}
	if more := len(documents) - shown; more > 0 {
		names = append(names, plain.Number(more)+" more")
	}
	return strings.Join(names, ", ")
}

// compileIsolated brings the agents' items in line with where the servers now stand.
func (m *migration) compileIsolated() error {
	changes := itemChanges{}
	entries := map[entryID]*entry{}
	for _, e := range m.entries {
		entries[e.id] = e
		if err := m.giveItems(changes, e); err != nil {
			m.holdBack(e, err.Error())
		}
	}
	for _, agent := range m.workspace.Agents {
		if _, _, compiled := agent.Front.Comment(workspace.CompiledMark); !compiled && len(agent.Items) == 0 || !m.canCompile(agent) {
			continue
		}
		changes.of(agent)
		for _, item := range agent.Items {
			server := m.workspace.Behind(item)
			if server == nil && m.options.Isolate && m.dangles(agent, item, m.report.Options()) ||
				server != nil && entries[idOf(server)] != nil && !m.holds[idOf(server)].total {
				changes.drop(agent, item.Proxy.Name)
			}
		}
	}
	if m.again {
		return nil
	}
	return m.compile(changes)
}

// giveItems asks for an item in each holder of an entry.
func (m *migration) giveItems(changes itemChanges, e *entry) error {
	if len(e.holders) == 0 {
		return nil
	}
	source := e.lead.Source
	servers := m.mapOf(source)
	if _, err := servers.lazyRoot(); err != nil {
		return err
	}
	proxy, err := servers.lazyProxy(source.Name, []string{source.Name})
	if err != nil {
		return err
	}
	// The agent lists the server's own tools, so that it has just what it had and every rule meets its name.
	proxy.Mode = launch.Passthrough
	var tools []string
	for _, tool := range e.lead.Tools {
		tools = append(tools, tool.Name)
	}
	for _, holder := range e.holders {
		if m.canCompile(holder) {
			changes.give(holder, compiledItem{
				proxy:  limited(proxy, holder.AccessTo(source), tools),
				config: servers.config, measured: e.lead.Catalog != nil, reviewed: m.options.Isolate,
			})
		}
	}
	if e.goal == launch.Isolated {
		m.noteIsolation(e, servers)
	}
	return nil
}

// limited narrows a proxy to an agent's tools, since Claude Code grants all that an inline server lists.
func limited(proxy launch.Proxy, access workspace.Access, tools []string) launch.Proxy {
	if access.None() {
		proxy.Exclude = []string{"*"}
	}
	for _, spelled := range access.Tools {
		// A name that the server does not offer now is kept, as the agent would have the tool if it came back.
		own := spelled
		if at := slices.IndexFunc(tools, func(tool string) bool { return workspace.ClaudeName(tool) == spelled }); at >= 0 && !slices.Contains(tools, own) {
			own = tools[at]
		}
		proxy.Include = append(proxy.Include, launch.Literal(own))
	}
	return proxy
}

func (m *migration) noteIsolation(e *entry, servers *serverMap) {
	source := e.lead.Source
	loss := fmt.Sprintf("The main conversation loses %s and its %s, as does every agent that does not declare it",
		plain.Line(source.Name), plain.Count(len(e.lead.Tools), "tool"))
	if source.Scope == workspace.User {
		loss += ", in every project"
	}
	m.plan.note(loss + ". It is kept for " + titles(e.holders) + ".")
	for _, holder := range e.holders {
		if holder.AccessTo(source).None() {
			m.plan.note(fmt.Sprintf("%s had no tool of %s and gains none; add mcp__%s to its tools: if it should.",
				m.shortPath(holder.File.Path), plain.Line(source.Name), workspace.ClaudeName(source.Name)))
		}
	}
	if source.Scope == workspace.Project {
		m.noteCommand(servers.config, m.commandFor(servers.config, ""))
		if !m.workspace.Trusted() {
			servers.config.next = appendNew(servers.config.next,
				"Open this folder in Claude Code and accept its trust dialog: until then it skips the servers of the project's agents.")
		}
	}
}
