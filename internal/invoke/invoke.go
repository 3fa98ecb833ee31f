// Package invoke resolves the name in a tools/call, checks the call against the surface, and shapes its result.
// It knows neither the client's connection nor the servers' processes.
package invoke

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/outline"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/search"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// A Toolset is a surface that can be called and searched. It is never changed, and may be used concurrently.
type Toolset struct {
	*surface.Surface
	options surface.Options
	// index is built by the first search, which takes a while.
	index func() *search.Index
}

// NewToolset builds the surface of some servers.
func NewToolset(servers []surface.Server, options surface.Options) *Toolset {
	t := &Toolset{Surface: surface.Build(servers, options), options: options}
	t.index = sync.OnceValue(func() *search.Index { return t.Index(servers) })
	return t
}

// A Call is a request that may be sent to the server of its route.
type Call struct {
	surface.Route
	// Params name the tool as its server does, in a way that no parser can read otherwise.
	Params string

	arguments string
	// abridged is true if the client's list does not have the tool whole.
	abridged bool
}

// A NameError says why a request's name leads to no tool that it may call.
type NameError struct {
	Reason string
	// Unknown is true if no tool has the name, so that a server may have added it since it was listed.
	Unknown bool
}

func (e *NameError) Error() string { return e.Reason }

// Read reads the params of tools/call. The error tells the model how to mend them.
func (t *Toolset) Read(params string) (r Request, err error) {
	r = readParams(params)
	_, listed := t.Direct(r.Name)
	// The client's list may be from before a rule ended tool search. With nothing hidden, use_tool can only say so.
	outdated := !listed && t.options.Mode == launch.ToolSearch && launch.IsMetaTool(r.Name)
	switch {
	case !t.IsMeta(r.Name) && !outdated:
	case r.Name == t.Reader:
		r.Kind = ReadResult
		r.Reading, _ = asObject(r.arguments) // Any other value lacks the id, and is told so.
	case r.Name == launch.UseTool || r.Name == launch.ReadTool:
		err = r.readThrough()
	default:
		err = r.readQuery()
	}
	return r, err
}

// Resolve checks a request that is not a search. Any error but a *NameError is the text of a failed result.
// If that text is the tool's definition, it is added to seen.
func (t *Toolset) Resolve(r *Request, seen Seen) (*Call, error) {
	if r.Kind == Through {
		return t.resolveThrough(r)
	}
	route, err := t.routeByOwnName(r.Name)
	if err != nil {
		return nil, err
	}
	call := &Call{Route: route, Params: r.params, arguments: r.arguments, abridged: route.Form != surface.Whole}
	if !r.unambiguous || route.Tool.Name != r.Name {
		call.Params = Renamed(call.Params, route.Tool.Name)
	}
	if route.Form != surface.NameOnly {
		return call, nil
	}
	input, _ := outline.Read(route.Tool.Schema) // A tool whose schema cannot be read is listed whole.
	// A destructive tool never runs on a guess, however well the guess fits.
	key := definition{route.Name, route.Tool.Description, route.Tool.Schema}
	if !seen[key] && input.HasParameters() && (route.Tool.Destructive || !input.Fits(r.arguments)) {
		seen[key] = true
		return nil, errors.New(wire.NotRun + "you had not seen this tool's definition. Read it, then call the tool again.\n" + route.FullDefinition())
	}
	if typed := input.Typed(r.arguments); typed != r.arguments {
		call.Params = wire.Edit(call.Params, isArgumentsKey, "arguments", typed)
	}
	return call, nil
}

func isArgumentsKey(key string) bool { return strings.EqualFold(key, "arguments") }

func (t *Toolset) routeByOwnName(name string) (surface.Route, error) {
	if route, listed := t.Direct(name); listed {
		return route, nil
	}
	// The client's list may be from before a rule was lifted. Outside a hub, a tool's own name meets every rule.
	route, err := t.Through(name, false)
	switch unknown := errors.Is(err, surface.ErrUnknown); {
	case err == nil && !t.options.Hub:
		return route, nil
	case err == nil || unknown:
		// The name of a meta-tool comes from an earlier mode, and no server will have it.
		return route, &NameError{Reason: "Unknown tool: " + plain.Shorten(name, 200), Unknown: unknown && !launch.IsMetaTool(name)}
	}
	return route, &NameError{Reason: err.Error()}
}

func (t *Toolset) resolveThrough(r *Request) (*Call, error) {
	route, err := t.Through(r.Name, r.metaTool == launch.ReadTool)
	if err != nil {
		return nil, &NameError{Reason: err.Error(), Unknown: errors.Is(err, surface.ErrUnknown)}
	}
	arguments, err := r.argumentsFor(route.Tool)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, route.Signature())
	}
	replaced := func(key string) bool { return isNameKey(key) || isArgumentsKey(key) }
	params := wire.Edit(r.params, replaced, "name", wire.Quote(route.Tool.Name), "arguments", arguments)
	return &Call{Route: route, Params: params, arguments: arguments, abridged: true}, nil
}

// Search answers a query.
func (t *Toolset) Search(query search.Query) search.Answer { return t.index().Search(query) }

// Suggest tells the model that no tool has a name, and which are nearest.
func (t *Toolset) Suggest(name string) string {
	text := fmt.Sprintf("There is no tool named %q.", plain.Shorten(name, 200))
	if nearest := t.index().Nearest(name, 5); len(nearest) > 0 {
		text += " Nearest: " + strings.Join(nearest, ", ") + "."
	}
	return text + " Find tools with " + launch.SearchTools + "."
}

// Seen holds the definitions that a model has been shown. A tool that has changed counts as unseen.
type Seen map[definition]bool

type definition struct{ name, description, schema string }

// Add records the definitions that the answer to a search shows.
func (s Seen) Add(answer search.Answer) {
	for _, hit := range answer.Hits[:answer.Defined] {
		s[definition{hit.Call, hit.Description, hit.Schema}] = true
	}
}
