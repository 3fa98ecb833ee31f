package proxy

import (
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/wire"
)

const (
	resourceUpdated = "notifications/resources/updated"
	// relistenPause is the wait before a subscription that the server ended is opened again.
	relistenPause = time.Second
	// listChanges stands for the changes of lists among the URIs that a run listens to.
	listChanges = ""
)

// subscriptions are what the client wants to hear of. They outlive any one process of a server.
type subscriptions struct {
	// subscribed holds a legacy client's resources, and listeners a modern one's open listens by id.
	subscribed map[string]*server
	listeners  map[string]listener
}

type listener struct {
	// changes holds the methods of the list changes that it asked for.
	changes   []string
	resources map[string]*server
	// open is true once it has been acknowledged.
	open bool
}

// listens are what one run has been asked to tell us, by URI.
type listens struct{ listening map[string]*listen }

// A listen is a subscription on the server. id is that of its open request, in the modern era.
type listen struct {
	id string
	// release is called when the server has taken it.
	release      func()
	acknowledged bool
}

// wanted returns the server's resources that the client has subscribed to.
func (p *proxy) wanted(s *server) map[string]bool {
	uris := map[string]bool{}
	add := func(resources map[string]*server) {
		for uri, owner := range resources {
			if owner == s {
				uris[uri] = true
			}
		}
	}
	add(p.subscribed)
	for _, l := range p.listeners {
		add(l.resources)
	}
	return uris
}

// subscribe serves resources/subscribe and resources/unsubscribe.
func (p *proxy) subscribe(c *call) {
	if !p.learned(c) {
		return
	}
	uri := wire.Unquote(wire.Get(c.params, "uri"))
	s, adding := p.owner(uri), c.method == "resources/subscribe"
	if s == nil || uri == listChanges {
		p.refuseResource(c, uri)
		return
	}
	if p.subscribed == nil {
		p.subscribed = map[string]*server{}
	}
	if !adding {
		delete(p.subscribed, uri)
		p.syncAll()
		p.succeed(c, "{}")
		return
	}
	r := p.running(c, s)
	switch {
	case r == nil:
	case r.session.Modern:
		p.subscribed[uri] = s
		p.syncListens(r)
		if p.running(c, s) != nil {
			p.succeed(c, "{}")
		}
	default:
		// A legacy server answers for itself.
		c.settled = func(accepted bool) {
			if accepted {
				p.subscribed[uri], r.listening[uri] = s, &listen{}
			}
		}
		p.send(c, s, c.params)
	}
}

// listen serves subscriptions/listen. Only a resource in it starts a server.
func (p *proxy) listen(c *call) {
	asked := wire.Get(c.params, "notifications")
	if wire.Get(asked, "resourceSubscriptions") != "" && !p.learned(c) {
		return
	}
	l := listener{resources: map[string]*server{}}
	var granted, uris []string
	for _, list := range []string{"tools", "prompts", "resources"} {
		if key := list + "ListChanged"; wire.Get(asked, key) == "true" && wire.Get(p.capabilities(), list) != "" {
			l.changes, granted = append(l.changes, "notifications/"+list+"/list_changed"), append(granted, key, "true")
		}
	}
	for item := range wire.Items(wire.Get(asked, "resourceSubscriptions")) {
		uri := wire.Unquote(item)
		s := p.owner(uri)
		if s != nil && uri != listChanges && wire.Get(s.catalog.Capabilities, "resources", "subscribe") == "true" {
			l.resources[uri], uris = s, append(uris, item)
		}
	}
	if len(uris) > 0 {
		granted = append(granted, "resourceSubscriptions", wire.Array(uris))
	}
	// The resources are asked for first, and the listener hears nothing until it has been acknowledged.
	if p.listeners == nil {
		p.listeners = map[string]listener{}
	}
	id := c.id
	p.listeners[id] = listener{resources: l.resources}
	c.ended = func() { p.endListener(id) }
	p.syncAll()
	for _, s := range l.resources {
		if p.running(c, s) == nil {
			return
		}
	}
	c.ended = nil
	p.finish(c)
	l.open = true
	p.listeners[id] = l
	p.shown()
	p.tell(id, "notifications/subscriptions/acknowledged", wire.Object("notifications", wire.Object(granted...)))
}

