package proxy

import (
	"cmp"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

// offers are the prompts and resources of all servers, and who has which.
type offers struct {
	prompts, resources, templates []string
	// promptOwners goes by the name that the client sees, and owners by URI or URI template.
	promptOwners map[string]promptOwner
	owners       map[string]*backend.Server
}

type promptOwner struct {
	server *backend.Server
	name   string
}

// gatherOffers puts its server's name before a prompt that several have. A URI cannot be changed, so the first to list it has it.
func gatherOffers(v *view) *offers {
	o := &offers{promptOwners: map[string]promptOwner{}, owners: map[string]*backend.Server{}}
	first, clashes := map[string]int{}, map[string]bool{}
	for at, known := range v.catalogs {
		if known == nil {
			continue
		}
		for _, prompt := range known.Prompts {
			name := wire.Unquote(wire.Get(prompt, "name"))
			if other, seen := first[name]; !seen {
				first[name] = at
			} else if other != at {
				clashes[name] = true
			}
		}
	}
	for at, known := range v.catalogs {
		if known == nil {
			continue
		}
		s := v.servers[at]
		for _, prompt := range known.Prompts {
			own := wire.Unquote(wire.Get(prompt, "name"))
			name := own
			if clashes[own] {
				name = s.Name + "__" + own
				prompt = wire.Set(prompt, "name", wire.Quote(name))
			}
			o.prompts, o.promptOwners[name] = append(o.prompts, prompt), promptOwner{s, own}
		}
		o.resources = o.claim(o.resources, s, known.Resources, "uri")
		o.templates = o.claim(o.templates, s, known.Templates, "uriTemplate")
	}
	return o
}

func (o *offers) claim(list []string, s *backend.Server, items []string, key string) []string {
	for _, item := range items {
		if uri := wire.Unquote(wire.Get(item, key)); o.owners[uri] == nil || o.owners[uri] == s {
			list, o.owners[uri] = append(list, item), s
		}
	}
	return list
}

// owner finds the server of a resource: the one that lists it, or has the most alike URI or template in its scheme.
// A tool can also link to one that is not listed, so the last resort is the last used server that has resources.
func (p *proxy) owner(uri string) *backend.Server {
	if !p.hub {
		return p.only()
	}
	owners := p.shown().offered().owners
	if s := owners[uri]; s != nil {
		return s
	}
	likeness := map[*backend.Server]int{}
	for listed, s := range owners {
		if shared := sharedPrefix(listed, uri); strings.Contains(uri[:shared], ":") {
			likeness[s] = max(likeness[s], shared)
		}
	}
	var best *backend.Server
	for _, s := range p.pool.Servers() {
		switch known := s.Catalog(); {
		case known == nil || !known.Declares("resources") || (likeness[s] == 0 && s.LastSent().IsZero()):
		case best == nil, likeness[s] > likeness[best], likeness[s] == likeness[best] && s.LastSent().After(best.LastSent()):
			best = s
		}
	}
	return best
}

func sharedPrefix(a, b string) (length int) {
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// listOffers lists prompts, resources or templates, and starts no server for it.
func (p *proxy) listOffers(c *call) *backend.Obstacle {
	if s := p.only(); s != nil {
		capability, _, _ := strings.Cut(c.Method, "/")
		if !s.Catalog().Declares(capability) {
			return p.refuse(c, wire.CodeNoMethod, "Method not found")
		}
		// Resources come and go unannounced, so a server that is running anyway is asked. So is one whose cursor this is.
		if s.Running() || c.hasCursor() {
			return p.send(c, s, c.Params)
		}
	}
	if obstacle := cmp.Or(p.pool.CheckLearned(false), p.pool.CheckListed(nil)); obstacle != nil {
		return obstacle
	}
	switch o := p.shown().offered(); c.Method {
	case "prompts/list":
		return p.answerList(c, "prompts", o.prompts)
	case "resources/list":
		return p.answerList(c, "resources", o.resources)
	default:
		return p.answerList(c, "resourceTemplates", o.templates)
	}
}

func (c *call) hasCursor() bool { return wire.Unquote(wire.Get(c.Params, "cursor")) != "" }

// answerList answers with a whole list.
func (p *proxy) answerList(c *call, key string, items []string) *backend.Obstacle {
	if c.hasCursor() {
		return p.refuse(c, wire.CodeInvalidParams, "Invalid cursor: the list has one page")
	}
	return p.succeed(c, wire.Object(key, wire.Array(items)))
}

// relay passes on any other request.
func (p *proxy) relay(c *call) *backend.Obstacle {
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(c.Method)), "tools/") {
		// A lenient server could take this for a call that no rule has seen.
		return p.refuse(c, wire.CodeNoMethod, "Method not found")
	}
	if s := p.only(); s != nil {
		return p.send(c, s, c.Params)
	}
	if obstacle := p.pool.CheckLearned(false); obstacle != nil {
		return obstacle
	}
	switch c.Method {
	case "resources/read":
		return p.sendToOwner(c, wire.Unquote(wire.Get(c.Params, "uri")))
	case "prompts/get":
		return p.sendToPrompt(c, c.Params, func(renamed string) string { return renamed })
	case "completion/complete":
		ref := wire.Get(c.Params, "ref")
		if uri := wire.Get(ref, "uri"); uri != "" {
			return p.sendToOwner(c, wire.Unquote(uri))
		}
		return p.sendToPrompt(c, ref, func(renamed string) string { return wire.Set(c.Params, "ref", renamed) })
	}
	return p.refuse(c, wire.CodeNoMethod, "Method not found")
}

func (p *proxy) sendToOwner(c *call, uri string) *backend.Obstacle {
	if s := p.owner(uri); s != nil {
		return p.send(c, s, c.Params)
	}
	return p.refuseResource(c, uri)
}

func (p *proxy) refuseResource(c *call, uri string) *backend.Obstacle {
	return p.refuse(c, c.NoResourceCode(), "Resource not found: "+plain.Shorten(uri, 200))
}

// sendToPrompt sends a call to the server of the prompt that an object names.
// params makes the call's params from that object, once it has the server's own name for the prompt.
func (p *proxy) sendToPrompt(c *call, object string, params func(renamed string) string) *backend.Obstacle {
	name := wire.Unquote(wire.Get(object, "name"))
	owner, ok := p.shown().offered().promptOwners[name]
	if !ok {
		return p.refuse(c, wire.CodeInvalidParams, "Unknown prompt: "+plain.Shorten(name, 200))
	}
	return p.send(c, owner.server, params(invoke.Renamed(object, owner.name)))
}
