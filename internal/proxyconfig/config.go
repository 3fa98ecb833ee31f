// Package proxyconfig reads what a running proxy takes from files (its servers, their rules and the settings),
// and notices when those files change.
package proxyconfig

import (
	"slices"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// A Config is one reading of the files. It is never changed once made.
type Config struct {
	// command is the command line, completed from the settings.
	command launch.Proxy
	machine host.Machine
	servers []server
	// hubRules are the rules under a hub's own name.
	hubRules []policy.Rule
	// ownClients are those whose own files hold our entry.
	ownClients []*clients.Client
	// interim holds, by name, the rules that were read while the file of servers could not be.
	interim map[string][]policy.Rule
	// These are as in locate.Serving, and watched has the settings too.
	repeatable    bool
	watched, read []string
}

type server struct {
	locate.Served
	settings launch.Proxy
}

// Live reports whether an edit has to hold for the very next call: the proxy enforces rules, or serves a file.
// A wrapped server whose tools keep their names is under the client's own rules, so its calls need no look at any file.
func (c *Config) Live() bool { return c.followsFile() || !c.command.Mode.KeepsNames() }

// followsFile reports whether an edit can change a launch. An override keeps the one that it started with, as its client would.
func (c *Config) followsFile() bool { return c.command.FromConfig() && !c.command.FromProject }

// Repeatable reports whether the same launch gets the same Config for as long as its Files stay as they are.
func (c *Config) Repeatable() bool { return c.repeatable && c.interim == nil }

// Files lists those whose edits a running proxy follows, and the others that were read.
func (c *Config) Files() (watched, read []string) { return c.watched, c.read }

// Backends says how to run each server.
func (c *Config) Backends() []backend.Config {
	configs := make([]backend.Config, len(c.servers))
	for at, s := range c.servers {
		configs[at] = backend.Config{
			Name: s.Name, Launch: s.Launch, Located: s.Located, Fixed: !c.followsFile(), Unavailable: s.Unavailable,
			IdleTimeout: s.settings.IdleTimeout, StartupTimeout: s.settings.StartupTimeout,
		}
	}
	return configs
}

// Surface returns the arguments of surface.Build. catalogs are those of the servers, in the order of Backends.
func (c *Config) Surface(catalogs []*catalog.Catalog, clientInfo string) ([]surface.Server, surface.Options) {
	launcher := wire.Unquote(wire.Get(clientInfo, "name"))
	launcherRules := clients.LauncherRules(launcher, c.ownClients)
	servers := make([]surface.Server, len(c.servers))
	for at, s := range c.servers {
		servers[at] = surface.Server{
			Name: s.Name, Catalog: catalogs[at], Rules: slices.Concat(s.Rules, c.interim[s.Name], launcherRules), Pin: s.settings.Pin,
			MaxResult: s.settings.MaxResult,
			Filters: []surface.Filter{
				{Include: s.settings.Include, Exclude: s.settings.Exclude},
				{Include: s.Include, Exclude: s.Exclude},
			},
		}
	}
	return servers, surface.Options{
		Mode: c.command.Mode, Hub: c.command.IsHub() || len(servers) == 0, PrefixTools: c.command.PrefixTools,
		ClientDefers: clients.LauncherDefers(launcher, c.machine),
		HubRules:     slices.Concat(c.hubRules, c.interim[launch.Program], launcherRules),
		Withholds:    c.withholds,
	}
}

func (c *Config) withholds(tool string) bool {
	if c.command.IsHub() {
		return policy.Denies(c.hubRules, tool)
	}
	only := c.servers[0]
	return policy.Denies(only.Rules, tool) || (only.Withholds != nil && only.Withholds(tool))
}
