package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
)

// An Item is the inline server through which an agent reaches an isolated server.
type Item struct {
	// Proxy serves the server from its lazy file.
	Proxy launch.Proxy
	// Command returns the mcpbudget to name in a file, given the one that the item names now, or "".
	Command func(f *edit.File, current string) string
	// Config is the file that the server leaves.
	Config *edit.File
	// Tools are the server's own names for its tools, which are known only if Measured is true.
	Tools    []string
	Measured bool
	// Reviewed is true when the user has asked for isolation, which accepts a changed definition.
	Reviewed bool
	// MaxResult is nil to keep the limit on results that the item has.
	MaxResult *int
}

// An itemChange is what one agent, or the generated agent of one skill, gains and loses.
// An item that is both given and dropped stays.
type itemChange struct {
	given   []Item
	dropped []string
}

func (e *Editor) changeOf(document *documents.Document) *itemChange {
	if e.changes[document] == nil {
		e.changes[document] = &itemChange{}
	}
	return e.changes[document]
}

// losses returns the servers whose items go.
func (c *itemChange) losses() []string {
	return slices.DeleteFunc(slices.Clone(c.dropped), func(name string) bool {
		return slices.ContainsFunc(c.given, func(item Item) bool { return item.Proxy.Name == name })
	})
}

// Give asks for an item for server in an owner that Owners returned. The item lists the server's own tools,
// so that every permission rule meets its name, and only those that the owner had.
func (e *Editor) Give(owner *documents.Document, server *clients.Server, item Item) {
	if !e.canEdit(owner) {
		return
	}
	item.Proxy.Mode = launch.Passthrough
	item.Proxy = limited(item.Proxy, owner.AccessTo(server), item.Tools)
	change := e.changeOf(owner)
	change.given = append(change.given, item)
}

// limited narrows a proxy to an agent's tools, since Claude Code grants all that an inline server lists.
func limited(proxy launch.Proxy, access documents.Access, tools []string) launch.Proxy {
	if access.None() {
		proxy.Exclude = []string{"*"}
	}
	for _, spelled := range access.Tools {
		// A name that the server does not offer now is kept, as the agent would have the tool if it came back.
		own := spelled
		if at := slices.IndexFunc(tools, func(tool string) bool { return clients.Spell(tool) == spelled }); at >= 0 && !slices.Contains(tools, own) {
			own = tools[at]
		}
		proxy.Include = append(proxy.Include, launch.Literal(own))
	}
	return proxy
}

// Drop asks for the removal of each item whose server is in the migration, unless Give asks for it too.
// With orphans, it also asks for the removal of the items whose server is gone.
func (e *Editor) Drop(inMigration func(*clients.Server) bool, orphans bool) {
	for _, agent := range e.workspace.Agents {
		_, _, marked := agent.Front.Comment(documents.CompiledMark)
		if (!marked && len(agent.Items) == 0) || !e.canEdit(agent) {
			continue
		}
		change := e.changeOf(agent)
		for _, item := range agent.Items {
			server := e.workspace.Behind(item)
			if (server != nil && inMigration(server)) || (server == nil && orphans && e.wouldHaveFound(agent, item)) {
				change.dropped = append(change.dropped, item.Proxy.Name)
			}
		}
	}
}

// wouldHaveFound reports whether the workspace would surely hold an item's server, if there were one.
func (e *Editor) wouldHaveFound(agent *documents.Document, item documents.Item) bool {
	return e.covers(agent) && len(e.options.Configs) == 0 && !e.workspace.Incomplete() &&
		(len(e.options.Clients) == 0 || slices.Contains(e.options.Clients, clients.WithAgents().ID)) && e.selects(item.Proxy.Name)
}

func (e *Editor) selects(name string) bool {
	return len(e.options.Servers) == 0 || slices.Contains(e.options.Servers, name)
}

// WriteItems makes the changes that Give and Drop asked for.
// An agent gains an item before its server leaves the config, and loses one after the server is back.
func (e *Editor) WriteItems() error {
	agents, skills := e.generateAgents()
	for _, agent := range agents {
		if change := e.changes[agent]; change != nil {
			if err := e.writeAgent(agent, change); err != nil {
				return fmt.Errorf("%s: nothing was written, because %w", agent.File.Path, err)
			}
		}
	}
	e.pointSkills(skills)
	return nil
}

func (e *Editor) writeAgent(agent *documents.Document, change *itemChange) error {
	earlier := e.currentFront(agent)
	front, f := earlier, e.draft.File(agent.File)
	var concerned []string
	for _, item := range change.given {
		if edited := e.putItem(front, f, item); edited.Source != front.Source {
			front, concerned = edited, append(concerned, item.Proxy.Name)
			f.DependsOn(item.Config)
		}
	}
	when, gained := edit.BeforeConfigs, front
	for _, name := range change.losses() {
		front, when = removeItem(front, name), edit.AfterConfigs
		concerned = append(concerned, name)
		for _, server := range e.workspace.Namesakes(name) {
			if server.Isolated() {
				f.DependsOn(e.draft.File(server.Via.Origin))
			}
		}
	}
	if when == edit.AfterConfigs && gained != earlier {
		f.Interim = []byte(gained.Source)
	}
	front = markItems(agent, front)
	if err := checkItems(front, change); err != nil || front.Source == earlier.Source {
		return err
	}
	e.setFront(agent, front, when, concerned...)
	f.AddNextStep(clients.WithAgents().AfterEdit(agent.Scope))
	if agent.Generated() && len(documents.Items(front)) == 0 {
		e.retire(agent, front)
	}
	return nil
}

