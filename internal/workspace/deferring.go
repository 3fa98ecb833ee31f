package workspace

import "slices"

// LauncherDefers reports whether the client that introduced itself by this name, and gave the proxy this
// environment, is known to be holding definitions back from its model until they are needed.
func LauncherDefers(name string, machine Machine) bool {
	return slices.ContainsFunc(clients, func(client *Client) bool { return client.isDeferring != nil && client.isDeferring(name, machine) })
}

// DefersWholeDefinitions reports whether the proxy can tell when the client defers, and then lists tools whole.
func (c *Client) DefersWholeDefinitions() bool { return c.isDeferring != nil }
