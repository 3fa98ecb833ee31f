package proxy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// learningVariable holds the keys of the servers that proxies above a process are learning.
const learningVariable = "MCPBUDGET_LEARNING"

// serving is what the proxy takes from files.
type serving struct {
	// command is the command line, completed from the settings.
	command launch.Proxy
	hub     bool
	// hubRules are the rules under a hub's own name.
	hubRules []workspace.Rule
	servers  []*server

	watcher *watcher
	// broken holds the paths whose change made the reading fail. While only they change, the last good one holds.
	broken []string
	// unsure is set when something else has changed since, so that a new rule may be unread.
	unsure error
	// learnUntil is when a hub stops waiting for the servers that it is learning.
	learnUntil time.Time
	// worked is true when something since the last patrol may have left much garbage.
	worked bool
}

func (p *proxy) begin() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hub = p.options.Command.IsHub()
	return p.load()
}

// load reads the servers, rules and settings. With an error, nothing has changed.
func (p *proxy) load() error {
	began := time.Now()
	found, err := workspace.ForProxy(p.options.Machine, p.options.Command, p.options.ClientCommands)
	if err != nil {
		return err
	}
	if !p.hub && len(found.Servers) != 1 {
		return fmt.Errorf("%s does not define %s", p.options.Command.Config, p.options.Command.Name)
	}
	if err := checkNotNested(found.Servers, p.options.Machine.Environ); err != nil {
		return err
	}
	sources := settings.Sources{Dir: p.options.Machine.Dir, Root: found.Root}
	chosen, settingsErr := settings.Load(sources)
	command := chosen.Complete(p.options.Command, p.options.Command.Name)
	if err := p.log.setLevel(command.LogLevel); err != nil {
		return err
	}
	if settingsErr != nil {
		p.log.printf(warn, "%v", settingsErr)
	}
	p.command, p.hubRules = command, found.HubRules
	p.adopt(found.Servers, chosen)
	user, project := sources.Paths()
	p.watcher.close()
	p.watcher = newWatcher(slices.Concat(found.Watched, project, []string{user}), began)
	p.worked = p.worked || p.watcher.size() > largeReading
	return nil
}

// marked returns the launch with which a server is learned.
func marked(spec launch.Spec, environ []string) launch.Spec {
	spec.Env = append(slices.Clone(spec.Env), learningVariable+"="+learningAbove(environ)+catalog.Key(spec))
	return spec
}

func learningAbove(environ []string) (keys string) {
	for _, pair := range environ {
		if value, ok := strings.CutPrefix(pair, learningVariable+"="); ok {
			keys = value
		}
	}
	return keys
}

// checkNotNested refuses to serve the server that we are: an entry can reach a hub through a shell or a script.
func checkNotNested(servers []workspace.Served, environ []string) error {
	above := learningAbove(environ)
	for _, served := range servers {
		if above != "" && strings.Contains(above, catalog.Key(served.Launch)) {
			return fmt.Errorf("%s runs the hub that serves it: remove it from the hub's file", served.Name)
		}
	}
	return nil
}

// adopt keeps each server whose launch is unchanged, running or not, and replaces the others.
func (p *proxy) adopt(all []workspace.Served, chosen settings.Settings) {
	old := map[string]*server{}
	for _, s := range p.servers {
		old[s.Name] = s
	}
	p.servers = nil
	for _, served := range all {
		served.Name = cmp.Or(served.Name, filepath.Base(cmp.Or(served.Launch.Command, "server")))
		s := old[served.Name]
		// A wrapped server is launched from our own command line and environment, whatever its entry says by now.
		if s != nil && (!p.options.Command.FromConfig() || sameLaunch(s.Served, served)) {
			delete(old, served.Name)
			served.Launch = s.Launch
			s.Served = served
		} else {
			s = p.newServer(served)
		}
		s.settings = chosen.Complete(p.options.Command, served.Name)
		p.servers = append(p.servers, s)
		if s.catalog == nil && s.failures == 0 {
			p.learn(s)
		}
	}
	for _, s := range old {
		p.retire(s)
	}
	p.reshape()
}

func sameLaunch(a, b workspace.Served) bool {
	a.Launch.Env, b.Launch.Env = nil, nil
	return a.Unavailable == b.Unavailable && reflect.DeepEqual(a.Launch, b.Launch)
}

// refresh reads the files again if one has changed. It runs before a tool is routed or listed.
func (p *proxy) refresh() {
	changed := p.watcher.changed()
	if len(changed) == 0 {
		return
	}
	err := p.load()
	switch {
	case err == nil:
		p.broken, p.unsure = nil, nil
		return
	case p.broken == nil:
		p.broken = changed
		p.log.printf(failure, "%v; serving what was read before", err)
	case slices.ContainsFunc(changed, func(path string) bool { return !slices.Contains(p.broken, path) }):
		p.unsure = fmt.Errorf("the permission rules may have changed, and cannot be read until this is mended: %w", err)
	}
	p.watcher.accept(time.Now())
}
