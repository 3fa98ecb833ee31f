package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/surface"
)

// place makes the edits that bring an entry to its goal.
func (a *attempt) place(c *candidate) error {
	source, name := c.lead.Source, c.id.Name
	if source.EditedAt != nil {
		return a.placeOverride(c)
	}
	// Without a goal, a wrapped entry may still need another command.
	mayUpdate := c.now.Wrapped() && source.Uneditable == "" && !a.isFrozen(c)
	switch {
	case c.goal == "" && !mayUpdate, inLazyFile(c.goal) && c.goal == c.now:
		return nil
	case inLazyFile(c.now) && inLazyFile(c.goal):
		return c.in.SetIsolated(name, c.goal == launch.Isolated)
	case inLazyFile(c.now):
		if err := c.in.MoveBack(name); err != nil {
			return err
		}
	}
	edited, err := c.in.Edit(name)
	if err != nil {
		return err
	}
	current, err := entry.ProxyIn(edited.Node)
	switch {
	case err != nil:
		return err
	case c.goal.Wrapped():
		command := a.commandForEntry(c, edited, current)
		if current == nil && isLostThroughCwd(command, edited) {
			return fmt.Errorf(`only some of the clients that read this file honour its "cwd", so no relative path to %s works in all`, launch.Program)
		}
		err := edited.Wrap(command, a.proxyFor(c, current), source.Launch.Transport)
		edited.Admit(append(metaToolsFor(c), readerFor(c)...))
		return err
	case c.goal == "":
		if current != nil {
			edited.SetCommand(a.commandForEntry(c, edited, current), *current)
		}
		return nil
	}
	if err := edited.Unwrap(); err != nil || c.goal == launch.Direct {
		return err
	}
	return c.in.MoveOut(name, c.goal == launch.Isolated)
}

// dropCopy removes the copy that a killed run may have left in the lazy file, for an entry that stays in its config.
func (a *attempt) dropCopy(c *candidate) {
	if inLazyFile(c.now) || inLazyFile(c.goal) || c.lead.Source.Uneditable != "" {
		return
	}
	hubAffected := c.in.DropCopy(c.id.Name)
	if hubAffected {
		a.updateHub(c.in)
	}
}

// proxyFor returns the options for a wrapped entry. It keeps those of current, which may have been added by hand.
func (a *attempt) proxyFor(c *candidate, current *launch.Proxy) launch.Proxy {
	source, proxy := c.lead.Source, launch.Proxy{}
	if current != nil {
		proxy = *current
	}
	proxy.Name, proxy.Pin = source.Name, lists.AppendNew(slices.Clone(proxy.Pin), c.pins...)
	proxy.MaxResult.All = *cmp.Or(a.options.MaxResult, &proxy.MaxResult.All)
	// An outline that nobody asked for gets no flag, so that a later migration may make it lighter.
	if proxy.Mode != "" || a.options.Mode != "" || c.goal != launch.Outline {
		proxy.Mode = c.goal
	}
	// With --client, a proxy knows that a config runs it, and hides nothing unless it finds that config.
	proxy.Client = ""
	if c.goal == launch.ToolSearch && a.workspace.MustBeFound(source) {
		proxy.Client = source.Format.Client
	}
	takeFilters(&proxy, source, c.goal)
	// Behind the proxy the server starts later, and the proxy has to allow as much time as the client does.
	if source.StartupTimeout > a.report.Settings.Complete(proxy, source.Name).StartupTimeout {
		proxy.StartupTimeout = source.StartupTimeout
	}
	return proxy
}

// takeFilters decides which of the client's own tool filters go on the proxy's command line.
// Where tools keep their names the client applies its filters itself, and a copy would only go out of date.
func takeFilters(proxy *launch.Proxy, source *clients.Server, mode launch.Mode) {
	if source.Include != nil {
		proxy.Include = nil
	}
	// The client's list may name search_tools for the server's own tool or for ours. Only --include tells the two apart.
	if source.Include != nil && (mode == launch.ToolSearch || slices.ContainsFunc(source.Include, launch.MayBeOurs)) {
		proxy.Include = source.Include
	}
	if mode.KeepsNames() {
		proxy.Exclude = lists.Without(proxy.Exclude, source.Exclude...)
	} else {
		// An exclusion that the client's list lacks may have been added by hand, and so is never dropped.
		proxy.Exclude = lists.AppendNew(slices.Clone(proxy.Exclude), source.Exclude...)
	}
}

// metaToolsFor returns the names that the client's include filter has to admit for an entry's goal.
func metaToolsFor(c *candidate) []string {
	switch lookup := surface.LookupName(c.lead.Catalog); {
	case c.goal == launch.ToolSearch:
		return launch.MetaTools()
	case c.goal.Shortens() && launch.MayBeOurs(lookup):
		return []string{lookup}
	}
	return nil
}

// readerFor returns the name of the tool that reads results, if the entry is to have a limit.
func readerFor(c *candidate) []string {
	if !c.limited {
		return nil
	}
	return []string{surface.ReaderName(c.lead.Catalog)}
}

// noteLostSwitches warns when the plan hides tools from a client whose switches for single tools we cannot honour.
func (a *attempt) noteLostSwitches(c *candidate) {
	if inLazyFile(c.goal) && !inLazyFile(c.now) {
		a.noteOtherReaders(c)
	}
	if c.goal == c.now || (c.goal != launch.ToolSearch && c.goal != launch.Hub) {
		return
	}
	for _, reader := range c.readers {
		// A client that reads another client's file is shown outlines, which hide no tool.
		if client := reader.Client; client.HasToolSwitches && reader.Format == client.Format {
			a.plan.Note(fmt.Sprintf("%s's switches and approvals for single tools will stop applying to the tools that tool search or a hub hides. "+
				"They keep working under --mode outline or names, without --hub.", client.Title))
		}
	}
}

// noteOtherReaders warns the user whose own client reads an entry that is about to leave a shared file.
func (a *attempt) noteOtherReaders(c *candidate) {
	for _, server := range a.workspace.Servers {
		if server.HasNoSay() && servermap.IDOf(server) == c.id {
			a.plan.Note(fmt.Sprintf("You also have %[1]s, which reads %[2]s. There the servers that move out of that file lose their names, "+
				"and your rules for them stop applying. With --client %[3]s among the clients, they stay in it.",
				server.Client.Title, a.workspace.ShortPath(c.in.Config.Path), server.Client.ID))
		}
	}
}
