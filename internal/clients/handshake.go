package clients

import (
	"slices"

	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

// A proxy cannot be sure which entry ran it, and its handshake may show that the file's own client did not.

// LauncherRules returns the rule that applies when the client that gives this name in its handshake is one whose rules
// we never read, or one that is not among the clients whose own file runs the proxy. With no such clients, that cannot be told.
func LauncherRules(name string, own []*Client) []policy.Rule {
	client := firstWith(func(client *Client) bool { return launch.Match(client.handshakeNames, name) })
	switch {
	case client == nil:
	case own != nil && !slices.Contains(own, client):
		return []policy.Rule{policy.Unread(launchedBy(client.Title), "")}
	case client.KeepsNames:
		return []policy.Rule{policy.Unread("of "+client.Title, "")}
	}
	return nil
}

func launchedBy(title string) string { return "of " + title + ", which runs another client's entry" }

// LauncherDefers reports whether the client that introduced itself by this name, and gave the proxy this
// environment, is known to be holding definitions back from its model until they are needed.
func LauncherDefers(name string, machine host.Machine) bool {
	return slices.ContainsFunc(all, func(client *Client) bool { return client.isDeferring != nil && client.isDeferring(name, machine) })
}

// DefersWholeDefinitions reports whether the proxy can tell when the client defers, and then lists tools whole.
func (c *Client) DefersWholeDefinitions() bool { return c.isDeferring != nil }

// IsAmong reports whether the client that gives this name in its handshake has one of these ids. No ids stand for any client.
func IsAmong(name string, ids []string) bool {
	return len(ids) == 0 || slices.ContainsFunc(all, func(client *Client) bool {
		return slices.Contains(ids, client.ID) && (name == client.ID || launch.Match(client.handshakeNames, name))
	})
}
