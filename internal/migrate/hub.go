package migrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// A hubRequest is what a migration asks of one map's hub.
type hubRequest struct {
	members []*entry
	// refresh takes in all that the lazy file holds now, as only --hub may: it stands for the user's review.
	refresh bool
}

func isHubName(name string) bool {
	return name == launch.Program || strings.HasPrefix(name, launch.Program+"-")
}

// chooseHubs sends to a hub each entry that can go, and takes out those that can no longer stay.
func (m *migration) chooseHubs() {
	for _, e := range m.entries {
		inHub, asked := e.now == launch.Hub, m.options.Hub && isWrapped(e.goal)
		if m.options.Hub && e.addedAgain() {
			servers := m.mapOf(e.lead.Source)
			servers.hub = cmp.Or(servers.hub, &hubRequest{refresh: true})
		}
		if !inHub && !asked {
			continue
		}
		source := e.lead.Source
		if inHub && !inOwnHub(source) {
			e.goal, e.holders, e.reason = "", nil, "served by a hub that migrate did not write"
			continue
		}
		if inHub && source.Via.Stale && !m.options.Hub {
			e.goal, e.holders, e.reason = "", nil, "its hub refuses the edited lazy file: review the edit, then run `mcpbudget migrate --hub --apply`"
			continue
		}
		switch obstacle := cmp.Or(m.obstacleToMoving(e), m.obstacleToHub(e)); {
		case e.goal == launch.Direct || e.goal == launch.Isolated || e.goal == "":
		case obstacle != "" && inHub:
			e.reason = "leaves the hub: " + obstacle
		case obstacle != "":
			e.reason += "; not in the hub: " + obstacle
		case inHub:
			e.goal, e.reason = "", "already in the hub"
		default:
			e.goal = launch.Hub
		}
		if inHub || e.goal == launch.Hub {
			servers := m.mapOf(source)
			servers.hub = cmp.Or(servers.hub, &hubRequest{refresh: m.options.Hub})
			servers.hub.members = append(servers.hub.members, e)
		}
	}
}

// obstacleToMoving says why an entry must stay in its config, whether for a hub or for agents.
func (m *migration) obstacleToMoving(e *entry) string {
	if held, ok := m.holds[e.id]; ok {
		return held.reason
	}
	if isLazy(e.now) {
		return ""
	}
	for _, reader := range e.readers {
		if reader.Immovable != "" {
			return reader.Immovable
		}
	}
	source := e.lead.Source
	// An ignore list or a rule against reading may name the config, and would not name the lazy file.
	if place := e.lead.CredentialPlace(); place != "" && (source.Scope == workspace.Project || source.File.Shared) {
		return "it has a credential written out in " + place + ", which must not go to another file"
	}
	if source.StartupTimeout > m.report.Settings.StartupTimeout {
		return "it is allowed longer to start than the others"
	}
	if proxy := source.Proxy; proxy != nil {
		ownFilter := source.Include == nil && proxy.Include != nil || source.Exclude == nil && proxy.Exclude != nil
		if ownFilter || proxy.IdleTimeout != 0 || proxy.StartupTimeout != 0 {
			return "its proxy has options of its own"
		}
	}
	return ""
}

// obstacleToHub says what depends on the name under which the client knows the server.
func (m *migration) obstacleToHub(e *entry) string {
	for _, row := range e.audited {
		for _, use := range m.report.Uses(row) {
			if document := use.Document; document.Kind != workspace.Guide || len(use.Tools) > 0 {
				return fmt.Sprintf("the %s %s names it", document.Kind, document.Name)
			}
		}
		for _, rule := range m.workspace.RulesFor(row.Source) {
			// The entry's own filter moves with it.
			if ownFilter := rule.Effect == workspace.Toggle && rule.Text == row.Source.Format.IncludeKey; !ownFilter && !rule.InPlaceOnly && concerns(rule, row) {
				return describeRule(rule)
			}
		}
	}
	for _, reader := range e.readers {
		if reader.Unhideable != "" {
			return reader.Unhideable
		}
	}
	if len(e.pins) > 0 {
		return "it has pinned tools"
	}
	if m.report.Settings.Servers[e.id.name].Mode.KeepsNames() {
		return "the settings give it a mode of its own"
	}
	return ""
}

func describeRule(rule workspace.Rule) string {
	place := "the client's command line"
	if rule.File != "" {
		place = rule.ShortFile
	}
	return fmt.Sprintf("the %s in %s covers it", rule.Effect, place)
}

func concerns(rule workspace.Rule, row *audit.Server) bool {
	return rule.Whole || rule.Exact != "" || row.Catalog != nil && slices.ContainsFunc(row.Catalog.Tools, func(tool catalog.Tool) bool {
		return rule.Matches != nil && rule.Matches(tool.Name)
	})
}

