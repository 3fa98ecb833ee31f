package workspace

import (
	"slices"

	"mcpbudget/internal/launch"
)

// A proxy cannot be sure which entry ran it, and its handshake may show that the file's own client did not.

// foreignClients are programs that run the servers in other clients' files, under rules that we do not read.
// The keys are globs for the names that they give in a handshake.
var foreignClients = map[string]string{"copilot-cli": "Copilot CLI", "qwen-c*": "Qwen Code"}

// LauncherRules returns the rule that applies when the client that gives this name in its handshake is one that we know,
// and is not among the clients whose own file runs the proxy. With no such clients, nothing can be told.
func LauncherRules(name string, own []*Client) []Rule {
	title := ""
	for glob, foreign := range foreignClients {
		if launch.Match([]string{glob}, name) {
			title = foreign
		}
	}
	for _, client := range clients {
		if launch.Match(client.handshakeNames, name) && !slices.Contains(own, client) {
			title = client.Title
		}
	}
	if title == "" || own == nil {
		return nil
	}
	return []Rule{unreadRule(launchedBy(title), "")}
}

func launchedBy(title string) string { return "of " + title + ", which runs another client's entry" }

// copiesOf returns entry, which runs a proxy, and each entry that its proxy cannot tell from it by --name.
func (w *Workspace) copiesOf(entry *Server) []*Server {
	copies := []*Server{entry}
	if entry.Proxy == nil || entry.Proxy.Name == "" {
		return copies
	}
	for _, client := range clients {
		for _, other := range w.serversOf(client) {
			if other != entry && other.Via == nil && other.Proxy != nil && other.Proxy.Name == entry.Proxy.Name {
				copies = append(copies, other)
			}
		}
	}
	return copies
}

// ruleNamesOf returns the names under which a proxy that this entry runs looks for rules.
func (w *Workspace) ruleNamesOf(entry *Server) []string {
	var names []string
	for _, one := range w.copiesOf(entry) {
		names = append(names, one.RuleName)
	}
	if entry.Proxy != nil && entry.Proxy.Name != "" {
		names = append(names, entry.Proxy.Name)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// ownClientsOf returns the clients in whose own files entry or a copy of it stands. It is not nil.
func (w *Workspace) ownClientsOf(entry *Server) []*Client {
	own := []*Client{}
	for _, one := range w.copiesOf(entry) {
		if one.Format.Client == one.Client.ID {
			own = append(own, one.Client)
		}
	}
	return own
}
