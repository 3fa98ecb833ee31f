package catalog

import (
	"context"
	"slices"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
)

// ListFor connects to a server as Measure does, and lists only its tools. It waits for late ones only if the tool
// of this name is missing. On success the caller must close the session.
func ListFor(ctx context.Context, spec launch.Spec, timeout time.Duration, options upstream.Options, name string) (*upstream.Session, []Tool, error) {
	starting, cancel := upstream.Within(ctx, timeout)
	defer cancel()
	changes := make(toolChanges, 1)
	options.Client.Capabilities, options.Receive = spec.Capabilities, changes.receive
	session, err := upstream.Connect(starting, spec, options)
	if err != nil {
		return nil, nil, err
	}
	greeted := time.Now()
	listenForTools(session)
	items, err := listAll(starting, session, "tools/list", "tools")
	if err != nil {
		session.Close(true)
		return nil, nil, err
	}
	c := (&Catalog{}).Greeted(session)
	for _, raw := range items {
		c.Tools = append(c.Tools, ParseTool(raw))
	}
	if !slices.ContainsFunc(c.Tools, func(tool Tool) bool { return tool.Name == name }) {
		c = changes.settle(ctx, session, c, greeted)
	}
	return session, c.Tools, nil
}
