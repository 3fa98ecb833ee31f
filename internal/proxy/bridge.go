package proxy

import (
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/era"
	"mcpbudget/internal/wire"
)

const (
	// maxRounds is how often a modern server may ask a legacy client for input during one call.
	maxRounds = 32
	// carryTimeout is how long a server's request waits for a call to carry it to a modern client.
	carryTimeout = 5 * time.Second
)

// A bridge brings what servers ask and say to a client of either era. It holds the state that this needs,
// and package era translates the single messages.
//
// A legacy client takes requests, so a modern server's input_required result becomes requests to it; see gatherInput.
// A modern client takes none, so a legacy server's requests become an input_required result; see suspend.
type bridge struct {
	proxy *proxy
	// asked holds, by id, what to do with the response to each of our open requests to a legacy client.
	asked  map[string]func(response wire.Message)
	lastID int64
	// requests holds the legacy servers' open requests, oldest first.
	requests []*serverRequest
}

type serverRequest struct {
	*backend.Request
	// clientID is its id with a legacy client. For a modern one, carrier is the suspended call that took it there.
	clientID string
	carrier  *call
}

// inputRounds is the part of a call that serves round trips for input.
type inputRounds struct {
	rounds int
	// asked holds the ids of this round's requests to a legacy client.
	asked []string
	// A suspended call has a handle, its requestState, until it expires. carried holds the requests that it took along.
	handle  string
	expiry  *time.Timer
	carried []*serverRequest
	// held is the answer that came while it was suspended.
	held wire.Message
}

func (b *bridge) newID() string {
	b.lastID++
	return strconv.FormatInt(b.lastID, 10)
}

func (b *bridge) ask(request wire.Message, answered func(response wire.Message)) {
	b.asked[request.ID] = answered
	b.proxy.out.Send(request)
}

func (b *bridge) awaits(id string) bool { return b.asked[wire.OwnID(id)] != nil }

func (b *bridge) takeResponse(response wire.Message) {
	id := wire.OwnID(response.ID)
	if answered := b.asked[id]; answered != nil {
		delete(b.asked, id)
		answered(response)
	}
}

// withdraw cancels those of our requests to a legacy client that are still open.
func (b *bridge) withdraw(ids ...string) {
	for _, id := range ids {
		if b.asked[id] != nil {
			delete(b.asked, id)
			b.proxy.out.Send(wire.Message{Method: wire.Cancelled, Params: wire.Object("requestId", id)})
		}
	}
}

// gatherInput puts a modern server's input requests to a legacy client, and repeats the call with the answers.
func (b *bridge) gatherInput(c *call, result string) {
	c.state, c.input.asked = gatheringInput, nil
	c.input.rounds++
	if c.input.rounds > maxRounds {
		b.proxy.fail(c, c.exchange.Server.Name+" asked for input more than "+strconv.Itoa(maxRounds)+" times in one call")
		return
	}
	var responses []string
	repeatIfComplete := func() {
		if len(responses) == 2*len(c.input.asked) {
			c.state = sent
			c.exchange.Repeat(era.RetryParams(c.exchange.Params, result, responses))
		}
	}
	for key, request := range era.InputRequests(result, b.newID) {
		c.input.asked = append(c.input.asked, request.ID)
		b.ask(request, func(response wire.Message) {
			if response.Error != "" {
				b.proxy.fail(c, "The client refused "+request.Method+": "+response.Complaint())
				return
			}
			responses = append(responses, key, response.Result)
			repeatIfComplete()
		})
	}
	repeatIfComplete()
}

func (b *bridge) addRequest(request *backend.Request) {
	q := &serverRequest{Request: request}
	b.requests = append(b.requests, q)
	if !b.proxy.legacy {
		b.expireUncarried(q)
	}
}

func (b *bridge) removeRequest(request *backend.Request) {
	at := slices.IndexFunc(b.requests, func(q *serverRequest) bool { return q.Request == request })
	b.withdraw(b.requests[at].clientID)
	b.requests = slices.Delete(b.requests, at, at+1)
}

// expireUncarried refuses a request when no call has carried it in time, and no suspended one is left to do so.
func (b *bridge) expireUncarried(q *serverRequest) {
	b.proxy.pool.After(carryTimeout, func() {
		switch {
		case !slices.Contains(b.requests, q) || q.clientID != "":
		case slices.ContainsFunc(b.requests, func(other *serverRequest) bool { return other.Server == q.Server && other.carrier != nil }):
			b.expireUncarried(q)
		default:
			q.Answer(wire.Failure("", wire.CodeInternal, "The client takes requests only during one of its own"))
		}
	})
}