func (p *proxy) endListener(id string) {
	if _, ok := p.listeners[id]; ok {
		delete(p.listeners, id)
		p.syncAll()
	}
}

func (p *proxy) tell(id, method, params string) {
	p.out.Send(wire.Message{Method: method, Params: wire.SetMeta(params, wire.MetaSubscriptionID, id)})
}

// announce tells the client that a list has changed.
func (p *proxy) announce(method string) {
	if p.legacy {
		p.out.Send(wire.Message{Method: method})
	}
	for id, l := range p.listeners {
		if slices.Contains(l.changes, method) {
			p.tell(id, method, "")
		}
	}
}

func (p *proxy) resourceUpdated(message wire.Message) {
	if p.legacy {
		p.out.Send(wire.Message{Method: message.Method, Params: wire.SetMeta(message.Params, wire.MetaSubscriptionID, "")})
	}
	updated := wire.Unquote(wire.Get(message.Params, "uri"))
	for id, l := range p.listeners {
		for uri := range l.resources {
			// An update may be of a part of the resource.
			if l.open && (updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/")) {
				p.tell(id, message.Method, message.Params)
				break
			}
		}
	}
}

func (p *proxy) syncAll() {
	for _, s := range p.servers {
		if s.run != nil && s.run.session != nil {
			p.syncListens(s.run)
		}
	}
}

// syncListens makes a run's subscriptions those that the client wants. Calls wait until new ones have been taken.
func (p *proxy) syncListens(r *run) {
	if r.listening == nil {
		r.listening = map[string]*listen{}
	}
	wanted := p.wanted(r.server)
	if r.session.Modern && changeFilter(r.session.Capabilities) != "{}" {
		wanted[listChanges] = true
	}
	for uri, l := range r.listening {
		if wanted[uri] {
			continue
		}
		delete(r.listening, uri)
		r.lastUsed = time.Now()
		if r.session.Modern {
			r.session.Cancel(l.id, "")
		} else {
			r.session.Start("resources/unsubscribe", wire.Object("uri", wire.Quote(uri)), func(wire.Message, error) {})
		}
	}
	for uri := range wanted {
		if r.listening[uri] == nil {
			p.openListen(r, uri)
		}
	}
}

// changeFilter asks for every change of a list that a server announces.
func changeFilter(capabilities string) string {
	var pairs []string
	for _, list := range []string{"tools", "prompts", "resources"} {
		if wire.Get(capabilities, list, "listChanged") == "true" {
			pairs = append(pairs, list+"ListChanged", "true")
		}
	}
	return wire.Object(pairs...)
}

func (p *proxy) openListen(r *run, uri string) {
	l := &listen{release: p.hold(r)}
	r.listening[uri] = l
	if !r.session.Modern {
		r.session.Start("resources/subscribe", wire.Object("uri", wire.Quote(uri)), func(wire.Message, error) { p.locked(l.release) })
		return
	}
	filter := changeFilter(r.session.Capabilities)
	if uri != listChanges {
		filter = wire.Object("resourceSubscriptions", wire.Array([]string{wire.Quote(uri)}))
	}
	params := r.session.Client().Stamp(wire.Object("notifications", filter))
	l.id = r.session.Start("subscriptions/listen", params, func(wire.Message, error) {
		p.locked(func() { p.listenEnded(r, l.id) })
	})
}

func (r *run) acknowledge(id string) {
	for _, l := range r.listening {
		if l.id == id && id != "" {
			l.acknowledged = true
			l.release()
			return
		}
	}
}

// listenEnded opens again, after a pause, a subscription that the server took and has now ended.
func (p *proxy) listenEnded(r *run, id string) {
	for uri, l := range r.listening {
		if l.id != id || id == "" || r.session.Err() != nil {
			continue
		}
		l.release()
		if l.acknowledged {
			p.after(relistenPause, func() {
				if !r.over() && r.listening[uri] == l {
					p.openListen(r, uri)
				}
			})
		}
		return
	}
}
