package backend

import (
	"maps"
	"time"

	"mcpbudget/internal/wire"
)

// The log level and the subscriptions outlive any one process of a server, so each run is given them.

const (
	// resubscribePause is the wait before a subscription that the server ended is opened again.
	resubscribePause = time.Second
	// listChanges stands for the changes of lists among the URIs that a run is subscribed to.
	listChanges = ""
)

// A subscription is one on the server. id is that of its open request, in the modern era.
type subscription struct {
	id string
	// unblock is called when the server has taken it.
	unblock      func()
	acknowledged bool
}

// SetLogLevel gives a level to the legacy servers, now or when they start. A modern one gets it with each call.
func (p *Pool) SetLogLevel(level string) {
	p.logLevel = level
	for _, s := range p.servers {
		if s.connected() {
			s.run.applyLogLevel(false)
		}
	}
}

// LogLevel returns the level that was last set, or "".
func (p *Pool) LogLevel() string { return p.logLevel }

// missingLogLevel returns the level that a legacy server has yet to be given, or "".
// Modern calls each have their own level, so for a verbose one the server is to say everything.
func (r *run) missingLogLevel(verbose bool) string {
	level := r.pool.logLevel
	if level == "" && verbose {
		level = "debug"
	}
	if level == "" || level == r.logLevel || r.session.Modern || wire.Get(r.session.Capabilities, "logging") == "" {
		return ""
	}
	return level
}

func (r *run) applyLogLevel(verbose bool) {
	if level := r.missingLogLevel(verbose); level != "" {
		r.logLevel = level
		unblock := r.blockCalls()
		r.session.Start("logging/setLevel", wire.Object("level", wire.Quote(level)), func(wire.Message, error) { r.pool.Do(unblock) })
	}
}

// Subscribe sets the resources that the server is to report on. It does not start the server.
func (s *Server) Subscribe(uris map[string]bool) {
	s.subscribed = uris
	if s.connected() {
		s.run.syncSubscriptions()
	}
}

// syncSubscriptions makes the run's subscriptions those of its server. Calls wait until new ones have been taken.
func (r *run) syncSubscriptions() {
	wanted := map[string]bool{}
	maps.Copy(wanted, r.server.subscribed)
	if r.session.Modern && changeFilter(r.session.Capabilities) != "{}" {
		wanted[listChanges] = true
	}
	for uri, sub := range r.subscriptions {
		if wanted[uri] {
			continue
		}
		delete(r.subscriptions, uri)
		r.lastUsed = time.Now()
		if r.session.Modern {
			r.session.Cancel(sub.id, "")
		} else {
			r.session.Start("resources/unsubscribe", wire.Object("uri", wire.Quote(uri)), func(wire.Message, error) {})
		}
	}
	for uri := range wanted {
		if r.subscriptions[uri] == nil {
			r.subscribe(uri)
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

func (r *run) subscribe(uri string) {
	sub := &subscription{unblock: r.blockCalls()}
	r.subscriptions[uri] = sub
	if !r.session.Modern {
		r.session.Start("resources/subscribe", wire.Object("uri", wire.Quote(uri)), func(wire.Message, error) { r.pool.Do(sub.unblock) })
		return
	}
	filter := changeFilter(r.session.Capabilities)
	if uri != listChanges {
		filter = wire.Object("resourceSubscriptions", wire.Array([]string{wire.Quote(uri)}))
	}
	params := r.session.Client().Stamp(wire.Object("notifications", filter))
	sub.id = r.session.Start("subscriptions/listen", params, func(wire.Message, error) {
		r.pool.Do(func() { r.subscriptionEnded(sub.id) })
	})
}

// subscriptionOf finds a modern subscription by the id of its request. It returns nil if there is none.
func (r *run) subscriptionOf(id string) (uri string, sub *subscription) {
	for uri, sub := range r.subscriptions {
		if sub.id == id && id != "" {
			return uri, sub
		}
	}
	return "", nil
}

func (r *run) acknowledge(id string) {
	if _, sub := r.subscriptionOf(id); sub != nil {
		sub.acknowledged = true
		sub.unblock()
	}
}

// subscriptionEnded opens again, after a pause, a subscription that the server took and has now ended.
func (r *run) subscriptionEnded(id string) {
	uri, sub := r.subscriptionOf(id)
	if sub == nil || r.session.Err() != nil {
		return
	}
	sub.unblock()
	if sub.acknowledged {
		r.pool.After(resubscribePause, func() {
			if !r.over() && r.subscriptions[uri] == sub {
				r.subscribe(uri)
			}
		})
	}
}