// writeHubs brings each hub's entry in line with its lazy file. Personal hubs choose their names first.
func (m *migration) writeHubs() {
	var names []string
	for _, scope := range []workspace.Scope{workspace.User, workspace.Local, workspace.Project} {
		for _, servers := range m.maps {
			if servers.hub == nil || servers.scope != scope {
				continue
			}
			if err := m.writeHub(servers, &names); err != nil {
				for _, e := range servers.hub.members {
					if e.goal != "" {
						m.holdBack(e, err.Error())
					}
				}
			}
		}
	}
}

func (m *migration) writeHub(servers *serverMap, taken *[]string) error {
	if err := servers.open(); err != nil {
		return err
	}
	if _, err := servers.lazyRoot(); err != nil {
		return err
	}
	name, proxy := servers.findHub()
	members, unserved := servers.hubMembers(name, proxy)
	if servers.hub.refresh {
		servers.markLeftovers(unserved)
	}
	if name == "" {
		name = m.nameHub(servers, *taken)
		if servers.scope == workspace.Project && slices.ContainsFunc(servers.clients, func(c *workspace.Client) bool { return c.ID == workspace.ClaudeCodeID }) {
			servers.config.next = append(servers.config.next, fmt.Sprintf("Approve the project's new server %q when Claude Code asks.", name))
		}
	}
	for _, client := range servers.clients {
		*taken = append(*taken, client.ID+" "+name)
	}
	if m.options.Hub && m.options.Mode != "" {
		proxy.Mode = launch.Mode(m.options.Mode)
	}
	command := m.commandFor(servers.config, servers.servers.Get(name, "command").Text())
	err := servers.setHub(name, command, proxy, members, len(unserved) > 0)
	if slices.ContainsFunc(servers.hub.members, func(e *entry) bool { return e.goal == launch.Hub }) {
		m.noteCommand(servers.config, command)
	}
	return err
}

// nameHub returns our own name unless an entry that a client sees beside this hub has it.
func (m *migration) nameHub(servers *serverMap, taken []string) string {
	free := func(name string) bool {
		return servers.servers.Get(name) == nil && !slices.ContainsFunc(m.workspace.Servers, func(other *workspace.Server) bool {
			return slices.Contains(servers.clients, other.Client) && (other.Name == name || other.Via != nil && other.Via.Name == name)
		}) && !slices.ContainsFunc(servers.clients, func(client *workspace.Client) bool { return slices.Contains(taken, client.ID+" "+name) })
	}
	if servers.scope != workspace.Local && free(launch.Program) {
		return launch.Program
	}
	name := launch.Program + "-" + string(servers.scope)
	for number := 2; !free(name); number++ {
		name = fmt.Sprintf("%s-%s-%d", launch.Program, servers.scope, number)
	}
	return name
}

// findHub returns the entry that serves the map's lazy file, or "".
func (m *serverMap) findHub() (string, launch.Proxy) {
	lazyName := filepath.Base(workspace.LazyPath(m.config.path))
	for at, name := range m.servers.Keys() {
		proxy, _ := proxyIn(m.servers.At(at))
		if proxy != nil && proxy.IsHub() && proxy.Config[strings.LastIndexAny(proxy.Config, `/\`)+1:] == lazyName {
			return name, *proxy
		}
	}
	return "", launch.Proxy{}
}

// setHub writes a hub's entry, keeping the options of proxy that were added by hand, or removes one without members.
//
// A project's hub names its servers. Its digest then holds while the lazy file gains or loses others,
// so that the two files need not change at the same moment. A partial hub, which leaves some out, names them too.
func (m *serverMap) setHub(name, command string, proxy launch.Proxy, members []string, partial bool) error {
	refresh := m.hub != nil && m.hub.refresh
	if len(members) == 0 {
		m.edit(name)
		m.servers.Delete(name)
		return nil
	}
	var listed []string
	if m.scope == workspace.Project || partial || len(proxy.Servers) > 0 {
		listed = members
	}
	found, err := m.lazyProxy(name, listed)
	if err != nil {
		return err
	}
	if refresh || !slices.Equal(proxy.Servers, listed) {
		proxy.Name, proxy.Config, proxy.Client, proxy.Servers, proxy.Digest = name, found.Config, found.Client, listed, found.Digest
	}
	if m.servers.Get(name) == nil {
		m.servers.Add(m.servers.Len(), name, m.newHub(command, proxy.Args(command), members))
	}
	hub := m.edit(name)
	setList(hub.Node, "args", proxy.Args(command))
	if hub.Get("command").Text() != command {
		hub.Replace("command", hub.String(command))
	}
	if refresh {
		hub.passVariables(members)
	}
	return nil
}

// newHub has a type where the servers that it replaces had one.
func (m *serverMap) newHub(command string, args, members []string) string {
	hub := "{}"
	if slices.ContainsFunc(members, func(name string) bool { return m.moved().Get(name, m.format.TypeKey) != nil }) {
		hub = jsonObject(m.format.TypeKey, "stdio")
	}
	// The keys are ours, and the values are JSON.
	hub, _ = sjson.SetRaw(hub, "command", jsondoc.String(command))
	hub, _ = sjson.SetRaw(hub, "args", jsonList(args))
	return hub
}
