package proxy

import (
	"slices"

	"mcpbudget/internal/catalog"
)

// lateTools is the state of waiting for a server that registers some tools a moment after it has started.
type lateTools struct {
	// missing holds the names of the catalog's tools that the run has not listed yet.
	missing map[string]bool
}

// expectLateTools gives a server time to add the tools that its first listing lacks.
func (p *proxy) expectLateTools(r *run, first *catalog.Catalog) {
	if !first.MayAddTools() {
		return
	}
	r.missing = map[string]bool{}
	for _, tool := range r.server.catalog.Tools {
		r.missing[tool.Name] = true
	}
	p.after(catalog.LateToolsTimeout, func() {
		if len(r.missing) > 0 && !r.over() {
			p.giveUpLateTools(r)
		}
	})
}

// giveUpLateTools takes the missing tools for gone. A call that waited for one gets the answer of the server itself.
func (p *proxy) giveUpLateTools(r *run) {
	r.missing = nil
	p.listAgain(r)
	p.resume()
}

// withLateTools notes the tools that have come, and returns the listing with the missing ones in their old places.
func (r *run) withLateTools(listed *catalog.Catalog) *catalog.Catalog {
	for _, tool := range listed.Tools {
		delete(r.missing, tool.Name)
	}
	if len(r.missing) == 0 {
		return listed
	}
	whole := *listed
	whole.Tools = slices.Clone(listed.Tools)
	for at, tool := range r.server.catalog.Tools {
		if r.missing[tool.Name] {
			whole.Tools = slices.Insert(whole.Tools, min(at, len(whole.Tools)), tool)
		}
	}
	return &whole
}

// awaitsTool reports whether the params of a call name a tool that has yet to come.
func (r *run) awaitsTool(c *call, params string) bool {
	return len(r.missing) > 0 && c.method == "tools/call" && r.missing[readToolCall(params).name]
}
