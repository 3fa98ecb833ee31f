package proxy

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpbudget/internal/wire"
)

// A modern client takes no requests. So when a legacy server makes one, an open call is parked: the client gets
// an input_required result for it, while the server's work goes on. The client's retry then takes the call's place.

const (
	// visitState is the requestState that follows a request to visit a URL. No call is parked for it.
	visitState = `"visit-url"`
	// carrierPatience is how long a server's request waits for a call to carry it.
	carrierPatience = 5 * time.Second
)

// parking is the part of a call that serves input round trips.
type parking struct {
	// rounds counts them. questions are the ids of this round's requests to a legacy client.
	rounds    int
	questions []string
	// carried holds the requests that a parked call took to the client, and source the run that made them.
	carried []*inquiry
	source  *run
	// held is the answer that came while it was parked.
	held   *wire.Message
	expiry *time.Timer
}

func (c *call) parked() bool { return c.id == "" }

func takesInput(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

// offerInquiries parks a call to carry those of a run's requests that have not gone to the client yet.
func (p *proxy) offerInquiries(r *run) {
	if p.legacy || len(r.asked) == 0 {
		return
	}
	c := p.carrier(r)
	if c == nil {
		return
	}
	var requests []string
	for _, q := range slices.Clone(r.asked) {
		capability, _, _ := strings.Cut(q.request.Method, "/")
		switch {
		case q.carrier != nil:
		case wire.Get(c.meta, wire.MetaCapabilities, capability) == "":
			q.answer(wire.Failure("", wire.CodeNoMethod, "The client does not support "+q.request.Method))
		default:
			request := wire.Object("method", wire.Quote(q.request.Method), "params", cmp.Or(q.request.Params, "{}"))
			requests = append(requests, inputKey(len(c.carried)), request)
			q.carrier, c.carried = c, append(c.carried, q)
		}
	}
	if requests != nil {
		c.source = r
		p.park(c, wire.Object(requests...))
	}
}

// expireUncarried refuses a request when no call has carried it in time, and no parked one is left to do so.
func (p *proxy) expireUncarried(r *run, q *inquiry) {
	p.after(carrierPatience, func() {
		if !slices.Contains(r.asked, q) || q.question != "" {
			return
		}
		if slices.ContainsFunc(r.asked, func(other *inquiry) bool { return other.carrier != nil }) {
			p.expireUncarried(r, q)
			return
		}
		q.answer(wire.Failure("", wire.CodeInternal, "The client takes requests only during one of its own"))
	})
}

func inputKey(at int) string { return "input-" + strconv.Itoa(at+1) }

// carrier picks a call to park. Nothing says which one caused a request, but any will do, and the newest is the likeliest.
func (p *proxy) carrier(r *run) *call {
	able := func(c *call) bool { return c.modern && !c.over && !c.parked() && takesInput(c.method) }
	var newest *call
	for c := range r.calls {
		if able(c) && (newest == nil || cmp.Or(len(c.upstreamID)-len(newest.upstreamID), strings.Compare(c.upstreamID, newest.upstreamID)) > 0) {
			newest = c
		}
	}
	if newest != nil {
		return newest
	}
	for _, c := range p.waiting {
		if able(c) && c.awaited == r.server {
			return c
		}
	}
	return nil
}

func needsInput(requests, state string) string {
	return wire.Object("resultType", wire.Quote(inputRequired), "inputRequests", requests, "requestState", state)
}

func (p *proxy) park(c *call, requests string) {
	handle := rand.Text()
	p.out.Send(wire.Message{ID: c.id, Result: needsInput(requests, wire.Quote(handle))})
	p.detach(c)
	c.id = ""
	c.rounds++
	if p.parkedCalls == nil {
		p.parkedCalls = map[string]*call{}
	}
	p.parkedCalls[handle] = c
	c.expiry = p.after(returnPatience, func() {
		if p.parkedCalls[handle] != c {
			return
		}
		delete(p.parkedCalls, handle)
		for _, q := range c.carried {
			q.answer(wire.Failure("", wire.CodeInternal, "The client did not answer"))
		}
		p.cancel(c, "")
	})
}

// unpark serves a retry if its state is ours, and reports whether that was all there is to do for it.
func (p *proxy) unpark(retry *call) bool {
	responses := wire.Get(retry.params, "inputResponses")
	if retry.state == visitState {
		for _, response := range wire.Members(responses) {
			if wire.Get(response, "action") != `"accept"` {
				p.fail(retry, "The server needs the user to visit a URL first, and the user declined.")
				return true
			}
		}
		return false
	}
	handle := wire.Unquote(retry.state)
	c := p.parkedCalls[handle]
	if c == nil || c.method != retry.method {
		return false
	}
	delete(p.parkedCalls, handle)
	c.expiry.Stop()
	c.id, c.meta, p.calls[retry.id] = retry.id, retry.meta, c
	for at, q := range c.carried {
		q.carrier = nil
		if response := wire.Get(responses, inputKey(at)); response != "" {
			q.answer(wire.Message{Result: response})
		}
	}
	c.carried = nil
	if held := c.held; held != nil {
		c.held = nil
		p.reply(c, *held)
	}
	p.offerInquiries(c.source)
	return true
}

// askToVisit turns a legacy server's error about URLs that the user must visit into a modern result.
func askToVisit(failure string) string {
	var requests []string
	for params := range wire.Items(wire.Get(failure, "data", "elicitations")) {
		requests = append(requests, inputKey(len(requests)/2), wire.Object("method", `"elicitation/create"`, "params", params))
	}
	return needsInput(wire.Object(requests...), visitState)
}
