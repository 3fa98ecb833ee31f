package agents

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/policy"
)

// ObstacleInClients says why an entry cannot be isolated for the clients that were audited and those that read it, or is "".
func ObstacleInClients(audited, readers []*clients.Server) string {
	if !slices.ContainsFunc(audited, func(server *clients.Server) bool { return server.Client.Agents != nil }) {
		return "only " + clients.WithAgents().Title + " can load a server for one agent"
	}
	for _, reader := range readers {
		if reader.Client.Agents == nil && reader.State != clients.Off {
			return reader.Client.Title + " reads this entry too"
		}
	}
	return ""
}

// Owners returns the documents that would have a server to themselves if it were isolated: agents, and the forking
// skills that need an agent made for them. Otherwise it says why the server cannot be isolated.
func (e *Editor) Owners(source *clients.Server, uses []documents.Use) (owners []*documents.Document, obstacle string) {
	reachable := false
	if slices.ContainsFunc(e.workspace.RulesFor(source), func(rule policy.Rule) bool { return rule.Effect == policy.Call }) {
		return nil, "a hook calls one of its tools"
	}
	for _, use := range uses {
		document := use.Document
		if !use.Needed() || document.Generated() {
			continue
		}
		owner, obstacle := e.ownerFor(document)
		if obstacle == "" && !e.isStuckWith(owner, source) {
			document, obstacle = owner, e.obstacleToOwning(owner, source)
		}
		if obstacle != "" {
			return nil, plain.Line(document.Title()) + " uses it, and " + obstacle
		}
		owners = lists.AppendNew(owners, owner)
		reachable = reachable || !owner.AccessTo(source).None()
	}
	switch {
	case len(owners) == 0:
		return nil, "no agent declares it"
	case !reachable:
		return nil, "tools: gives none of its tools to " + Titles(owners)
	}
	return owners, ""
}

// ownerFor returns the agent in which a document runs, or the document itself if it needs one to be generated.
func (e *Editor) ownerFor(document *documents.Document) (owner *documents.Document, obstacle string) {
	runner, named := e.workspace.Runner(document), document.Front.Get(agentKey)
	switch {
	case !document.ReadByAgentClient():
		return nil, "is for another client"
	case document.Kind == clients.Agent:
		return document, ""
	case document.Kind == clients.Guide:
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

// isStuckWith reports whether an owner has an isolated server already and cannot be edited now.
// Its item goes on working, so the server need not move back.
func (e *Editor) isStuckWith(owner *documents.Document, server *clients.Server) bool {
	return server.Isolated() && owner.Runs(server.Name) && !e.canEdit(owner)
}

func (e *Editor) canEdit(document *documents.Document) bool {
	return !document.Foreign && e.covers(document) && obstacleToEditing(document) == ""
}

// obstacleToOwning says why an agent cannot be given an item for server, or a skill a generated agent.
func (e *Editor) obstacleToOwning(owner *documents.Document, server *clients.Server) string {
	switch {
	case owner.Foreign:
		return "belongs to a plugin or to another folder"
	case !e.isDefinedWherever(server, owner) && owner.Scope == clients.User:
		return "serves other projects too, which do not have this server"
	case !e.isDefinedWherever(server, owner):
		return "is shared with teammates, who do not have this entry"
	case !e.covers(owner):
		return "is outside --scope"
	}
	if obstacle := obstacleToEditing(owner); obstacle != "" {
		return "cannot be edited: " + obstacle
	}
	if field, rejected := owner.Front.Rejected(); rejected {
		return fmt.Sprintf("%s cannot read its %s: (line %d)", clients.WithAgents().Title, field.Key, field.Line)
	}
	if owner.Kind != clients.Agent {
		return ""
	}
	items := owner.Front.Get(documents.ItemsKey)
	switch {
	case len(owner.Front.Get("name").Strings()) == 0 || len(owner.Front.Get("description").Strings()) == 0:
		return clients.WithAgents().Title + " does not load an agent without a name and a description"
	case owner.Defines(server.Name):
		return "has an inline server of that name"
	case items.Kind != frontmatter.Absent && items.Kind != frontmatter.Empty && items.Kind != frontmatter.List:
		return "its mcpServers: is not a list"
	case items.Flow && !owner.Front.Strict():
		return clients.WithAgents().Title + " ignores an mcpServers: in brackets when the frontmatter is not strict YAML"
	case slices.ContainsFunc(launch.MetaTools(), func(tool string) bool { return slices.Contains(owner.AccessTo(server).Tools, tool) }):
		return "its tools: names the proxy's own tools"
	}
	return ""
}

// Titles names a few documents, and counts the rest.
func Titles(documents []*documents.Document) string {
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
