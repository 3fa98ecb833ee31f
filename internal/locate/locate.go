// Package locate finds the entry that launched a running proxy, and from it the servers to serve and their rules.
package locate

import (
	"cmp"
	"maps"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

// A Served is one server as a running proxy knows it.
type Served struct {
	Name string
	// Launch has Vars and Project filled from the entry that runs the proxy. Located is false if none was found.
	Launch  launch.Spec
	Located bool
	// Unavailable says why the server cannot be launched. The others of a hub are still served.
	Unavailable string
	// Include and Exclude are the filters in the server's entry, as globs; those of the command line are not among them.
	Include, Exclude []string
	// Rules are those under the server's own name, in a hub too.
	Rules []policy.Rule
	// Withholds reports whether the client keeps a tool that the proxy adds from its model. It is nil if that is not known.
	Withholds func(name string) bool
}

// A Serving is what a running proxy needs from the clients' files.
type Serving struct {
	Servers []Served
	// Absent says why an override has no server.
	Absent string
	// HubRules are the rules under the name of a hub's own entry. They concern the names that the hub lists.
	HubRules []policy.Rule
	// OwnClients are the clients whose own files hold the proxy's entry; see clients.LauncherRules. It is nil if none was found.
	OwnClients []*clients.Client
	// Approval, if not nil, is to be stored.
	Approval *discovery.HubApproval
	// Watched lists the files and folders, present or not, that it depends on. While none changes, the Serving holds.
	Watched []string
	// Repeatable is true if nothing but files and the proxy's own launch has decided it. Rules can also come from the
	// client's command line. Read then lists the files in which the entry was looked for, except the clients' state.
	Repeatable bool
	Read       []string
}

// ForProxy finds what the proxy with this command line serves, and under which rules.
// ancestors holds the command lines of the proxy's ancestors, nearest first.
// It runs at the start of every wrapped server, so it reads no more than it needs: in a mode that keeps tools' names,
// the client applies its own rules, and none is read unless results are limited.
func ForProxy(machine host.Machine, proxy launch.Proxy, ancestors [][]string) (*Serving, error) {
	if client, err := clients.ByID(proxy.Client); err == nil {
		machine = recallFolder(machine, client)
	}
	if proxy.FromProject {
		return newSearch(machine, clients.RunningProxy{Name: proxy.Name, Ancestors: ancestors}).serveOverridden(proxy)
	}
	if proxy.FromConfig() {
		return searchForFile(machine, proxy, ancestors).serveFile(proxy, machine.Dir)
	}
	// Any file may hold a copy of the entry, whose rules matter to a proxy that hides tools.
	hides := !proxy.Mode.KeepsNames()
	s := newSearch(machine, clients.RunningProxy{Name: proxy.Name, Ancestors: ancestors, SkipsLargeFiles: !hides})
	entry, exact := s.entryOf(proxy)
	if s.entriesLog.SkippedFile && !exact {
		s = newSearch(machine, clients.RunningProxy{Name: proxy.Name, Ancestors: ancestors})
		entry, exact = s.entryOf(proxy)
	}
	// The launch of a wrapped server is fixed: only its rules and filters need watching.
	if entry != nil && entry.Format.ExcludeKey != "" {
		s.env.Log.Watch(entry.Source.Path)
	}
	served := s.serveOne(proxy, entry, machine.Dir)
	if hides && proxy.Client != "" && !exact {
		// Migrate set this proxy up, so it is looking in the wrong place.
		served.Rules = append(served.Rules, policy.Unread("in the config that runs the proxy, which it cannot find", ""))
	}
	serving := &Serving{Servers: []Served{served}, Watched: s.env.Log.Watched()}
	if !hides && !proxy.MaxResult.Any() && proxy.Client == "" {
		serving.Repeatable, serving.Read = true, s.entriesLog.Lasting()
	}
	if hides && entry != nil {
		serving.OwnClients = s.book.OwnClients(entry)
	}
	return serving, nil
}

func withholding(entry *clients.Server, rules []policy.Rule) func(name string) bool {
	return func(name string) bool {
		admitted := entry.Entry.Include == nil || slices.Contains(entry.Entry.Include, name)
		return !admitted || launch.Match(entry.Exclude, name) || policy.Denies(rules, name)
	}
}

// serveOne describes the one server on a proxy's command line. entry runs the proxy, or is nil; dir is its folder.
func (s *search) serveOne(proxy launch.Proxy, entry *clients.Server, dir string) Served {
	served := Served{Name: proxy.Name, Launch: launch.Spec{Env: s.env.Machine.Environ, Dir: dir}, Located: entry != nil}
	switch {
	case proxy.Mode.KeepsNames():
	case entry == nil:
		served.Rules = s.book.OfEveryClient(proxy.Name)
	default:
		served.Rules = s.book.Around(entry, true)
	}
	if entry != nil {
		served.Name = cmp.Or(served.Name, entry.Name)
		served.Launch.Project, served.Launch.Capabilities = entry.Launch.Project, entry.Launch.Capabilities
		served.Launch.OwnsDir, served.Launch.StopGrace = entry.Launch.OwnsDir, entry.Launch.StopGrace
		served.Launch.ClientTimeout, served.Launch.ReadsAllProxy = entry.ClientTimeout(), entry.Launch.ReadsAllProxy
		served.Include, served.Exclude = entry.Include, entry.Exclude
		if proxy.MaxResult.Any() {
			served.Withholds = withholding(entry, s.book.Around(entry, true))
		}
		if entry.Client.Denial != nil {
			// The client reads its policy only at its own start, so no file is watched for this.
			served.Unavailable = entry.Client.Denial(s.env.Logging(s.entriesLog), entry)
		}
	}
	if len(proxy.Command) == 0 {
		var fault string
		served.Launch, fault = clients.ThroughURL(s.env.Machine, proxy, served.Launch)
		served.Unavailable = cmp.Or(served.Unavailable, fault)
		return served
	}
	served.Launch.Command, served.Launch.Args = proxy.Command[0], proxy.Command[1:]
	if entry == nil || entry.Format.SplitsCommand {
		clients.SplitCommandLine(s.env, &served.Launch)
	}
	if entry != nil {
		served.Launch.Vars = maps.Clone(entry.Launch.Vars)
		for name := range served.Launch.Vars {
			served.Launch.Vars[name] = s.env.Machine.Getenv(name)
		}
	}
	return served
}