// passRequests sends the client those of the servers' requests that it does not have yet, as far as that is possible now.
func (b *bridge) passRequests() {
	for _, q := range slices.Clone(b.requests) {
		switch {
		case q.clientID != "" || q.carrier != nil:
		case b.proxy.legacy:
			q.clientID = b.newID()
			b.ask(wire.Message{ID: q.clientID, Method: q.Method, Params: q.Params}, q.Answer)
		default:
			b.carry(q.Server)
		}
	}
}

// carry suspends a call to take a server's requests to a modern client.
// Nothing says which call caused them, but any will do, and the newest that was sent is the likeliest.
func (b *bridge) carry(s *backend.Server) {
	var carrier *call
	for _, c := range b.proxy.callsWhere(func(c *call) bool { return c.attached() && c.TakesInput() }) {
		if c.isWith(s) || (carrier == nil && c.waitsFor(s)) {
			carrier = c
		}
	}
	if carrier == nil {
		return
	}
	var requests []wire.Message
	for _, q := range slices.Clone(b.requests) {
		switch {
		case q.Server != s || q.carrier != nil:
		case !carrier.Supports(q.Method):
			q.Answer(wire.Failure("", wire.CodeNoMethod, "The client does not support "+q.Method))
		default:
			requests = append(requests, q.Message)
			q.carrier, carrier.input.carried = carrier, append(carrier.input.carried, q)
		}
	}
	if requests != nil {
		b.suspend(carrier, requests)
	}
}

// suspend answers a call's request with input_required, while its work goes on. The client's retry takes the request's place.
func (b *bridge) suspend(c *call, requests []wire.Message) {
	handle := rand.Text()
	b.proxy.out.Send(wire.Message{ID: c.id, Result: era.AskForInput(requests, wire.Quote(handle))})
	c.id, c.input.handle = "", handle
	c.input.rounds++
	c.input.expiry = b.proxy.pool.After(backend.FollowUpTimeout, func() {
		if c.input.handle != handle {
			return
		}
		for _, q := range c.input.carried {
			q.Answer(wire.Failure("", wire.CodeInternal, "The client did not answer"))
		}
		b.proxy.cancel(c, "")
	})
}

// suspendedFor returns the call that a retry continues, or nil.
func (b *bridge) suspendedFor(retry *call) *call {
	if retry.State == "" {
		return nil
	}
	handle := wire.Unquote(retry.State)
	for c := range b.proxy.calls {
		if !c.attached() && c.input.handle == handle && c.Method == retry.Method {
			return c
		}
	}
	return nil
}

// resume gives a retry's input to the server, and makes the retry the request that gets the call's answer.
func (b *bridge) resume(c, retry *call) {
	c.input.expiry.Stop()
	c.id, c.Meta, c.input.handle = retry.id, retry.Meta, ""
	for at, q := range c.input.carried {
		q.carrier = nil
		if response := retry.Input(at); response != "" {
			q.Answer(wire.Message{Result: response})
		}
	}
	c.input.carried = nil
	if c.state == held {
		c.state = routing
		b.proxy.reply(c, c.input.held)
	}
}

// passNotification sends the client a server's notification, if its era and its open calls want it.
func (b *bridge) passNotification(s *backend.Server, message wire.Message) {
	wanted := true
	switch message.Method {
	case "notifications/progress":
		message.Params, wanted = b.currentProgress(s, message.Params)
	case "notifications/message":
		wanted = b.proxy.legacy || b.wantsLog(s, wire.Get(message.Params, "level"))
	case "notifications/elicitation/complete":
		wanted = b.proxy.legacy
	}
	if wanted {
		b.proxy.out.Send(message)
	}
}

// currentProgress follows a call that has been suspended: the client's retry is a new request, with a token of its own.
func (b *bridge) currentProgress(s *backend.Server, params string) (_ string, wanted bool) {
	token := wire.Get(params, "progressToken")
	for c := range b.proxy.calls {
		if c.Modern && c.input.rounds > 0 && c.isWith(s) && wire.SameID(token, wire.Get(c.exchange.Params, "_meta", "progressToken")) {
			current := wire.Get(c.Meta, "progressToken")
			return wire.Set(params, "progressToken", current), c.attached() && current != ""
		}
	}
	return params, true
}

// wantsLog reports whether an open modern call has asked a server for messages of this level.
func (b *bridge) wantsLog(s *backend.Server, level string) bool {
	for c := range b.proxy.calls {
		if least := c.LogLevel(); c.isWith(s) && least != "" && severity(level) >= severity(least) {
			return true
		}
	}
	return false
}
