package migrate

import (
	"fmt"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/migrate/gitignore"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/workspace"
	"mcpbudget/rewrite/plans"
)

// viewFor returns the report that a migration starts from. What goes into a project's files must not depend on overrides.
func viewFor(report *audit.Report, options plans.Options) (*audit.Report, error) {
	switch {
	case options.Local:
		return report.As(workspace.ForUser)
	case len(report.Workspace.Overrides) > 0:
		return report.As(workspace.ForTeam)
	}
	return report, nil
}

// placeOverride brings a project's server to its goal by way of the user's override.
func (a *attempt) placeOverride(c *candidate) error {
	source := c.lead.Source
	switch c.goal {
	case launch.Direct:
		return c.in.Remove(c.id.Name)
	case "":
		return nil
	}
	running, current := "", &launch.Proxy{FromProject: true}
	if override := source.Override; override != nil {
		running, current = override.Entry.Command, override.Proxy
	}
	proxy := a.proxyFor(c, current)
	// The proxy takes the entry's own timeout from the entry, and so follows an edit of it.
	proxy.Client, proxy.StartupTimeout = source.Client.ID, current.StartupTimeout
	return c.in.PutOverride(a.commandFor(c.in.Config, running), proxy, source.RepeatedKeys())
}

// tidyOverrides removes each override whose server this plan puts behind the proxy for everyone,
// and points the others at this binary.
func (a *attempt) tidyOverrides() error {
	for _, override := range a.workspace.Overrides {
		own := a.byID[servermap.IDOf(override)]
		if (own != nil && own.goal != "") || !a.report.Options().Selects(override) {
			continue
		}
		superseded := slices.ContainsFunc(a.candidates, func(c *candidate) bool {
			source := c.lead.Source
			wrapped := c.goal != "" && c.goal != launch.Direct
			return wrapped && !a.options.Local && c.id.Name == override.Name && source.Scope == clients.Project && source.Client == override.Client
		})
		in := a.maps.Of(override)
		edited, err := in.Edit(override.Name)
		switch {
		case err != nil:
		case superseded:
			err = in.Remove(override.Name)
		default:
			edited.SetCommand(a.commandFor(in.Config, override.Entry.Command), *override.Proxy)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", override.File.Path, err)
		}
	}
	return nil
}

// warnOfTeammates heads a finished plan that makes a committed file run the proxy.
func (p *Plan) warnOfTeammates(ws *workspace.Workspace) {
	ignored := gitignore.Cache{}
	committed := func(change *edit.Change) bool {
		return change.Shared && slices.Contains(p.gainProxy, change.File) && !ignored.Ignores(change.Path)
	}
	if at := slices.IndexFunc(p.Changes, committed); at >= 0 {
		p.warning = "This plan changes " + ws.ShortPath(p.Changes[at].Path) + ", which your teammates get too. " +
			"They will need mcpbudget installed, or the migrated servers will not start. " +
			"`mcpbudget migrate --local` makes them lazy for you alone in " + clients.WithOverrides().Title + ", and leaves git clean."
	}
}
