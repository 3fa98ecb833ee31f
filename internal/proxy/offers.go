package proxy

import (
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

// offers are the prompts and resources of all servers, and who has which.
type offers struct {
	prompts, resources, templates []string
	// promptOwners goes by the name that the client sees, and owners by URI or URI template.
	promptOwners map[string]promptOwner
	owners       map[string]*server
}

type promptOwner struct {
	server *server
	name   string
}

// gatherOffers puts its server's name before a prompt that several have. A URI cannot be changed, so the first to list it has it.
func gatherOffers(v *view) *offers {
	o := &offers{promptOwners: map[string]promptOwner{}, owners: map[string]*server{}}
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

func (o *offers) claim(list []string, s *server, items []string, key string) []string {
	for _, item := range items {
		if uri := wire.Unquote(wire.Get(item, key)); o.owners[uri] == nil || o.owners[uri] == s {
			list, o.owners[uri] = append(list, item), s
		}
	}
	return list
}

// owner finds the server of a resource: the one that lists it, or has the most alike URI or template in its scheme.
// A tool can also link to one that is not listed, so the last resort is the last used server that has resources.
func (p *proxy) owner(uri string) *server {
	if !p.hub {
		return p.servers[0]
	}
	owners := p.shown().offered().owners
	if s := owners[uri]; s != nil {
		return s
	}
	likeness := map[*server]int{}
	for listed, s := range owners {
		if shared := sharedPrefix(listed, uri); strings.Contains(uri[:shared], ":") {
			likeness[s] = max(likeness[s], shared)
		}
	}
	var best *server
	for _, s := range p.servers {
		switch {
		case s.catalog == nil || !s.catalog.Declares("resources") || likeness[s] == 0 && s.lastSent.IsZero():
		case best == nil, likeness[s] > likeness[best], likeness[s] == likeness[best] && s.lastSent.After(best.lastSent):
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

// listOthers lists prompts, resources or templates, and starts no server for it.
func (p *proxy) listOthers(c *call) {
	if !p.hub {
		s := p.servers[0]
		capability, _, _ := strings.Cut(c.method, "/")
		if !s.catalog.Declares(capability) {
			p.refuse(c, wire.CodeNoMethod, "Method not found")
			return
		}
		// Resources come and go unannounced, so a server that is running anyway is asked. So is one whose cursor this is.
		if s.run != nil && s.run.warm || wire.Unquote(wire.Get(c.params, "cursor")) != "" {
			p.send(c, s, c.params)
			return
		}
	}
	if !p.learned(c) || !p.current(c) {
		return
	}
	switch o := p.shown().offered(); c.method {
	case "prompts/list":
		p.page(c, "prompts", o.prompts)
	case "resources/list":
		p.page(c, "resources", o.resources)
	default:
		p.page(c, "resourceTemplates", o.templates)
	}
}

// relay passes on any other request.
func (p *proxy) relay(c *call) {
	switch {
	case strings.HasPrefix(strings.ToLower(strings.TrimSpace(c.method)), "tools/"):
		// A lenient server could take this for a call that no rule has seen.
		p.refuse(c, wire.CodeNoMethod, "Method not found")
	case !p.hub:
		p.send(c, p.servers[0], c.params)
	case !p.learned(c):
	case c.method == "resources/read":
		p.sendToOwner(c, wire.Unquote(wire.Get(c.params, "uri")))
	case c.method == "prompts/get":
		if owner, ok := p.promptOwner(c, c.params); ok {
			p.send(c, owner.server, renamed(c.params, owner.name))
		}
	case c.method == "completion/complete":
		ref := wire.Get(c.params, "ref")
		if uri := wire.Get(ref, "uri"); uri != "" {
			p.sendToOwner(c, wire.Unquote(uri))
		} else if owner, ok := p.promptOwner(c, ref); ok {
			p.send(c, owner.server, wire.Set(c.params, "ref", renamed(ref, owner.name)))
		}
	default:
		p.refuse(c, wire.CodeNoMethod, "Method not found")
	}
}

func (p *proxy) sendToOwner(c *call, uri string) {
	if s := p.owner(uri); s != nil {
		p.send(c, s, c.params)
	} else {
		p.refuseResource(c, uri)
	}
}

func (p *proxy) refuseResource(c *call, uri string) {
	code := wire.CodeNoResource
	if c.modern {
		code = wire.CodeInvalidParams
	}
	p.refuse(c, code, "Resource not found: "+plain.Shorten(uri, 200))
}

// promptOwner finds the prompt that an object names. With false, the call has been refused.
func (p *proxy) promptOwner(c *call, object string) (promptOwner, bool) {
	name := wire.Unquote(wire.Get(object, "name"))
	owner, ok := p.shown().offered().promptOwners[name]
	if !ok {
		p.refuse(c, wire.CodeInvalidParams, "Unknown prompt: "+plain.Shorten(name, 200))
	}
	return owner, ok
}