// putItem adds an item, or brings the one that there is in line, keeping what was added to it by hand.
func (e *Editor) putItem(front *frontmatter.Doc, f *edit.File, item Item) *frontmatter.Doc {
	name, proxy, current := item.Proxy.Name, item.Proxy, ""
	old, exists := findItem(front, name)
	if exists {
		current = old.Command
		proxy.IdleTimeout, proxy.StartupTimeout, proxy.LogLevel = old.Proxy.IdleTimeout, old.Proxy.StartupTimeout, old.Proxy.LogLevel
		proxy.MaxResult = old.Proxy.MaxResult
		if !item.Reviewed && old.Proxy.Config == proxy.Config {
			proxy.Digest = old.Proxy.Digest
		}
		if !item.Measured && old.Access().Equal(documents.Item{Proxy: proxy}.Access()) {
			proxy.Include = old.Proxy.Include
		}
		if !slices.Contains(old.Proxy.Exclude, "*") {
			proxy.Exclude = lists.AppendNew(proxy.Exclude, old.Proxy.Exclude...)
		}
	}
	proxy.MaxResult.All = *cmp.Or(item.MaxResult, &proxy.MaxResult.All)
	command := item.Command(f, current)
	args := frontmatter.FlowList(proxy.Args(command), frontmatter.Quoted)
	if !exists {
		return appendItem(front, name, command, args)
	}
	if command == current && slices.Equal(proxy.Args(command), old.Proxy.Args(command)) {
		return front
	}
	entry := func() frontmatter.Value { return front.Get(documents.ItemsKey).Items[old.Index].Items[0] }
	if !entry().Get("args").Flow {
		return appendItem(removeItem(front, name), name, command, args)
	}
	front = front.Set(entry().Get("args"), args)
	return front.Set(entry().Get("command"), frontmatter.Quote(command))
}

func findItem(front *frontmatter.Doc, server string) (documents.Item, bool) {
	for _, item := range documents.Items(front) {
		if item.Proxy.Name == server {
			return item, true
		}
	}
	return documents.Item{}, false
}

func appendItem(front *frontmatter.Doc, name, command, args string) *frontmatter.Doc {
	key, members := frontmatter.Quote(name)+":", []string{"command: " + frontmatter.Quote(command), "args: " + args}
	item := frontmatter.Item{Flow: "{" + key + " {" + strings.Join(members, ", ") + "}}", Block: []string{key}}
	for _, member := range members {
		item.Block = append(item.Block, "  "+member)
	}
	if field, exists := front.Field(documents.ItemsKey); !exists {
		front = front.Insert(front.End, documents.ItemsKey+":")
	} else if front.Value(field).Kind == frontmatter.Empty && strings.Count(front.Text(field.Key), "\n") == 1 {
		front = supersede(front, field, documents.ItemsKey+":")
	}
	return front.Append(front.Get(documents.ItemsKey), item)
}

func removeItem(front *frontmatter.Doc, server string) *frontmatter.Doc {
	for range documents.Items(front) {
		if item, found := findItem(front, server); found {
			front = front.Remove(front.Get(documents.ItemsKey), item.Index)
		}
	}
	if strings.TrimSpace(front.Text(documents.ItemsKey)) == documents.ItemsKey+":" {
		return withdraw(front, documents.ItemsKey)
	}
	return front
}

// markItems keeps the comment that says which mcp: the items were compiled for. A generated agent's mcp: follows its items.
func markItems(agent *documents.Document, front *frontmatter.Doc) *frontmatter.Doc {
	items := documents.Items(front)
	if field, exists := front.Field(documents.DeclarationKey); agent.Generated() {
		var declared []documents.Declaration
		for _, item := range items {
			declared = append(declared, documents.Declaration{Name: item.Proxy.Name})
		}
		if exists {
			front = front.Replace(field, "")
		}
		front, _ = declare(front, declared)
	}
	declared, _ := documents.Declarations(front)
	line := documents.CompiledMark + documents.CompiledFor(declared)
	mark, _, marked := front.Comment(documents.CompiledMark)
	switch field, _ := front.Field(documents.ItemsKey); {
	case len(items) > 0 && marked:
		return front.Replace(mark, line+"\n")
	case len(items) > 0:
		return front.Insert(field.Start, line)
	case marked:
		return front.Replace(mark, "")
	}
	return front
}

// checkItems reads the edited frontmatter back.
func checkItems(front *frontmatter.Doc, change *itemChange) error {
	sound := front.Flaw == nil && front.Get(documents.ItemsKey).Kind != frontmatter.Raw
	for _, item := range change.given {
		written, found := findItem(front, item.Proxy.Name)
		sound = sound && found && written.Access().Equal(documents.Item{Proxy: item.Proxy}.Access())
	}
	if !sound {
		return errors.New("its mcpServers: would not read back as planned; write it as a list with one dash to a line")
	}
	return nil
}
