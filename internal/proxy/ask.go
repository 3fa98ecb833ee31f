package proxy

import (
	"slices"
	"strconv"
	"time"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// The values of resultType.
const (
	complete      = "complete"
	inputRequired = "input_required"
)

const (
	// maxRounds is how often a modern server may ask a legacy client for input during one call.
	maxRounds = 32
	// rootsPause lets a server act on its roots before its first call: it does not say when it has.
	rootsPause = 50 * time.Millisecond
)

// questions are our open requests to a legacy client, by id.
type questions struct {
	lastQuestion int64
	open         map[string]func(response wire.Message)
}

// ask sends a request to a legacy client and returns its id.
func (p *proxy) ask(method, params string, answered func(response wire.Message)) string {
	if p.open == nil {
		p.open = map[string]func(wire.Message){}
	}
	p.lastQuestion++
	id := strconv.FormatInt(p.lastQuestion, 10)
	p.open[id] = answered
	p.out.Send(wire.Message{ID: id, Method: method, Params: params})
	return id
}

// answerQuestion reports whether a response was one that we were waiting for.
func (p *proxy) answerQuestion(response wire.Message) bool {
	id := wire.OwnID(response.ID)
	answered, ok := p.open[id]
	if ok {
		delete(p.open, id)
		answered(response)
	}
	return ok
}

// withdraw cancels those of the questions that are still open.
func (p *proxy) withdraw(ids ...string) {
	for _, id := range ids {
		if _, ok := p.open[id]; ok {
			delete(p.open, id)
			p.out.Send(wire.Message{Method: cancelled, Params: wire.Object("requestId", id)})
		}
	}
}

// inquiries are a legacy server's requests that have no answer yet, oldest first.
type inquiries struct{ asked []*inquiry }

type inquiry struct {
	request wire.Message
	// answer sends a response to the server, unless the inquiry is over.
	answer func(response wire.Message)
	// question is its id with a legacy client. For a modern one, carrier is the call whose result took it there.
	question string
	carrier  *call
}

// inquire passes a server's request to the client.
func (p *proxy) inquire(r *run, session *upstream.Session, request wire.Message) {
	q := &inquiry{request: request}
	r.asked = append(r.asked, q)
	var release func()
	if request.Method == "roots/list" && !r.served {
		// Connected directly, the server would have had its roots long before its first call.
		release = p.hold(r)
	}
	q.answer = func(response wire.Message) {
		if !r.forget(q) {
			return
		}
		response.ID = request.ID
		session.Send(response)
		if release != nil {
			p.after(rootsPause, release)
		}
	}
	if p.legacy {
		q.question = p.ask(request.Method, request.Params, q.answer)
		return
	}
	p.offerInquiries(r)
	p.expireUncarried(r, q)
}

func (r *run) forget(q *inquiry) bool {
	at := slices.Index(r.asked, q)
	if at >= 0 {
		r.asked, r.lastUsed = slices.Delete(r.asked, at, at+1), time.Now()
	}
	return at >= 0
}

func (p *proxy) serverCancelled(r *run, params string) {
	id := wire.Get(params, "requestId")
	for _, q := range r.asked {
		if wire.SameID(q.request.ID, id) {
			r.forget(q)
			p.withdraw(q.question)
			return
		}
	}
	if r.session != nil && r.session.Modern {
		p.listenEnded(r, wire.OwnID(id))
	}
}

func (p *proxy) withdrawInquiries(r *run) {
	for _, q := range r.asked {
		p.withdraw(q.question)
	}
	r.asked = nil
}

// gatherInput puts a modern server's input requests to a legacy client, and retries the call with the answers.
func (p *proxy) gatherInput(c *call, result string) {
	if c.rounds++; c.rounds > maxRounds {
		p.fail(c, c.run.server.Name+" asked for input more than "+strconv.Itoa(maxRounds)+" times in one call")
		return
	}
	var responses []string
	retry := func() {
		var given string
		if responses != nil {
			given = wire.Object(responses...)
		}
		p.transmit(c, wire.Set(c.sent, "inputResponses", given, "requestState", wire.Get(result, "requestState")))
	}
	c.questions = nil
	for key, request := range wire.Members(wire.Get(result, "inputRequests")) {
		method := wire.Unquote(wire.Get(request, "method"))
		params := withElicitationID(wire.Get(request, "params"), strconv.FormatInt(p.lastQuestion+1, 10))
		c.questions = append(c.questions, p.ask(method, params, func(response wire.Message) {
			if response.Error != "" {
				p.fail(c, "The client refused "+method+": "+complaint(response.Error))
			} else if responses = append(responses, key, response.Result); len(responses) == 2*len(c.questions) {
				retry()
			}
		}))
	}
	if c.questions == nil {
		retry()
	}
}

// withElicitationID adds the id that the legacy era requires of a request to visit a URL.
func withElicitationID(params, id string) string {
	if wire.Get(params, "mode") == `"url"` && wire.Get(params, "elicitationId") == "" {
		return wire.Set(params, "elicitationId", wire.Quote(id))
	}
	return params
}
