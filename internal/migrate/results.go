package migrate

import (
	"fmt"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/surface"
)

// noteAgentsWithoutReader warns of the agents that would get previews, and lack the tool that reads the rest.
func (a *attempt) noteAgentsWithoutReader(c *candidate) {
	if !c.limited || !c.goal.Wrapped() {
		return
	}
	source, reader := c.lead.Source, surface.ReaderName(c.lead.Catalog)
	for _, use := range c.lead.Uses {
		if access := use.Document.AccessTo(source); !access.None() && !access.Has(reader) {
			a.plan.Note(fmt.Sprintf("%s will see only the preview of a large result: add %s to its tools:.",
				a.workspace.ShortPath(use.Document.File.Path), clients.QualifiedPrefix(source.RuleName)+reader))
		}
	}
}
