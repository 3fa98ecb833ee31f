package proxy

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/surface"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// A call is one request of the client's, from its arrival to its answer.
type call struct {
	// id is "" while the call is parked.
	id, method, params string
	// modern is the era of the request, and meta its _meta.
	modern bool
	meta   string
	// retry is true when it answers an input_required result, and task when it asks to become a task.
	retry, task bool
	// state is its requestState.
	state string
	// over is true once it has been answered or cancelled.
	over bool

	// awaited is the server that it has been put aside for, if it waits for one.
	awaited *server
	// relisted is true once its unknown name has caused a new listing.
	relisted bool

	// run is where it was sent, with the params sent and the id upstreamID.
	run              *run
	sent, upstreamID string
	// abridged is the tool that is called, if the client's list does not have it whole, and arguments what it is given.
	abridged  *surface.Route
	arguments string
	// settled, if set, is told whether the server accepted the call.
	settled func(accepted bool)
	// ended, if set, is called when the call is over.
	ended func()

	parking
}

// accept takes in a request.
func (p *proxy) accept(request wire.Message) {
	c := &call{id: request.ID, method: request.Method, params: request.Params}
	if c.params == "null" {
		c.params = ""
	}
	p.calls[c.id] = c
	if c.params != "" && !wire.IsObject(c.params) {
		p.refuse(c, wire.CodeInvalidParams, "params must be an object")
		return
	}
	for key, value := range wire.Members(c.params) {
		switch key {
		case "_meta":
			c.meta = value
		case "requestState":
			c.retry, c.state = true, value
		case "inputResponses":
			c.retry = true
		case "task":
			c.task = true
		}
	}
	if p.admit(c) && (c.state == "" || !p.unpark(c)) {
		p.route(c)
	}
}

// route answers a call, sends it on, or puts it aside. It runs again for a call that was put aside.
func (p *proxy) route(c *call) {
	c.awaited = nil
	if c.modern && legacyOnly(c.method) || !c.modern && c.method == "subscriptions/listen" {
		p.refuse(c, wire.CodeNoMethod, "Method not found: "+c.method+" belongs to another revision of the protocol")
		return
	}
	if c.method == "ping" {
		p.succeed(c, "{}")
		return
	}
	if !p.hub && !p.known(c, p.servers[0]) {
		return
	}
	switch c.method {
	case "tools/call":
		p.callTool(c)
	case "tools/list":
		p.listTools(c)
	case "initialize":
		p.initialize(c)
	case "server/discover":
		p.discover(c)
	case "logging/setLevel":
		p.setLogLevel(c)
	case "prompts/list", "resources/list", "resources/templates/list":
		p.listOthers(c)
	case "subscriptions/listen":
		p.listen(c)
	case "resources/subscribe", "resources/unsubscribe":
		p.subscribe(c)
	default:
		p.relay(c)
	}
}

