// Package rulebook gathers the rules that concern one server, from every client that may run it.
// The audit and the proxy both ask it, so they cannot disagree.
package rulebook

import (
	"slices"
	"sync"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/policy"
)

// A Book finds rules. It reads a client's files when their rules are first needed, and is not safe for concurrent use.
type Book struct {
	env        *clients.Env
	entriesOf  func(*clients.Client) []*clients.Server
	agentRules func() *documents.Rules
	// names holds the RuleName of each entry, by client.
	names map[*clients.Client]map[string]bool
}

// New returns a Book. entriesOf gives what a client finds by itself, and agentRules is called at most once.
func New(env *clients.Env, entriesOf func(*clients.Client) []*clients.Server, agentRules func() *documents.Rules) *Book {
	return &Book{env, entriesOf, sync.OnceValue(agentRules), map[*clients.Client]map[string]bool{}}
}

// OfEveryClient returns the rules of a proxy that finds no entry, and so may have been launched by any client.
func (b *Book) OfEveryClient(name string) []policy.Rule {
	return b.rulesOf(clients.All(), []string{name})
}

// ForCall returns what `call` heeds of one client besides OfEveryClient: the rules that no proxy reads, and those
// that stand for sources that nothing reads.
func (b *Book) ForCall(client *clients.Client, name string) []policy.Rule {
	return append(b.withShortFiles(policy.Find(client.CallRules(b.env), name)), b.unreadRules([]*clients.Client{client}, name)...)
}

// Around returns the rules for a server that is wrapped in place. found is false if a proxy cannot find the entry.
func (b *Book) Around(entry *clients.Server, found bool) []policy.Rule {
	names := b.ruleNamesOf(entry)
	if !found {
		return slices.Concat(b.rulesOf(clients.All(), names), entry.FilterRules(), entry.UnreadInPlace())
	}
	owners := b.owners(names, entry.Client)
	return slices.Concat(b.rulesOf(owners, names), entry.FilterRules(), b.unreadRules(owners, entry.RuleName), entry.UnreadInPlace())
}

// Behind returns the rules under the own name of a server in a file that the entry named hub serves.
func (b *Book) Behind(server *clients.Server, hub string, found bool) []policy.Rule {
	owners := clients.All()
	if found {
		owners = b.owners([]string{server.RuleName, hub}, server.Format.Owner())
	}
	rules := b.rulesOf(owners, []string{server.RuleName})
	if !lazyfile.Is(server.File.Path) {
		return rules
	}
	// A hook's script is given the tool's full name, and what cannot be read may hold it.
	for at, rule := range rules {
		rules[at].NeedsOwnName = rule.Effect == policy.Hook || rule.Effect == policy.Unknown
	}
	if found {
		rules = append(rules, b.unreadRules(owners, server.RuleName)...)
	}
	return rules
}

// ForHub returns the rules under the name of a hub's own entry, which concern the names that the hub lists.
func (b *Book) ForHub(client *clients.Client, name string) []policy.Rule {
	for _, entry := range b.entriesOf(client) {
		if entry.IsHub() && entry.RuleName == name {
			return b.Around(entry, true)
		}
	}
	return b.rulesOf(b.owners([]string{name}, client), []string{name})
}

// owners returns the clients that may have launched a proxy for an entry with one of these names.
// A proxy cannot be sure, so they are likeliest and every client that has such an entry.
func (b *Book) owners(names []string, likeliest *clients.Client) []*clients.Client {
	return slices.DeleteFunc(slices.Clone(clients.All()), func(client *clients.Client) bool {
		return client != likeliest && !b.hasEntry(client, names)
	})
}

func (b *Book) hasEntry(client *clients.Client, names []string) bool {
	if b.names[client] == nil {
		b.names[client] = map[string]bool{}
		for _, server := range b.entriesOf(client) {
			if server.Via == nil || server.Via.Mode == launch.Isolated {
				b.names[client][server.RuleName] = true
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return b.names[client][name] })
}

// copiesOf returns entry, which runs a proxy, and each entry that its proxy cannot tell from it by --name.
func (b *Book) copiesOf(entry *clients.Server) []*clients.Server {
	copies := []*clients.Server{entry}
	if entry.Proxy == nil || entry.Proxy.Name == "" {
		return copies
	}
	for _, client := range clients.All() {
		for _, other := range b.entriesOf(client) {
			if other != entry && other.Via == nil && other.Proxy != nil && other.Proxy.Name == entry.Proxy.Name {
				copies = append(copies, other)
			}
		}
	}
	return copies
}

// ruleNamesOf returns the names under which a proxy that this entry runs looks for rules.
func (b *Book) ruleNamesOf(entry *clients.Server) []string {
	var names []string
	for _, one := range b.copiesOf(entry) {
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

// OwnClients returns the clients in whose own files entry or a copy of it stands. It is not nil.
func (b *Book) OwnClients(entry *clients.Server) []*clients.Client {
	own := []*clients.Client{}
	for _, one := range b.copiesOf(entry) {
		if one.Format.Client == one.Client.ID {
			own = append(own, one.Client)
		}
	}
	return own
}

// rulesOf returns the rules for a server with these names, from owners and from the clients that run their servers too.
func (b *Book) rulesOf(owners []*clients.Client, names []string) []policy.Rule {
	var rules []policy.Rule
	for _, client := range clients.All() {
		if !slices.ContainsFunc(owners, client.RunsServersOf) {
			continue
		}
		for _, name := range names {
			rules = append(rules, policy.Find(client.Rules(b.env), name)...)
			if client.Agents != nil {
				rules = append(rules, b.agentRules().Of(name)...)
			}
		}
	}
	for _, client := range owners {
		for _, name := range names {
			rules = append(rules, policy.Find(client.BorrowedRules(b.env, owners), name)...)
		}
	}
	return b.withShortFiles(rules)
}

// unreadRules returns the rules that stand for the unread sources of owners.
func (b *Book) unreadRules(owners []*clients.Client, name string) []policy.Rule {
	var rules []policy.Rule
	for _, client := range owners {
		rules = append(rules, policy.Find(client.UnreadRules(b.env), name)...)
	}
	return b.withShortFiles(rules)
}

func (b *Book) withShortFiles(rules []policy.Rule) []policy.Rule {
	for at, rule := range rules {
		rules[at].ShortFile = b.env.ShortPath(rule.File)
	}
	return rules
}
