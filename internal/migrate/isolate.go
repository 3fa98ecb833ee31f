package migrate

import (
	"cmp"
	"fmt"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/migrate/agents"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/plain"
)

// considerIsolation gives a heavy server to its agents if only they need it.
// It brings an isolated server back if something else needs it now, or if nothing does.
func (a *attempt) considerIsolation(c *candidate) {
	isolated := c.now == launch.Isolated
	if a.isFrozen(c) || c.goal == launch.Direct {
		return
	}
	if wanted := a.options.Isolate && c.goal.Wrapped() && a.report.Heavy(c.lead, a.choice()); !isolated && !wanted {
		return
	}
	owners, obstacle := a.ownersOf(c)
	switch {
	case isolated && obstacle == "":
		c.goal, c.reason, c.owners = "", "already isolated", owners
	case isolated:
		// A server that could not be measured has no goal, and no known tools to pin.
		c.goal, c.reason = cmp.Or(c.goal, launch.Passthrough), "no longer isolated: "+obstacle
	case obstacle != "":
		c.reason += "; not isolated: " + obstacle
	default:
		c.goal, c.reason, c.owners = launch.Isolated, "loaded only for "+agents.Titles(owners), owners
	}
}

func (a *attempt) ownersOf(c *candidate) (owners []*documents.Document, obstacle string) {
	var audited []*clients.Server
	for _, row := range c.audited {
		audited = append(audited, row.Source)
	}
	if obstacle := agents.ObstacleInClients(audited, c.readers); obstacle != "" {
		return nil, obstacle
	}
	owners, obstacle = a.agents.Owners(c.lead.Source, c.lead.Uses)
	return owners, cmp.Or(obstacle, a.obstacleToMoving(c))
}

// writeAgents brings the mcp: fields and the inline servers of agents and skills in line with where the servers now stand.
func (a *attempt) writeAgents() error {
	if a.options.Local {
		return nil
	}
	var needs []agents.Need
	for _, c := range a.candidates {
		needs = append(needs, a.needsOf(c)...)
	}
	a.agents.Declare(needs)
	for _, c := range a.candidates {
		if err := a.giveItems(c); err != nil {
			a.restrict(c, err.Error())
		}
	}
	if a.retry {
		return nil
	}
	a.agents.Drop(func(server *clients.Server) bool {
		c := a.byID[servermap.IDOf(server)]
		return c != nil && !a.isFrozen(c)
	}, a.options.Isolate)
	return a.agents.WriteItems()
}

// needsOf lists the agents, and with Options.Skills the skills, that use an entry which ends up behind the proxy.
func (a *attempt) needsOf(c *candidate) []agents.Need {
	var needs []agents.Need
	for _, row := range c.audited {
		if cmp.Or(c.goal, c.now) == launch.Direct || row.Source.State == clients.Off || row.Source.State == clients.Shadowed {
			continue
		}
		for _, use := range row.Uses {
			if kind := use.Document.Kind; use.Named && (kind == clients.Agent || (kind == clients.Skill && a.options.Skills)) {
				needs = append(needs, agents.Need{Document: use.Document, Server: row.Source})
			}
		}
	}
	for _, owner := range c.owners {
		if owner.Kind == clients.Agent {
			needs = append(needs, agents.Need{Document: owner, Server: c.lead.Source})
		}
	}
	return needs
}

// giveItems asks for an inline server in each owner of an entry.
func (a *attempt) giveItems(c *candidate) error {
	if len(c.owners) == 0 {
		return nil
	}
	proxy, err := c.in.LazyProxy(c.id.Name, []string{c.id.Name})
	if err != nil {
		return err
	}
	item := agents.Item{Proxy: proxy, Command: a.commandFor, Config: c.in.Config, Measured: c.lead.Catalog != nil, Reviewed: a.options.Isolate}
	item.MaxResult = a.options.MaxResult
	for _, tool := range c.lead.Tools {
		item.Tools = append(item.Tools, tool.Name)
	}
	for _, owner := range c.owners {
		a.agents.Give(owner, c.lead.Source, item)
	}
	if c.goal == launch.Isolated {
		a.noteIsolation(c)
	}
	return nil
}

func (a *attempt) noteIsolation(c *candidate) {
	source := c.lead.Source
	loss := fmt.Sprintf("The main conversation loses %s and its %s, as does every agent that does not declare it",
		plain.Line(source.Name), plain.Count(len(c.lead.Tools), "tool"))
	if source.Scope == clients.User {
		loss += ", in every project"
	}
	a.plan.Note(loss + ". It is kept for " + agents.Titles(c.owners) + ".")
	for _, owner := range c.owners {
		if owner.AccessTo(source).None() {
			a.plan.Note(fmt.Sprintf("%s had no tool of %s and gains none; add "+clients.QualifiedStart+"%s to its tools: if it should.",
				a.workspace.ShortPath(owner.File.Path), plain.Line(source.Name), clients.Spell(source.Name)))
		}
	}
	if source.Scope == clients.Project {
		a.noteCommand(c.in.Config, a.commandFor(c.in.Config, ""))
		if !a.workspace.TrustsAgents() {
			c.in.Config.AddNextStep(clients.WithAgents().Agents.HowToTrust)
		}
	}
}
