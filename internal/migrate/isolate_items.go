package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// A compiledItem is the inline server that an agent is to have.
type compiledItem struct {
	proxy launch.Proxy
	// config is the file that the server leaves.
	config *file
	// measured is true when the proxy's filters hold the server's own names for its tools.
	measured bool
	// reviewed is true when a changed definition is accepted, as only --isolate may: it stands for the user's review.
	reviewed bool
}

// An itemChange is what one agent, or the generated agent of one skill, gains and loses. Giving outweighs dropping.
type itemChange struct {
	given   []compiledItem
	dropped []string
}

// itemChanges are the changes to all documents.
type itemChanges map[*workspace.Document]*itemChange

func (c itemChanges) of(document *workspace.Document) *itemChange {
	if c[document] == nil {
		c[document] = &itemChange{}
	}
	return c[document]
}

func (c itemChanges) give(document *workspace.Document, item compiledItem) {
	change := c.of(document)
	change.given = append(change.given, item)
}

func (c itemChanges) drop(agent *workspace.Document, server string) {
	change := c.of(agent)
	change.dropped = append(change.dropped, server)
}

// losses returns the servers whose items go.
func (c *itemChange) losses() []string {
	return slices.DeleteFunc(slices.Clone(c.dropped), func(name string) bool {
		return slices.ContainsFunc(c.given, func(item compiledItem) bool { return item.proxy.Name == name })
	})
}

// dangles reports whether an item for which there is no isolated server is within the options, and surely has none.
func (d *draft) dangles(agent *workspace.Document, item workspace.Item, options audit.Options) bool {
	return d.covers(options, agent) && len(options.Configs) == 0 &&
		(len(options.Clients) == 0 || slices.Contains(options.Clients, workspace.ClaudeCodeID)) &&
		(len(options.Servers) == 0 || slices.Contains(options.Servers, item.Proxy.Name)) &&
		!d.workspace.Incomplete()
}

// compile makes the changes. An agent gains an item before its server leaves the config, and loses one after it is back.
func (d *draft) compile(changes itemChanges) error {
	agents, pointers := d.generateAgents(changes)
	for _, agent := range agents {
		if change := changes[agent]; change != nil {
			if err := d.compileAgent(agent, change); err != nil {
				return fmt.Errorf("%s: nothing was written, because %w", agent.File.Path, err)
			}
		}
	}
	d.pointSkills(pointers)
	return nil
}

func (d *draft) compileAgent(agent *workspace.Document, change *itemChange) error {
	staged := d.stagedFront(agent)
	front, f := staged, d.file(agent.File)
	var concerned []string
	for _, item := range change.given {
		if edited := d.putItem(front, f, item); edited.Source != front.Source {
			front, concerned = edited, append(concerned, item.proxy.Name)
			f.dependsOn(item.config)
		}
	}
	when, gained := beforeConfigs, front
	for _, name := range change.losses() {
		front, concerned, when = removeItem(front, name), append(concerned, name), afterConfigs
		for _, server := range d.workspace.Namesakes(name) {
			if server.Isolated() {
				f.dependsOn(d.configFile(server.Via.Origin))
			}
		}
	}
	if when == afterConfigs && gained != staged {
		f.interim = []byte(gained.Source)
	}
	front = markItems(agent, front)
	if err := checkItems(front, change); err != nil || front.Source == staged.Source {
		return err
	}
	d.stageFront(agent, front, when, concerned...)
	f.next = appendNew(f.next, "Start a new Claude Code session.")
	if agent.Generated() && len(workspace.Items(front)) == 0 {
		d.retire(agent, front)
	}
	return nil
}

