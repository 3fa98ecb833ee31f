package proxy

import (
	"mcpbudget/internal/backend"
	"mcpbudget/internal/era"
	"mcpbudget/internal/wire"
)

// accept takes in a request. It runs without the lock, so that it can first read the files which the request depends on.
// given is the answer that the fast start has sent, or "".
func (p *proxy) accept(message wire.Message, given string) {
	if message.Method == "tools/list" || (message.Method == "tools/call" && p.config.Load().Live()) {
		p.source.Refresh()
	}
	c := &call{id: message.ID, given: given}
	var newClient bool
	p.pool.Do(func() {
		var refusal string
		c.Request, refusal = era.Read(message, p.pool.Client().Modern)
		switch {
		case refusal != "":
			p.reply(c, wire.Message{Error: refusal})
		case p.describesNewClient(c):
			newClient = true
		default:
			p.begin(c)
		}
	})
	if newClient {
		p.pool.SetClient(c.Client)
		p.pool.Do(func() { p.begin(c) })
	}
}

// begin routes a request for the first time, unless it is a retry that continues another call.
func (p *proxy) begin(c *call) {
	switch suspended := p.bridge.suspendedFor(c); {
	case c.DeclinesVisit():
		p.fail(c, "The server needs the user to visit a URL first, and the user declined.")
	case suspended != nil:
		p.bridge.resume(suspended, c)
	default:
		p.arrivals++
		c.arrival, p.calls[c] = p.arrivals, true
		p.enqueue(c, p.route(c))
	}
}

// route answers a call or sends it on, and otherwise returns its obstacle. So does each handler that it calls.
func (p *proxy) route(c *call) *backend.Obstacle {
	c.state, c.obstacle = routing, nil
	if c.Method == "ping" {
		return p.succeed(c, "{}")
	}
	if s := p.only(); s != nil && s.Catalog() == nil {
		return s.CheckCatalog()
	}
	switch c.Method {
	case "tools/call":
		return p.callTool(c)
	case "tools/list":
		return p.listTools(c)
	case "initialize", "server/discover":
		return p.greet(c)
	case "logging/setLevel":
		return p.setLogLevel(c)
	case "prompts/list", "resources/list", "resources/templates/list":
		return p.listOffers(c)
	case "subscriptions/listen":
		return p.listen(c)
	case "resources/subscribe", "resources/unsubscribe":
		return p.subscribe(c)
	}
	return p.relay(c)
}

// enqueue makes a call wait for its obstacle to go, or fail of it. No other function adds a call to the queue.
func (p *proxy) enqueue(c *call, obstacle *backend.Obstacle) {
	switch {
	case obstacle == nil:
	case obstacle.Failure != "":
		p.fail(c, obstacle.Failure)
	default:
		c.state, c.obstacle = waiting, obstacle
		p.queue = append(p.queue, c)
		p.pool.Await(obstacle)
	}
}

// wake routes again each call whose obstacle is gone, under the rules of this moment. It follows every change of state.
func (p *proxy) wake() {
	before := p.queue
	p.queue = before[:0] // Each turn of the loop adds at most the call that it has just taken.
	for _, c := range before {
		switch {
		case c.state != waiting:
		case c.obstacle.Stands():
			p.queue = append(p.queue, c)
		default:
			p.enqueue(c, p.route(c))
		}
	}
	clear(before[len(p.queue):])
}
