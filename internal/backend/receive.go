package backend

import (
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// rootsPause lets a server act on its roots before its first call: it does not say when it has.
const rootsPause = 50 * time.Millisecond

// A Request is one that a legacy server has made.
type Request struct {
	Server *Server
	wire.Message

	run     *run
	session *upstream.Session
	// unblock is set if calls wait for the answer.
	unblock func()
}

// Answer sends the response, unless the request is closed.
func (q *Request) Answer(response wire.Message) {
	if !slices.Contains(q.run.requests, q) {
		return
	}
	q.close()
	response.ID = q.ID
	q.session.Send(response)
	if q.unblock != nil {
		q.run.pool.After(rootsPause, q.unblock)
	}
}

func (q *Request) close() {
	r := q.run
	r.requests = slices.DeleteFunc(r.requests, func(other *Request) bool { return other == q })
	r.lastUsed = time.Now()
	r.pool.options.Observer.RequestClosed(q)
}

// receive takes a request or a notification. The run has no session yet if its handshake is still going on.
func (r *run) receive(session *upstream.Session, message wire.Message) {
	if r.over() {
		return
	}
	// A server that announces a change whenever it is listed is only echoing us.
	if r.unchanged < freeListings || !strings.HasSuffix(message.Method, "/list_changed") {
		r.lastUsed = time.Now()
	}
	if message.ID != "" {
		r.takeRequest(session, message)
		return
	}
	switch message.Method {
	case wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged:
		r.listChanged(message.Method)
	case "notifications/subscriptions/acknowledged":
		r.acknowledge(wire.OwnID(wire.Get(message.Params, "_meta", wire.MetaSubscriptionID)))
	case wire.Cancelled:
		r.cancelled(wire.Get(message.Params, "requestId"))
	default:
		r.pool.options.Observer.Notified(r.server, message)
	}
}

func (r *run) takeRequest(session *upstream.Session, message wire.Message) {
	q := &Request{Server: r.server, Message: message, run: r, session: session}
	r.requests = append(r.requests, q)
	if message.Method == "roots/list" && !r.served {
		// Connected directly, the server would have had its roots long before its first call.
		q.unblock = r.blockCalls()
	}
	r.pool.options.Observer.Requested(q)
}

// cancelled takes the server's word that it has withdrawn a request of its own, or ended a subscription.
func (r *run) cancelled(id string) {
	if at := slices.IndexFunc(r.requests, func(q *Request) bool { return wire.SameID(q.ID, id) }); at >= 0 {
		r.requests[at].close()
	} else if r.server.Modern() {
		r.subscriptionEnded(wire.OwnID(id))
	}
}