func legacyOnly(method string) bool {
	return slices.Contains([]string{"ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}, method)
}

// await puts a call aside until the next change. s is the server whose failure would fail it, or nil.
func (p *proxy) await(c *call, s *server) {
	c.awaited = s
	p.waiting = append(p.waiting, c)
}

// resume routes the calls that were put aside, in the order of their arrival.
func (p *proxy) resume() {
	waiting := p.waiting
	p.waiting = nil
	for _, c := range waiting {
		if !c.over && c.held == nil {
			p.route(c)
		}
	}
}

// send passes a call to a server, starting it if need be. params are in the client's era.
func (p *proxy) send(c *call, s *server, params string) {
	r := p.running(c, s)
	if r == nil || !p.mayCall(c, r, params) || !p.admitToState(c, r, params) {
		return
	}
	switch {
	case r.session.Modern && !c.modern:
		params = p.client.Stamp(params)
		if p.logLevel != "" {
			params = wire.SetMeta(params, wire.MetaLogLevel, wire.Quote(p.logLevel))
		}
	case !r.session.Modern && c.modern && c.state != "" && c.state != visitState:
		// Passing it on would do the work a second time.
		p.refuse(c, wire.CodeInvalidParams, "Invalid requestState: it has been used or has expired")
		return
	case !r.session.Modern:
		params = wire.WithoutModernMeta(params)
		if c.modern && c.retry {
			params = wire.Set(params, "inputResponses", "", "requestState", "")
		}
	}
	c.run, c.sent, s.lastSent = r, params, time.Now()
	r.calls[c], r.served, r.unchanged = true, true, 0
	p.transmit(c, params)
	p.offerInquiries(r)
}

func (p *proxy) transmit(c *call, params string) {
	r := c.run
	c.upstreamID = r.session.Start(c.method, params, func(response wire.Message, err error) {
		p.locked(func() { p.answered(c, r, response, err) })
		p.out.Throttle()
	})
}

// answered takes a server's response, or the reason why there is none.
func (p *proxy) answered(c *call, r *run, response wire.Message, err error) {
	if c.over {
		return
	}
	c.upstreamID, p.worked = "", true
	if errors.Is(err, upstream.ErrStateLost) {
		p.withhold(c, r)
		return
	}
	if err != nil {
		if r.session.Err() != nil {
			p.lost(r, "stopped", err)
		}
		p.fail(c, r.server.Name+": "+err.Error())
		return
	}
	r.server.failures, r.server.retryAt = 0, time.Time{}
	if c.settled != nil {
		c.settled(response.Error == "")
	}
	if response.Error != "" {
		p.relayError(c, r, response)
		return
	}
	var resultType string
	if r.session.Modern {
		resultType = gjson.Get(response.Result, "resultType").Str
	}
	r.noteResult(c, resultType, response.Result)
	switch {
	case resultType == inputRequired && !c.modern:
		p.gatherInput(c, response.Result)
	case resultType != "" && resultType != complete:
		p.reply(c, response)
	default:
		p.relayResult(c, r, response.Result)
	}
}

func (p *proxy) relayError(c *call, r *run, response wire.Message) {
	bridged := c.modern && !r.session.Modern
	switch code := response.Code(); {
	case c.abridged != nil && c.abridged.Form != surface.Whole && refusesArguments(response):
		message := wire.Unquote(wire.Get(response.Error, "message")) + "\n" + c.abridged.Signature()
		p.reply(c, wire.Message{Error: wire.Replace(response.Error, "message", wire.Quote(message))})
	case c.abridged != nil && refusesArguments(response):
		p.fail(c, complaint(response.Error)+"\n"+c.abridged.Signature())
	case bridged && code == wire.CodeNoResource:
		p.reply(c, wire.Message{Error: wire.Set(response.Error, "code", "-32602")})
	case bridged && code == wire.CodeVisitURL && takesInput(c.method):
		p.reply(c, wire.Message{Result: askToVisit(response.Error)})
	default:
		p.reply(c, response)
	}
}

// relayResult passes on a complete result. It keeps its bytes, unless the eras differ or the model needs to be told something.
func (p *proxy) relayResult(c *call, r *run, result string) {
	if c.method == "tools/call" {
		result = amendToolResult(c, r, result)
	}
	if r.session.Modern {
		p.reply(c, wire.Message{Result: result})
	} else {
		p.succeed(c, result)
	}
}

// succeed answers with a result in the legacy form, adding what the call's era needs.
func (p *proxy) succeed(c *call, result string) {
	if c.modern && wire.IsObject(result) {
		additions := []string{"resultType", `"` + complete + `"`}
		if strings.HasSuffix(c.method, "/list") || c.method == "resources/read" || c.method == "server/discover" {
			additions = append(additions, "ttlMs", "0", "cacheScope", `"private"`)
		}
		result = wire.Set(result, additions...)
	}
	p.reply(c, wire.Message{Result: result})
}

// fail answers that the work could not be done. For a tool that is a result, which the model gets to read.
func (p *proxy) fail(c *call, text string) {
	if c.method == "tools/call" {
		p.succeed(c, toolError(text))
	} else {
		p.refuse(c, wire.CodeInternal, text)
	}
}

func (p *proxy) refuse(c *call, code int, text string) { p.reply(c, wire.Failure("", code, text)) }

// reply answers a call, once. The answer to a parked call is held for the client's return.
func (p *proxy) reply(c *call, response wire.Message) {
	if c.over || c.held != nil {
		return
	}
	if c.parked() {
		held := response
		c.held = &held
		p.release(c)
		return
	}
	response.ID = c.id
	p.out.Send(response)
	p.finish(c)
}

func (p *proxy) finish(c *call) {
	c.over = true
	p.release(c)
	p.detach(c)
	if c.ended != nil {
		c.ended()
	}
}

// detach frees the client's id.
func (p *proxy) detach(c *call) {
	if p.calls[c.id] == c {
		delete(p.calls, c.id)
	}
	p.noteDrained()
}

// release lets go of the run that a call was sent to.
func (p *proxy) release(c *call) {
	p.withdraw(c.questions...)
	r := c.run
	if r == nil {
		return
	}
	delete(r.calls, c)
	c.run, c.questions, r.lastUsed = nil, nil, time.Now()
	if r.server.retired && !r.over() {
		p.retire(r.server)
	}
}

// cancel ends a call without an answer. params are those of the client's notification, or "".
func (p *proxy) cancel(c *call, params string) {
	if c.run != nil && c.upstreamID != "" {
		c.run.session.Cancel(c.upstreamID, wire.WithoutModernMeta(params))
	}
	p.finish(c)
}
