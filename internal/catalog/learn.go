package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

const (
	// The limits on one list.
	maxPages     = 10_000
	maxListBytes = 128 << 20
	// maxBarrenPages in a row that bring nothing new end a list.
	maxBarrenPages = 100
	// extrasTimeout is how long prompts and resources may take after the tools have come.
	extrasTimeout = time.Second
)

// Learn connects to a server, stores what it offers or why it failed, and ends its process tree.
// The error says in a line or two, without secrets, what went wrong; see upstream.ErrNeedsAuth.
func (s Store) Learn(ctx context.Context, spec launch.Spec, timeout time.Duration) (*Catalog, error) {
	return s.LearnWith(ctx, spec, timeout, nil)
}

// LearnWith is Learn, and calls listed as Measure does.
func (s Store) LearnWith(ctx context.Context, spec launch.Spec, timeout time.Duration, listed func(*Catalog)) (*Catalog, error) {
	learned, session, err := Measure(ctx, spec, timeout, upstream.Options{StateDir: s.StateDir}, listed)
	if err != nil {
		if ctx.Err() == nil {
			s.Entry(spec).SaveFailure(err)
		}
		return nil, err
	}
	// The server ends first, so that what it writes to a file of its command line on the way out is no change.
	session.Close(true)
	s.Entry(spec).NoteStop(session)
	// A catalog that cannot be kept is still right.
	_ = s.Entry(spec).Save(learned)
	return learned, nil
}

// Measure connects to a server, declaring spec's capabilities, and lists what it offers, tools that come a moment late included.
// listed, if set, gets the first listing, so that other work can overlap the wait. On success the caller must close the session.
func Measure(ctx context.Context, spec launch.Spec, timeout time.Duration, options upstream.Options, listed func(*Catalog)) (*Catalog, *upstream.Session, error) {
	starting, cancel := upstream.Within(ctx, timeout)
	defer cancel()
	changes := make(toolChanges, 1)
	options.Client.Capabilities, options.Receive = spec.Capabilities, changes.receive
	launched := time.Now()
	session, err := upstream.Connect(starting, spec, options)
	if err != nil {
		return nil, nil, err
	}
	greeted := time.Now()
	listenForTools(session)
	first, err := List(starting, session, &Catalog{})
	if err != nil {
		session.Close(true)
		return nil, nil, err
	}
	first.Start = first.Learned.Sub(launched)
	if tree := session.Tree(); tree != nil {
		first.Memory = tree.Memory()
	}
	if listed != nil {
		listed(first)
	}
	return changes.settle(ctx, session, first, greeted), session, nil
}

// List asks a server for all that it offers. Only a failure to list tools is an error.
// The measurements, and any other list that does not come in time, are taken from previous.
func List(ctx context.Context, session *upstream.Session, previous *Catalog) (*Catalog, error) {
	c := previous.Greeted(session)
	extrasCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	var extras sync.WaitGroup
	extra := func(into *[]string, capability, method, key string) {
		if !c.Declares(capability) {
			*into = nil
			return
		}
		extras.Go(func() {
			if items, _ := listAll(extrasCtx, session, method, key); items != nil || (extrasCtx.Err() == nil && session.Err() == nil) {
				*into = items
			}
		})
	}
	// A server may answer in order, so the tools are asked for before any list that might hang.
	tools, err := listAll(ctx, session, "tools/list", "tools")
	if _, refused := errors.AsType[*upstream.Refusal](err); err != nil && (!refused || c.Declares("tools")) {
		return nil, err
	}
	c.Learned = time.Now()
	extra(&c.Prompts, "prompts", "prompts/list", "prompts")
	extra(&c.Resources, "resources", "resources/list", "resources")
	extra(&c.Templates, "resources", "resources/templates/list", "resourceTemplates")
	defer time.AfterFunc(extrasTimeout, abandon).Stop()
	c.Tools = make([]Tool, len(tools))
	for at, raw := range tools {
		c.Tools[at] = ParseTool(raw)
	}
	extras.Wait()
	return c, nil
}

// listAll follows a list's pages until a cursor is missing, comes again or leads to nothing new. With an error it returns what it has.
func listAll(ctx context.Context, session *upstream.Session, method, key string) ([]string, error) {
	var items []string
	pageOf := map[string]int{}
	cursors := map[string]bool{}
	params, size, lastNew := "{}", 0, 0
	for page := 1; page <= maxPages && size <= maxListBytes; page++ {
		result, err := session.Call(ctx, method, params)
		if err != nil {
			return items, err
		}
		size += len(result)
		var list, cursor string
		for name, value := range wire.Members(result) {
			switch name {
			case key:
				list = value
			case "nextCursor":
				cursor = value
			}
		}
		if list == "" || (list[0] != '[' && list != "null") {
			return items, fmt.Errorf("the answer to %s has no %q array", method, key)
		}
		for item := range wire.Items(list) {
			// A server that ignores the cursor sends a page again.
			pageOf[item] = cmp.Or(pageOf[item], page)
			if pageOf[item] == page && wire.IsObject(item) {
				items, lastNew = append(items, item), page
			}
		}
		if cursor == "" || cursor == "null" || (cursor == `""` && !session.Modern) || cursors[cursor] {
			return items, nil
		}
		if page-lastNew == maxBarrenPages {
			if items == nil {
				return nil, fmt.Errorf("%s does not end: its first %d pages are empty", method, page)
			}
			return items, nil
		}
		cursors[cursor] = true
		params = wire.Object("cursor", cursor)
	}
	return items, fmt.Errorf("%s does not end: it is over %d pages or %d MB", method, maxPages, maxListBytes>>20)
}