// putItem adds an item, or brings the one that there is in line, keeping what was added to it by hand.
func (d *draft) putItem(front *frontmatter.Doc, f *file, item compiledItem) *frontmatter.Doc {
	name, proxy, current := item.proxy.Name, item.proxy, ""
	old, exists := findItem(front, name)
	if exists {
		current = old.Command
		proxy.IdleTimeout, proxy.StartupTimeout, proxy.LogLevel = old.Proxy.IdleTimeout, old.Proxy.StartupTimeout, old.Proxy.LogLevel
		if !item.reviewed && old.Proxy.Config == proxy.Config {
			proxy.Digest = old.Proxy.Digest
		}
		if !item.measured && old.Access().Equal(workspace.Item{Proxy: proxy}.Access()) {
			proxy.Include = old.Proxy.Include
		}
		if !slices.Contains(old.Proxy.Exclude, "*") {
			proxy.Exclude = appendNew(proxy.Exclude, old.Proxy.Exclude...)
		}
	}
	command := d.commandFor(f, current)
	args := frontmatter.FlowList(proxy.Args(command), frontmatter.Quoted)
	if !exists {
		return appendItem(front, name, command, args)
	}
	if command == current && slices.Equal(proxy.Args(command), old.Proxy.Args(command)) {
		return front
	}
	entry := func() frontmatter.Value { return front.Get(workspace.ItemsKey).Items[old.Index].Items[0] }
	if !entry().Get("args").Flow {
		return appendItem(removeItem(front, name), name, command, args)
	}
	front = front.Set(entry().Get("args"), args)
	return front.Set(entry().Get("command"), frontmatter.Quote(command))
}

func findItem(front *frontmatter.Doc, server string) (workspace.Item, bool) {
	for _, item := range workspace.Items(front) {
		if item.Proxy.Name == server {
			return item, true
		}
	}
	return workspace.Item{}, false
}

func appendItem(front *frontmatter.Doc, name, command, args string) *frontmatter.Doc {
	key, members := frontmatter.Quote(name)+":", []string{"command: " + frontmatter.Quote(command), "args: " + args}
	item := frontmatter.Item{Flow: "{" + key + " {" + strings.Join(members, ", ") + "}}", Block: []string{key}}
	for _, member := range members {
		item.Block = append(item.Block, "  "+member)
	}
	if field, exists := front.Field(workspace.ItemsKey); !exists {
		front = front.Insert(front.End, workspace.ItemsKey+":")
	} else if front.Value(field).Kind == frontmatter.Empty && strings.Count(front.Text(field.Key), "\n") == 1 {
		front = supersede(front, field, workspace.ItemsKey+":")
	}
	return front.Append(front.Get(workspace.ItemsKey), item)
}

func removeItem(front *frontmatter.Doc, server string) *frontmatter.Doc {
	for range workspace.Items(front) {
		if item, found := findItem(front, server); found {
			front = front.Remove(front.Get(workspace.ItemsKey), item.Index)
		}
	}
	if strings.TrimSpace(front.Text(workspace.ItemsKey)) == workspace.ItemsKey+":" {
		return withdraw(front, workspace.ItemsKey)
	}
	return front
}

// markItems keeps the comment that says which mcp: the items were compiled for. A generated agent's mcp: follows its items.
func markItems(agent *workspace.Document, front *frontmatter.Doc) *frontmatter.Doc {
	items := workspace.Items(front)
	if field, exists := front.Field(workspace.DeclarationKey); agent.Generated() {
		var declared []workspace.Declaration
		for _, item := range items {
			declared = append(declared, workspace.Declaration{Name: item.Proxy.Name})
		}
		if exists {
			front = front.Replace(field, "")
		}
		front, _ = declare(front, declared)
	}
	declared, _ := workspace.Declarations(front)
	line := workspace.CompiledMark + workspace.CompiledFor(declared)
	mark, _, marked := front.Comment(workspace.CompiledMark)
	switch field, _ := front.Field(workspace.ItemsKey); {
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
	sound := front.Flaw == nil && front.Get(workspace.ItemsKey).Kind != frontmatter.Raw
	for _, item := range change.given {
		written, found := findItem(front, item.proxy.Name)
		sound = sound && found && written.Access().Equal(workspace.Item{Proxy: item.proxy}.Access())
	}
	if !sound {
		return errors.New("its mcpServers: would not read back as planned; write it as a list with one dash to a line")
	}
	return nil
}
