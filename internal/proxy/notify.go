package proxy

import (
	"slices"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/wire"
)

func (p *proxy) clientNotified(message wire.Message) {
	switch method := message.Method; {
	case method == wire.Cancelled:
		p.cancelRequest(wire.Get(message.Params, "requestId"), message.Params)
	// Any other method without an id is a request in disguise, which no rule has seen.
	case method != "notifications/initialized" && strings.HasPrefix(method, "notifications/"):
		p.pool.Notify(message)
	}
}

// cancelRequest ends the call or listener with an id or, if there is none, one with the same id in another spelling.
func (p *proxy) cancelRequest(id, params string) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, wire.SameID} {
		if calls := p.callsWhere(func(c *call) bool { return c.attached() && same(c.id, id) }); calls != nil {
			p.cancel(calls[len(calls)-1], params)
			return
		}
		for key := range p.listeners {
			if same(key, id) {
				p.endListener(key)
				return
			}
		}
	}
}

// severity orders the JSON of log levels. It is negative for any other text.
func severity(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, wire.Unquote(level))
}

// setLogLevel starts no server: each gets the level when it does start.
func (p *proxy) setLogLevel(c *call) *backend.Obstacle {
	level := wire.Get(c.Params, "level")
	if severity(level) < 0 {
		return p.refuse(c, wire.CodeInvalidParams, "Invalid log level")
	}
	p.pool.SetLogLevel(wire.Unquote(level))
	return p.succeed(c, "{}")
}
