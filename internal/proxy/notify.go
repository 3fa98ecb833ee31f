package proxy

import (
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

const cancelled = "notifications/cancelled"

func (p *proxy) clientNotified(message wire.Message) {
	switch method := message.Method; {
	case method == cancelled:
		id := wire.Get(message.Params, "requestId")
		if c := p.calls[spelledAsIn(p.calls, id)]; c != nil {
			p.cancel(c, message.Params)
		}
		p.endListener(spelledAsIn(p.listeners, id))
	// Any other method without an id is a request in disguise, which no rule has seen.
	case method != "notifications/initialized" && strings.HasPrefix(method, "notifications/"):
		for _, s := range p.servers {
			if r := s.run; r != nil && r.session != nil && (!r.session.Modern || method != "notifications/roots/list_changed") {
				r.session.Send(message)
			}
		}
	}
}

// spelledAsIn returns the key of byID that is the same id in another spelling, or else id.
func spelledAsIn[V any](byID map[string]V, id string) string {
	if _, ok := byID[id]; !ok {
		for key := range byID {
			if wire.SameID(key, id) {
				return key
			}
		}
	}
	return id
}

// fromServer takes a request or a notification. The run has no session yet if its handshake is still going on.
func (p *proxy) fromServer(r *run, session *upstream.Session, message wire.Message) {
	if r.over() {
		return
	}
	// A server that announces a change whenever it is listed is only echoing us.
	if r.unchanged < freeRelists || !strings.HasSuffix(message.Method, "/list_changed") {
		r.lastUsed = time.Now()
	}
	if message.ID != "" {
		p.inquire(r, session, message)
		return
	}
	switch message.Method {
	case toolsChanged, promptsChanged, resourcesChanged:
		p.listChanged(r, message.Method)
	case "notifications/subscriptions/acknowledged":
		r.acknowledge(wire.OwnID(wire.Get(message.Params, "_meta", wire.MetaSubscriptionID)))
	case resourceUpdated:
		p.resourceUpdated(message)
	case cancelled:
		p.serverCancelled(r, message.Params)
	case "notifications/progress":
		p.relayProgress(r, message)
	case "notifications/message":
		if p.legacy || r.wantsLog(wire.Get(message.Params, "level")) {
			p.out.Send(message)
		}
	case "notifications/elicitation/complete":
		if p.legacy {
			p.out.Send(message)
		}
	default:
		p.out.Send(message)
	}
}

// relayProgress follows a call that was parked: the client's retry is a new request, with a token of its own.
func (p *proxy) relayProgress(r *run, message wire.Message) {
	token := wire.Get(message.Params, "progressToken")
	for c := range r.calls {
		if c.rounds > 0 && c.modern && wire.SameID(token, wire.Get(c.sent, "_meta", "progressToken")) {
			current := wire.Get(c.meta, "progressToken")
			if c.parked() || current == "" {
				return
			}
			message.Params = wire.Set(message.Params, "progressToken", current)
			break
		}
	}
	p.out.Send(message)
}

func severity(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, wire.Unquote(level))
}

// wantsLog reports whether an open modern call has asked for messages of this level.
func (r *run) wantsLog(level string) bool {
	for c := range r.calls {
		if least := wire.Get(c.meta, wire.MetaLogLevel); least != "" && severity(level) >= severity(least) {
			return true
		}
	}
	return false
}

// setLogLevel starts no server: each gets the level when it does start.
func (p *proxy) setLogLevel(c *call) {
	level := wire.Get(c.params, "level")
	if severity(level) < 0 {
		p.refuse(c, wire.CodeInvalidParams, "Invalid log level")
		return
	}
	p.logLevel = wire.Unquote(level)
	for _, s := range p.servers {
		if s.run != nil && s.run.session != nil {
			p.applyLogLevel(s.run, nil)
		}
	}
	p.succeed(c, "{}")
}

// applyLogLevel gives a legacy server the level that the client, or the modern call c, needs.
// Modern calls each have their own, so for them the server says everything and wantsLog sorts it.
func (p *proxy) applyLogLevel(r *run, c *call) {
	if r.session.Modern {
		return
	}
	level := p.logLevel
	if level == "" && c != nil && c.modern && wire.Get(c.meta, wire.MetaLogLevel) != "" {
		level = "debug"
	}
	if level == "" || level == r.logLevel || wire.Get(r.session.Capabilities, "logging") == "" {
		return
	}
	r.logLevel = level
	release := p.hold(r)
	r.session.Start("logging/setLevel", wire.Object("level", wire.Quote(level)), func(wire.Message, error) { p.locked(release) })
}
