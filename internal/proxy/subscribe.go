package proxy

import (
	"slices"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/wire"
)

// A listener is a modern client's subscriptions/listen.
type listener struct {
	// changes holds the methods of the list changes that it asked for.
	changes   []string
	resources map[string]*backend.Server
	// open is true once it has been acknowledged.
	open bool
}

// subscribe serves resources/subscribe and resources/unsubscribe.
func (p *proxy) subscribe(c *call) *backend.Obstacle {
	if obstacle := p.pool.CheckLearned(false); obstacle != nil {
		return obstacle
	}
	uri := wire.Unquote(wire.Get(c.Params, "uri"))
	s := p.owner(uri)
	switch {
	case s == nil || uri == "":
		return p.refuseResource(c, uri)
	case c.Method == "resources/unsubscribe":
		delete(p.subscribed, uri)
		p.syncSubscriptions()
		return p.succeed(c, "{}")
	case !s.Modern():
		// A legacy server answers for itself. If the server has yet to start, this waits for it.
		return p.send(c, s, c.Params)
	}
	p.addSubscription(uri, s)
	if obstacle := s.CheckReady(false); obstacle != nil {
		return obstacle
	}
	return p.succeed(c, "{}")
}

func (p *proxy) addSubscription(uri string, s *backend.Server) {
	p.subscribed[uri] = s
	p.syncSubscriptions()
}

// listen serves subscriptions/listen. Only a resource in it starts a server.
func (p *proxy) listen(c *call) *backend.Obstacle {
	asked := wire.Get(c.Params, "notifications")
	resources := wire.Get(asked, "resourceSubscriptions")
	if obstacle := p.pool.CheckLearned(false); obstacle != nil && resources != "" {
		return obstacle
	}
	l := listener{resources: map[string]*backend.Server{}, open: true}
	var granted, uris []string
	for _, list := range []string{"tools", "prompts", "resources"} {
		if key := list + "ListChanged"; wire.Get(asked, key) == "true" && wire.Get(p.capabilities(), list) != "" {
			l.changes, granted = append(l.changes, "notifications/"+list+"/list_changed"), append(granted, key, "true")
		}
	}
	for item := range wire.Items(resources) {
		uri := wire.Unquote(item)
		if s := p.owner(uri); s != nil && uri != "" && wire.Get(s.Catalog().Capabilities, "resources", "subscribe") == "true" {
			l.resources[uri], uris = s, append(uris, item)
		}
	}
	if len(uris) > 0 {
		granted = append(granted, "resourceSubscriptions", wire.Array(uris))
	}
	// The resources are asked for first, and the listener hears nothing until it has been acknowledged.
	p.listeners[c.id] = listener{resources: l.resources}
	p.syncSubscriptions()
	for _, s := range l.resources {
		if obstacle := s.CheckReady(c.LogLevel() != ""); obstacle != nil {
			return obstacle
		}
	}
	p.listeners[c.id] = l
	p.finish(c)
	p.shown() // Later changes are measured against this view.
	if c.given == "" {
		p.tell(c.id, "notifications/subscriptions/acknowledged", wire.Object("notifications", wire.Object(granted...)))
	}
	return nil
}

func (p *proxy) endListener(id string) {
	delete(p.listeners, id)
	p.syncSubscriptions()
}

// syncSubscriptions gives each server those of its resources that the client wants to hear of.
func (p *proxy) syncSubscriptions() {
	for _, s := range p.pool.Servers() {
		uris := map[string]bool{}
		add := func(resources map[string]*backend.Server) {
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
		s.Subscribe(uris)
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
