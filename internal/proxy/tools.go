package proxy

import (
	"errors"
	"fmt"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/outline"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

func (p *proxy) listTools(c *call) {
	p.refresh()
	// A hub that hides its tools can name its servers before it knows them.
	if !p.current(c) || (!p.shown().Hides() && !p.learned(c)) {
		return
	}
	v := p.shown()
	tools := v.Tools()
	items := make([]string, len(tools))
	for at, tool := range tools {
		items[at] = tool.Raw
	}
	for at, route := range v.Listed {
		if item := &items[len(v.Meta)+at]; !c.modern && v.catalogs[route.Server].Era == catalog.Modern {
			*item = withLegacyOutput(*item)
		}
	}
	p.page(c, "tools", items)
}

// withLegacyOutput drops an output schema that the legacy era does not allow.
func withLegacyOutput(tool string) string {
	if schema := wire.Get(tool, "outputSchema"); schema != "" && wire.Get(schema, "type") != `"object"` {
		return wire.Set(tool, "outputSchema", "")
	}
	return tool
}

// page answers with a whole list.
func (p *proxy) page(c *call, key string, items []string) {
	if wire.Unquote(wire.Get(c.params, "cursor")) != "" {
		p.refuse(c, wire.CodeInvalidParams, "Invalid cursor: the list has one page")
		return
	}
	p.succeed(c, wire.Object(key, wire.Array(items)))
}

// A toolCall holds the params of tools/call.
type toolCall struct {
	name, arguments string
	// plain is true when the name is written once and without escapes, so that no parser can read another.
	plain bool
}

// readToolCall reads params as JSON.parse does. Other parsers take the first of two keys, or ignore their case.
func readToolCall(params string) toolCall {
	var request toolCall
	names := 0
	for key, value := range wire.Members(params) {
		switch key {
		case "name":
			request.name, request.plain = wire.Unquote(value), !strings.Contains(value, `\`)
		case "arguments":
			request.arguments = value
		}
		if isNameKey(key) {
			names++
		}
	}
	request.plain = request.plain && names == 1
	return request
}

// isNameKey reports whether some parser would take key for "name". Those in C end a key at NUL.
func isNameKey(key string) bool {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.EqualFold(key, "name")
}

// renamed returns params that name one tool or prompt and nothing else.
func renamed(params, name string) string {
	return wire.Edit(params, isNameKey, "name", wire.Quote(name))
}

func (p *proxy) callTool(c *call) {
	p.refresh()
	request, v := readToolCall(c.params), p.shown()
	_, own := v.Direct(request.name)
	// The client's list may be from before a rule ended tool search. With nothing hidden, use_tool can only say so.
	outdated := !own && p.command.Mode == launch.ToolSearch && launch.IsMetaTool(request.name)
	switch meta := v.IsMeta(request.name) || outdated; {
	case meta && (request.name == launch.UseTool || request.name == launch.ReadTool):
		p.useTool(c, request)
	case meta:
		p.searchTools(c, request.arguments)
	default:
		p.callDirect(c, request)
	}
}

func (p *proxy) callDirect(c *call, request toolCall) {
	v := p.shown()
	route, ok := v.Direct(request.name)
	var err error
	if !ok {
		// The client's list may be from before a rule was lifted. Outside a hub, a tool's own name meets every rule.
		route, err = v.Through(request.name, false)
		ok = err == nil && !p.hub
	}
	if !ok {
		text := "Unknown tool: " + plain.Shorten(request.name, 200)
		if err != nil && !errors.Is(err, surface.ErrUnknown) {
			text = err.Error()
		}
		// The name of a meta-tool comes from an earlier mode, and the server will not have it.
		mayBeNew := errors.Is(err, surface.ErrUnknown) && !launch.IsMetaTool(request.name)
		prefix, _, _ := strings.Cut(request.name, "__")
		if p.current(c) && p.learnedAll(c) && (!mayBeNew || p.listedFor(c, p.serverNamed(prefix))) {
			p.refuse(c, wire.CodeInvalidParams, text)
		}
		return
	}
	params := c.params
	if !request.plain || route.Tool.Name != request.name {
		params = renamed(params, route.Tool.Name)
	}
	if route.Form == surface.NameOnly {
		input, _ := outline.Read(route.Tool.Schema) // A tool whose schema cannot be read is listed whole.
		if p.needsLookup(route, input, request.arguments) {
			p.answerWithDefinition(c, route)
			return
		}
		params = withTypedArguments(params, request.arguments, input)
	}
	if route.Form != surface.Whole {
		c.abridged, c.arguments = &route, request.arguments
	}
	p.send(c, v.servers[route.Server], params)
}

// useTool serves use_tool and read_tool.
func (p *proxy) useTool(c *call, request toolCall) {
	use, err := readUse(request)
	if err != nil {
		p.fail(c, err.Error())
		return
	}
	prefix, _, qualified := strings.Cut(use.name, "/")
	if s := p.serverNamed(prefix); qualified && s != nil {
		if !p.known(c, s) {
			return
		}
	} else if !p.learned(c) {
		return
	}
	v := p.shown()
	route, err := v.Through(use.name, request.name == launch.ReadTool)
	if err != nil {
		if p.current(c) && (!errors.Is(err, surface.ErrUnknown) || (p.learnedAll(c) && p.listedFor(c, p.serverNamed(prefix)))) {
			p.explainName(c, use.name, err)
		}
		return
	}
	s := v.servers[route.Server]
	arguments, err := use.argumentsFor(route.Tool)
	if err != nil {
		p.fail(c, err.Error()+"\n"+route.Signature())
		return
	}
	c.abridged, c.arguments = &route, arguments
	replaced := func(key string) bool { return isNameKey(key) || strings.EqualFold(key, "arguments") }
	p.send(c, s, wire.Edit(c.params, replaced, "name", wire.Quote(route.Tool.Name), "arguments", arguments))
}

func (p *proxy) explainName(c *call, name string, err error) {
	if !errors.Is(err, surface.ErrUnknown) {
		p.fail(c, err.Error())
		return
	}
	index := p.shown().index
	go func() {
		text := fmt.Sprintf("There is no tool named %q.", plain.Shorten(name, 200))
		if nearest := index().Nearest(name, 5); len(nearest) > 0 {
			text += " Nearest: " + strings.Join(nearest, ", ") + "."
		}
		p.locked(func() { p.fail(c, text+" Find tools with "+launch.SearchTools+"."+p.absentees()) })
	}()
}
