package catalog

import (
	"context"
	"slices"
	"time"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

const (
	// settleTimeout is how long after its handshake, or its last new tools, a server is watched for more.
	settleTimeout = 500 * time.Millisecond
	// LateToolsTimeout is the longest that a server's tools are waited for after its first listing.
	LateToolsTimeout = 3 * time.Second
	// relistPause gathers a burst of announcements, and slows a server that makes one whenever it is listed.
	relistPause = 20 * time.Millisecond
)

// MayAddTools reports whether the server says that it announces changes to its tools.
func (c *Catalog) MayAddTools() bool { return announcesTools(c.Capabilities) }

func announcesTools(capabilities string) bool {
	return wire.Get(capabilities, "tools", "listChanged") == "true"
}

// toolChanges holds a value when a server has announced a change that has not been listed.
type toolChanges chan struct{}

// receive is the Options.Receive of a session that is only measured.
func (changes toolChanges) receive(session *upstream.Session, message wire.Message) {
	switch {
	case message.ID != "":
		session.AnswerAlone(message)
	case message.Method == "notifications/tools/list_changed":
		select {
		case changes <- struct{}{}:
		default:
		}
	}
}

// listenForTools subscribes to a modern server's changes, which it announces only to a listener, until the session ends.
func listenForTools(session *upstream.Session) {
	if session.Modern && announcesTools(session.Capabilities) {
		params := session.Client().Stamp(`{"notifications":{"toolsListChanged":true}}`)
		session.Start("subscriptions/listen", params, func(wire.Message, error) {})
	}
}

// settle returns the catalog once the server has stopped adding tools. greeted is when its handshake ended.
func (changes toolChanges) settle(ctx context.Context, session *upstream.Session, c *Catalog, greeted time.Time) *Catalog {
	if !c.MayAddTools() && len(changes) == 0 {
		return c
	}
	ctx, cancel := context.WithTimeout(ctx, LateToolsTimeout)
	defer cancel()
	quiet := greeted.Add(settleTimeout)
	if len(c.Tools) == 0 {
		// A server that offers tools and has none is probably not ready.
		quiet = greeted.Add(LateToolsTimeout)
	}
	for changes.await(ctx, quiet) {
		time.Sleep(relistPause)
		listed, err := List(ctx, session, c)
		if err != nil {
			break
		}
		if !slices.Equal(listed.Tools, c.Tools) {
			quiet = time.Now().Add(settleTimeout)
		}
		c = listed
		if time.Now().After(quiet) {
			break
		}
	}
	return c
}

// await reports whether a change has been announced by the deadline.
func (changes toolChanges) await(ctx context.Context, deadline time.Time) bool {
	if len(changes) > 0 {
		<-changes
		return true
	}
	select {
	case <-changes:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}
