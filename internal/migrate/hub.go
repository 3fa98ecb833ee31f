package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/price"
)

// considerHub sends an entry to its map's hub if it can go, and takes it out if it can no longer stay.
func (a *attempt) considerHub(c *candidate) {
	// The user has added a server to the config again that is also in the hub.
	if a.options.Hub && !inLazyFile(c.now) && slices.ContainsFunc(c.audited, inOwnHub) {
		a.updateHub(c.in)
	}
	inHub, asked := c.now == launch.Hub, a.options.Hub && c.goal.Wrapped()
	switch {
	case !inHub && !asked:
		return
	case inHub && !inOwnHub(c.lead):
		c.goal, c.owners, c.reason = "", nil, "served by a hub that migrate did not write"
		return
	case inHub && c.lead.Source.Via.Stale && !a.options.Hub:
		c.goal, c.owners, c.reason = "", nil, "its hub refuses the edited lazy file: review the edit, then run `mcpbudget migrate --hub --apply`"
		return
	}
	switch obstacle := cmp.Or(a.obstacleToMoving(c), a.obstacleToHub(c)); {
	case c.goal == launch.Direct || c.goal == launch.Isolated || c.goal == "":
	case obstacle != "" && inHub:
		c.reason = "leaves the hub: " + obstacle
	case obstacle != "":
		c.reason += "; not in the hub: " + obstacle
	case inHub:
		c.goal, c.reason = "", "already in the hub"
	default:
		c.goal = launch.Hub
	}
	if inHub || c.goal == launch.Hub {
		a.updateHub(c.in, c)
	}
}

// updateHub has writeHubs update the hub of a map, for these candidates among others.
func (a *attempt) updateHub(in *servermap.Map, concerned ...*candidate) {
	a.hubs[in] = append(a.hubs[in], concerned...)
}

// inOwnHub reports whether a server is served by a hub that migrate wrote, from the lazy file of that hub's config.
func inOwnHub(row *price.Server) bool {
	server, via := row.Source, row.Source.Via
	return via != nil && via.Mode == launch.Hub && server.Uneditable == "" &&
		server.File.RealPath == paths.Real(lazyfile.Path(via.Origin.Path))
}

// obstacleToMoving says why an entry must stay in its config, whether for a hub or for agents.
func (a *attempt) obstacleToMoving(c *candidate) string {
	if restricted, ok := a.restrictions[c.id]; ok {
		return restricted.reason
	}
	if inLazyFile(c.now) {
		return ""
	}
	for _, reader := range c.readers {
		if reader.Immovable != "" {
			return reader.Immovable
		}
	}
	source := c.lead.Source
	// An ignore list or a rule against reading may name the config, and would not name the lazy file.
	if place := lint.CredentialPlace(source); place != "" && (source.Scope == clients.Project || source.File.Shared) {
		return "it has a credential written out in " + place + ", which must not go to another file"
	}
	if source.StartupTimeout > a.report.Settings.StartupTimeout {
		return "it is allowed longer to start than the others"
	}
	if proxy := source.Proxy; proxy != nil {
		ownFilter := (source.Include == nil && proxy.Include != nil) || (source.Exclude == nil && proxy.Exclude != nil)
		ownLimit := proxy.MaxResult.All != 0 && a.options.MaxResult == nil
		if ownFilter || ownLimit || proxy.IdleTimeout != 0 || proxy.StartupTimeout != 0 {
			return "its proxy has options of its own"
		}
	}
	return ""
}

