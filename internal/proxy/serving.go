package proxy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/atomicfile"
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
	// ownClients are those whose own files hold our entry.
	ownClients []*workspace.Client
	servers    []*server

	watcher *watcher
	// interim holds, by name, the rules that were read while the file of servers could not be.
	interim map[string][]workspace.Rule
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
	sources := settings.Sources{Dir: p.options.Machine.Dir, Root: workspace.ProxyRoot(p.options.Machine)}
	chosen, settingsErr := settings.Load(sources)
	command := chosen.Complete(p.options.Command, p.options.Command.Name)
	found, err := workspace.ForProxy(p.options.Machine, command, p.options.ClientCommands)
	if err != nil {
		return err
	}
	if !p.hub && len(found.Servers) != 1 {
		return fmt.Errorf("%s does not define %s", p.options.Command.Config, p.options.Command.Name)
	}
	if err := checkNotNested(found.Servers, p.options.Machine); err != nil {
		return err
	}
	if err := p.log.setLevel(command.LogLevel); err != nil {
		return err
	}
	if settingsErr != nil {
		p.log.printf(warn, "%v", settingsErr)
	}
	if approval := found.Approval; approval != nil {
		if err := atomicfile.Private(approval.Path, approval.Content); err != nil {
			p.log.printf(warn, "which servers this hub was approved with could not be stored: %v", err)
		}
	}
	p.command, p.hubRules, p.ownClients, p.interim = command, found.HubRules, found.OwnClients, nil
	p.adopt(found.Servers, chosen)
	user, project := sources.Paths()
	p.watch(slices.Concat(found.Watched, project, []string{user}), began)
	return nil
}

// marked returns the launch with which a server is learned.
func marked(spec launch.Spec, machine workspace.Machine) launch.Spec {
	spec.Env = append(slices.Clone(spec.Env), learningVariable+"="+machine.Getenv(learningVariable)+catalog.Key(spec))
	return spec
}

// checkNotNested refuses to serve the server that we are: an entry can reach a hub through a shell or a script.
func checkNotNested(servers []workspace.Served, machine workspace.Machine) error {
	above := machine.Getenv(learningVariable)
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
		served.Name = cmp.Or(served.Name, filepath.Base(cmp.Or(served.Launch.Command, "remote")))
		s := old[served.Name]
		if s != nil {
			served.Rules = slices.Concat(served.Rules, lostRules(s.Rules, served.Rules))
		}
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
		if p.greeted {
			p.confirmIfDoubtful(s)
		}
	}
	for _, s := range old {
		p.retire(s)
	}
	p.reshape()
}

// lostRules returns the earlier rules of the files that now cannot be read at all. A file half written must lift no refusal.
func lostRules(before, now []workspace.Rule) []workspace.Rule {
	unreadable := map[string]bool{}
	for _, rule := range now {
		others, seen := unreadable[rule.File]
		unreadable[rule.File] = rule.Effect == workspace.Unknown && (others || !seen)
	}
	return slices.DeleteFunc(slices.Clone(before), func(rule workspace.Rule) bool {
		return !unreadable[rule.File] || rule.Effect == workspace.Unknown
	})
}

func sameLaunch(a, b workspace.Served) bool {
	a.Launch.Env, b.Launch.Env = nil, nil
	return a.Unavailable == b.Unavailable && reflect.DeepEqual(a.Launch, b.Launch)
}

// refresh reads the files again if one has changed. It runs before a tool is routed or listed.
func (p *proxy) refresh() {
	if !p.watcher.changed() {
		return
	}
	began := time.Now()
	if err := p.load(); err != nil {
		if p.interim == nil {
			p.log.printf(failure, "%v; still serving what was read before", err)
		}
		p.loadRules(began)
	}
}

// loadRules lets a new rule hold while the last good servers are served, by asking for each as if it were wrapped in place.
func (p *proxy) loadRules(began time.Time) {
	names, watched := []string{launch.Program}, p.watcher.paths
	for _, s := range p.servers {
		names = append(names, s.Name)
	}
	p.interim = map[string][]workspace.Rule{}
	for _, name := range names {
		wrapped := launch.Proxy{Name: name, Command: []string{name}}
		if found, err := workspace.ForProxy(p.options.Machine, wrapped, p.options.ClientCommands); err == nil {
			p.interim[name], watched = found.Servers[0].Rules, append(watched, found.Watched...)
		}
	}
	p.watch(watched, began)
	p.reshape()
}

func (p *proxy) watch(paths []string, read time.Time) {
	p.watcher.close()
	slices.Sort(paths)
	p.watcher = newWatcher(slices.Compact(paths), read)
	p.worked = p.worked || p.watcher.size() > largeReading
}
