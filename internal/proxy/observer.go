package proxy

import (
	"mcpbudget/internal/backend"
	"mcpbudget/internal/wire"
)

// An observer brings what happens in the pool to the connection.
type observer struct{ *proxy }

// StateChanged is the one place that lets the connection catch up with a change, whatever made it.
func (o observer) StateChanged() {
	o.announceChanges()
	o.wake()
	o.bridge.passRequests()
	o.scheduleRecord()
	if o.drained != nil && o.callsWhere((*call).attached) == nil {
		close(o.drained)
		o.drained = nil
	}
}

func (o observer) CatalogChanged() {
	o.dropView()
	o.noteGarbage()
}

func (o observer) ChangeAnnounced(method string) {
	if method != wire.ToolsChanged || !o.shown().Hides() {
		o.announce(method)
	}
}

// InstructionsChanged matters only if the client has been given the old ones, or been shown that there were none.
func (o observer) InstructionsChanged(s *backend.Server) {
	inHandshake := o.greeted && (!o.hub || !o.shown().Hides())
	o.misinstructed[s] = inHandshake || o.introduced[s.Name]
}

// Failed leaves the calls that wait for a server which was ready: they have not been sent, so its next process can take them.
func (o observer) Failed(s *backend.Server, problem string, starting bool) {
	for _, c := range o.callsWhere(func(c *call) bool { return c.isWith(s) || (starting && c.waitsFor(s)) }) {
		o.fail(c, problem)
	}
}

func (o observer) Notified(s *backend.Server, message wire.Message) {
	if message.Method == "notifications/resources/updated" {
		o.resourceUpdated(message)
	} else {
		o.bridge.passNotification(s, message)
	}
}

func (o observer) Requested(request *backend.Request) { o.bridge.addRequest(request) }

func (o observer) RequestClosed(request *backend.Request) { o.bridge.removeRequest(request) }
