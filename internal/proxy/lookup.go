package proxy

import (
	"strings"

	"mcpbudget/internal/outline"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// A definition identifies what the model has been shown of a tool, so that a changed tool counts as unseen.
type definition struct{ name, description, schema string }

func definitionOf(route surface.Route) definition {
	return definition{route.Name, route.Tool.Description, route.Tool.Schema}
}

// needsLookup reports whether a call of a tool that is listed without its parameters was written blind.
// A destructive tool never runs on a guess, however well the guess fits.
func (p *proxy) needsLookup(route surface.Route, input outline.Input, arguments string) bool {
	if p.lookedUp[definitionOf(route)] || !input.HasParameters() {
		return false
	}
	return route.Tool.Destructive || !input.Fits(arguments)
}

// answerWithDefinition answers a call, which is not sent, with what the model needs to make it again.
func (p *proxy) answerWithDefinition(c *call, route surface.Route) {
	p.lookedUp[definitionOf(route)] = true
	p.fail(c, "Nothing was run, because you had not seen this tool's definition. Read it, then call the tool again.\n"+route.FullDefinition())
}

// withTypedArguments returns the params of a call whose strings have become the types that the tool asks for.
func withTypedArguments(params, arguments string, input outline.Input) string {
	typed := input.Typed(arguments)
	if typed == arguments {
		return params
	}
	return wire.Edit(params, func(key string) bool { return strings.EqualFold(key, "arguments") }, "arguments", typed)
}
