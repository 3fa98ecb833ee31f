package surface

import (
	"strconv"

	"github.com/tidwall/pretty"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/outline"
	"mcpbudget/internal/wire"
)

// A Form is how much of a listed tool's definition the client is shown.
type Form uint8

// The forms. Only the description and the input schema ever differ between them.
const (
	Whole Form = iota
	// Outlined has the description's first sentence and the top-level parameters.
	Outlined
	// NameOnly has no parameters, so the model has to look the tool up.
	NameOnly
)

// The descriptions of search_tools where every tool is listed. Each is paid for once for each server, in every request.
const (
	outlineLookup = "Get the full definitions of these tools, by keywords or select:a,b"
	namesLookup   = "Get these tools' parameters before calling them, by keywords or select:a,b"
	// noDescription stands in for one, because some clients and APIs refuse a tool that has none.
	noDescription = "…"
)

// shorten gives a route a shorter form, unless its schema cannot be outlined or the form would be no lighter.
func (r *Route) shorten(form Form) {
	if form == Whole {
		return
	}
	input, ok := outline.Read(r.Tool.Schema)
	if !ok {
		return
	}
	description, schema := noDescription, outline.NoParameters
	// No lookup comes before a call without parameters, so a destructive tool has to say up front what it does.
	if form == Outlined || (r.Tool.Destructive && !input.HasParameters()) {
		form, description, schema = Outlined, r.Tool.Description, input.Schema()
		if !r.Tool.Destructive {
			description = outline.FirstSentence(description)
		}
	}
	if len(description)+len(schema) < len(r.Tool.Description)+len(pretty.Ugly([]byte(r.Tool.Schema))) {
		r.Form, r.description, r.schema = form, description, schema
	}
}

// LookupName returns the name of our search_tools beside the listed tools of these catalogs, which may be nil.
// Where a server has a tool of that name, the server's keeps it.
func LookupName(catalogs ...*catalog.Catalog) string {
	name := launch.SearchTools
	for n := 2; offers(catalogs, name); n++ {
		name = launch.SearchTools + "_" + strconv.Itoa(n)
	}
	return name
}

// lookupTool returns the search_tools that gives the full definitions of listed tools.
func lookupTool(mode launch.Mode, servers []Server) catalog.Tool {
	tool := catalog.Tool{Name: LookupName(catalogsOf(servers)...), Description: namesLookup, Schema: lookupSchema, ReadOnly: true}
	if mode == launch.Outline {
		tool.Description = outlineLookup
	}
	return define(tool)
}

// Described returns the tool as the client is shown it, without Raw, which takes far longer to write than the other fields.
func (r Route) Described() catalog.Tool {
	tool := *r.Tool
	tool.Raw, tool.Name = "", r.Name
	if r.Form != Whole {
		tool.Description, tool.Schema = r.description, r.schema
	}
	return tool
}

// Definition returns the tool as the client is shown it.
func (r Route) Definition() catalog.Tool {
	tool := r.Described()
	tool.Raw = r.Tool.Raw
	var changes []string
	if tool.Name != r.Tool.Name {
		changes = append(changes, "name", wire.Quote(tool.Name))
	}
	if tool.Description != r.Tool.Description {
		changes = append(changes, "description", wire.Quote(tool.Description))
	}
	if r.Form != Whole {
		changes = append(changes, "inputSchema", tool.Schema)
	}
	if r.MaxResult > 0 && wire.Get(tool.Raw, "outputSchema") != "" {
		changes = append(changes, "outputSchema", "")
	}
	if changes != nil {
		tool.Raw = wire.Replace(tool.Raw, changes...)
	}
	return tool
}
