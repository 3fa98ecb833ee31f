package agents

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// ObstacleInClients says why an entry cannot be isolated for the clients that were audited and those that read it, or is "".
func ObstacleInClients(audited, readers []*workspace.Server) string {
	if !slices.ContainsFunc(audited, func(server *workspace.Server) bool { return server.Client.ID == workspace.ClaudeCodeID }) {
		return "only Claude Code can load a server for one agent"
	}
	for _, reader := range readers {
		if reader.Client.ID != workspace.ClaudeCodeID && reader.State != workspace.Off {
			return reader.Client.Title + " reads this entry too"
		}
	}
	return ""
}

// Owners returns the documents that would have a server to themselves if it were isolated: agents, and the forking
// skills that need an agent made for them. Otherwise it says why the server cannot be isolated.
func (e *Editor) Owners(source *workspace.Server, uses []workspace.Use) (owners []*workspace.Document, obstacle string) {
	reachable := false
	if slices.ContainsFunc(e.workspace.RulesFor(source), func(rule workspace.Rule) bool { return rule.Effect == workspace.Call }) {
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
func (e *Editor) ownerFor(document *workspace.Document) (owner *workspace.Document, obstacle string) {
	runner, named := e.workspace.Runner(document), document.Front.Get(agentKey)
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

// isStuckWith reports whether an owner has an isolated server already and cannot be edited now.
// Its item goes on working, so the server need not move back.
func (e *Editor) isStuckWith(owner *workspace.Document, server *workspace.Server) bool {
	return server.Isolated() && owner.Runs(server.Name) && !e.canEdit(owner)
}

func (e *Editor) canEdit(document *workspace.Document) bool {
	return !document.Foreign && e.covers(document) && obstacleToEditing(document) == ""
}

// obstacleToOwning says why an agent cannot be given an item for server, or a skill a generated agent.
func (e *Editor) obstacleToOwning(owner *workspace.Document, server *workspace.Server) string {
	switch {
	case owner.Foreign:
		return "belongs to a plugin or to another folder"
	case !e.isDefinedWherever(server, owner) && owner.Scope == workspace.User:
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
		return fmt.Sprintf("Claude Code cannot read its %s: (line %d)", field.Key, field.Line)
	}
	if owner.Kind != workspace.Agent {
		return ""
	}
	items := owner.Front.Get(workspace.ItemsKey)
	switch {
	case len(owner.Front.Get("name").Strings()) == 0 || len(owner.Front.Get("description").Strings()) == 0:
		return "Claude Code does not load an agent without a name and a description"
	case owner.Defines(server.Name):
		return "has an inline server of that name"
	case items.Kind != frontmatter.Absent && items.Kind != frontmatter.Empty && items.Kind != frontmatter.List:
		return "its mcpServers: is not a list"
	case items.Flow && !owner.Front.Strict():
		return "Claude Code ignores an mcpServers: in brackets when the frontmatter is not strict YAML"
	case slices.ContainsFunc(launch.MetaTools(), func(tool string) bool { return slices.Contains(owner.AccessTo(server).Tools, tool) }):
		return "its tools: names the proxy's own tools"
	}
	return ""
}

// Titles names a few documents, and counts the rest.
func Titles(documents []*workspace.Document) string {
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