// obstacleToHub says what depends on the name under which the client knows the server.
func (a *attempt) obstacleToHub(c *candidate) string {
	for _, row := range c.audited {
		for _, use := range row.Uses {
			if document := use.Document; document.Kind != clients.Guide || len(use.Tools) > 0 {
				return fmt.Sprintf("the %s %s names it", document.Kind, document.Name)
			}
		}
		for _, rule := range a.workspace.RulesFor(row.Source) {
			// The entry's own filter moves with it.
			if ownFilter := rule.Effect == policy.Toggle && rule.Text == row.Source.Format.IncludeKey; !ownFilter && !rule.InPlaceOnly && concerns(rule, row) {
				return describeRule(rule)
			}
		}
	}
	for _, reader := range c.readers {
		if reader.Unhideable != "" {
			return reader.Unhideable
		}
	}
	if len(c.pins) > 0 {
		return "it has pinned tools"
	}
	if a.report.Settings.Servers[c.id.Name].Mode.KeepsNames() {
		return "the settings give it a mode of its own"
	}
	return ""
}

func describeRule(rule policy.Rule) string {
	place := "the client's command line"
	if rule.File != "" {
		place = rule.ShortFile
	}
	return fmt.Sprintf("the %s in %s covers it", rule.Effect, place)
}

func concerns(rule policy.Rule, row *price.Server) bool {
	if rule.Whole || rule.Exact != "" {
		return true
	}
	return row.Catalog != nil && slices.ContainsFunc(row.Catalog.Tools, func(tool catalog.Tool) bool {
		return rule.Matches != nil && rule.Matches(tool.Name)
	})
}

// A hubName is the name of a hub in one client.
type hubName struct {
	client *clients.Client
	name   string
}

// writeHubs brings each hub's entry in line with its lazy file. Personal hubs choose their names first.
func (a *attempt) writeHubs() {
	taken := map[hubName]bool{}
	for _, scope := range []clients.Scope{clients.User, clients.Local, clients.Project} {
		for _, in := range a.maps.All {
			concerned, asked := a.hubs[in]
			if !asked || in.Scope != scope {
				continue
			}
			err := a.writeHub(in, taken)
			for _, c := range concerned {
				if err != nil && c.goal != "" {
					a.restrict(c, err.Error())
				}
			}
		}
	}
}

func (a *attempt) writeHub(in *servermap.Map, taken map[hubName]bool) error {
	hub, err := in.Hub()
	if err != nil {
		return err
	}
	update := servermap.HubUpdate{Name: hub.Name, Command: a.commandFor(in.Config, hub.Command), Reviewed: a.options.Hub, MaxResult: a.options.MaxResult}
	if a.options.Hub {
		update.Mode = launch.Mode(a.options.Mode)
	}
	if hub.Name == "" {
		update.Name = a.nameHub(in, taken)
	}
	for _, client := range in.Clients {
		taken[hubName{client, update.Name}] = true
		if hub.Name == "" && in.Scope == clients.Project && client.Approves != nil {
			in.Config.AddNextStep(fmt.Sprintf("Approve the project's new server %q when %s asks.", update.Name, client.Title))
		}
	}
	for _, c := range a.hubs[in] {
		if c.goal == launch.Hub {
			update.Joining = append(update.Joining, c.id.Name)
		}
	}
	err = in.UpdateHub(hub, update)
	if len(update.Joining) > 0 {
		a.noteCommand(in.Config, update.Command)
	}
	return err
}

// nameHub returns our own name, unless a client of the map sees another entry of that name.
func (a *attempt) nameHub(in *servermap.Map, taken map[hubName]bool) string {
	free := func(name string) bool {
		clashes := func(other *clients.Server) bool {
			return slices.Contains(in.Clients, other.Client) && (other.Name == name || (other.Via != nil && other.Via.Name == name))
		}
		return !in.Has(name) && !slices.ContainsFunc(a.workspace.Servers, clashes) &&
			!slices.ContainsFunc(in.Clients, func(client *clients.Client) bool { return taken[hubName{client, name}] })
	}
	if in.Scope != clients.Local && free(launch.Program) {
		return launch.Program
	}
	name := launch.Program + "-" + string(in.Scope)
	for number := 2; !free(name); number++ {
		name = fmt.Sprintf("%s-%s-%d", launch.Program, in.Scope, number)
	}
	return name
}
