package backend

import (
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// AncestryVariable holds the keys of the servers that the proxies above a process have started to list them.
const AncestryVariable = "MCPBUDGET_LEARNING"

// A Config says how to run one server.
type Config struct {
	Name   string
	Launch launch.Spec
	// Located is false if no config entry was found, so that the launch's variables and project are unknown.
	Located bool
	// Fixed is true if the launch comes from our own command line and environment, so that no edit can change it.
	Fixed bool
	// Unavailable says why the server cannot be started, or is "".
	Unavailable string
	// IdleTimeout and StartupTimeout are those that the user has set, or zero.
	IdleTimeout, StartupTimeout time.Duration
}

// IsAncestor reports whether a launch is that of a process above us. An entry can reach its own hub through a script.
func IsAncestor(ancestry string, spec launch.Spec) bool {
	return ancestry != "" && strings.Contains(ancestry, catalog.Key(spec))
}

// listingLaunch returns the launch of a server that is started only to be listed.
func (s *Server) listingLaunch() launch.Spec {
	spec := s.config.Launch
	spec.Env = append(slices.Clone(spec.Env), AncestryVariable+"="+s.pool.options.Ancestry+catalog.Key(spec))
	return spec
}

func (c Config) sameLaunch(other Config) bool {
	return c.Fixed || (c.Unavailable == other.Unavailable && c.Launch.SameRun(other.Launch))
}

// Configure keeps each server whose launch is unchanged, running or not, and replaces the others.
// It is called without the lock, and calls applied under it at the moment of the change.
func (p *Pool) Configure(configs []Config, applied func()) {
	p.loading.Lock()
	defer p.loading.Unlock()
	removed := map[string]*Server{}
	for _, s := range p.servers {
		removed[s.Name] = s
	}
	servers := make([]*Server, len(configs))
	for at, config := range configs {
		if s := removed[config.Name]; s != nil && config.sameLaunch(s.config) {
			servers[at] = s
			delete(removed, config.Name)
		} else {
			servers[at] = p.loadServer(config)
		}
	}
	p.Do(func() {
		p.servers = servers
		for at, s := range servers {
			config := configs[at]
			config.Launch = s.config.Launch
			s.config = config
			if s.catalog == nil && s.failures == 0 {
				s.learn()
			}
			s.startUnasked()
		}
		for _, s := range removed {
			s.retire()
		}
		applied()
	})
}

// loadServer makes a server from what the store knows of it. It runs without the lock.
func (p *Pool) loadServer(config Config) *Server {
	s := &Server{Name: config.Name, project: config.Launch.Project, pool: p, config: config, gone: make(chan struct{})}
	close(s.gone)
	switch {
	case config.Unavailable != "":
		p.options.Log.Printf(proxylog.Warn, "%s: %s", s.Name, config.Unavailable)
		s.noteError("cannot be started", config.Unavailable)
		return s
	case config.Located:
		s.entry = p.options.Store.Entry(config.Launch)
	default:
		s.entry = p.options.Store.Guess(config.Launch)
	}
	s.stored, s.failedBefore, s.volatile = s.entry.Load(), s.entry.Failure() != nil, s.entry.Volatile()
	if s.stored != nil {
		s.doubt, s.catalog = s.entry.Doubt(s.stored), s.entry.For(p.client, s.stored)
	}
	return s
}

// SetClient says whom sessions are opened for, and serves the catalogs that this kind of client was last given.
// It is called without the lock.
func (p *Pool) SetClient(client upstream.Client) {
	p.loading.Lock()
	defer p.loading.Unlock()
	p.logs.SetClient(wire.Unquote(wire.Get(client.Info, "name")))
	variants := make([]*catalog.Catalog, len(p.servers))
	for at, s := range p.servers {
		var stored *catalog.Catalog
		p.Do(func() { stored = s.stored })
		if stored != nil {
			variants[at] = s.entry.For(client, stored)
		}
	}
	p.Do(func() {
		p.client, p.hasClient = client, true
		for at, s := range p.servers {
			if variants[at] != nil && s.stored != nil && variants[at] != s.catalog {
				s.setCatalog(variants[at])
			}
			s.startUnasked()
		}
	})
}
