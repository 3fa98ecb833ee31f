package proxyconfig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/backend"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/settings"
)

const (
	// A poll comes every pollPeriod, and every slowPollPeriod once there has been no Refresh for alertTimeout.
	pollPeriod     = time.Second
	slowPollPeriod = 5 * time.Second
	alertTimeout   = time.Minute
	// tidyPolls is how many polls leave enough garbage of their own to be worth a collection.
	tidyPolls = 256
	// largeReading is the size of the files from which reading them leaves much garbage, and slows the poll.
	// Claude Code's state can be 50 times that, and changes all the time.
	largeReading = 1 << 20
)

// Options say which proxy's files to read.
type Options struct {
	Command launch.Proxy
	Machine host.Machine
	// ClientCommands are the command lines of our ancestors, which may hold rules.
	ClientCommands [][]string
	Log            *proxylog.Logger
	// Apply is given each new Config, one at a time. large is true if reading it has left much garbage.
	Apply func(config *Config, large bool)
	// Done ends the polling.
	Done <-chan struct{}
}

// A Source keeps a Config up to date. It polls only once a Config has been Live. Its methods may be called concurrently.
type Source struct {
	options Options

	mu            sync.Mutex
	config        *Config
	watcher       *watcher
	polling       bool
	lastRefreshed time.Time
}

// NewSource returns a Source that has read nothing yet.
func NewSource(options Options) *Source {
	return &Source{options: options, config: &Config{}, watcher: &watcher{}, lastRefreshed: time.Now()}
}

// Load reads the files for the first time.
func (s *Source) Load() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.load()
}

// Refresh returns when every edit that was made before it has been applied.
func (s *Source) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastRefreshed = time.Now()
	s.reloadIfChanged()
}

// poll notices edits between requests, so that the client hears of a new list.
func (s *Source) poll() {
	timer := time.NewTimer(pollPeriod)
	for count := 1; ; count++ {
		select {
		case <-s.options.Done:
			s.mu.Lock()
			s.watcher.close()
			s.mu.Unlock()
			return
		case <-timer.C:
		}
		period, quiet := s.pollOnce()
		if quiet && count%tidyPolls == 0 {
			debug.FreeOSMemory()
		}
		timer.Reset(period)
	}
}

func (s *Source) pollOnce() (period time.Duration, quiet bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher.rest()
	s.reloadIfChanged()
	period = pollPeriod
	if time.Since(s.lastRefreshed) > alertTimeout {
		period = slowPollPeriod
	}
	return period + time.Duration(min(s.watcher.size()/largeReading, 30))*time.Second, time.Since(s.lastRefreshed) > pollPeriod
}

func (s *Source) reloadIfChanged() {
	if !s.watcher.changed() {
		return
	}
	began := time.Now()
	if err := s.load(); err != nil {
		if s.config.interim == nil {
			s.options.Log.Printf(proxylog.Error, "%v; still serving what was read before", err)
		}
		s.loadRules(began)
	}
}

// load reads the servers, rules and settings. With an error, nothing has changed.
func (s *Source) load() error {
	began, options := time.Now(), s.options
	sources := settings.Sources{Dir: options.Machine.Dir, Root: locate.ProxyRoot(options.Machine), Machine: &options.Machine}
	chosen, settingsErr := settings.Load(sources)
	command := chosen.Complete(options.Command, options.Command.Name)
	found, err := locate.ForProxy(options.Machine, command, options.ClientCommands)
	if err != nil {
		return err
	}
	if command.FromProject && s.config.command.FromProject {
		found.Servers = s.config.withRulesOf(found.Servers)
	}
	if found.Absent != "" && len(found.Servers) == 0 {
		options.Log.Printf(proxylog.Info, "%s offers no tools: %s", command.Name, found.Absent)
	}
	if command.FromProject && len(found.Servers) == 0 {
		command.Mode = launch.Passthrough
	} else if !command.IsHub() && len(found.Servers) != 1 {
		return fmt.Errorf("%s does not define %s", command.Config, command.Name)
	}
	config := &Config{command: command, machine: options.Machine, hubRules: found.HubRules, ownClients: found.OwnClients}
	for _, served := range found.Servers {
		if backend.IsAncestor(options.Machine.Getenv(backend.AncestryVariable), served.Launch) {
			return fmt.Errorf("%s runs the hub that serves it: remove it from the hub's file", served.Name)
		}
		served.Name = cmp.Or(served.Name, filepath.Base(cmp.Or(served.Launch.Command, "remote")))
		if at := slices.IndexFunc(s.config.servers, func(old server) bool { return old.Name == served.Name }); at >= 0 {
			served.Rules = slices.Concat(served.Rules, lostRules(s.config.servers[at].Rules, served.Rules))
		}
		config.servers = append(config.servers, server{served, chosen.Complete(options.Command, served.Name)})
	}
	if err := options.Log.SetLevel(command.LogLevel); err != nil {
		return err
	}
	if settingsErr != nil {
		options.Log.Printf(proxylog.Warn, "%v", settingsErr)
	}
	if approval := found.Approval; approval != nil {
		if err := atomicfile.Private(approval.Path, approval.Content); err != nil {
			options.Log.Printf(proxylog.Warn, "which servers this hub was approved with could not be stored: %v", err)
		}
	}
	user, project := sources.Paths()
	config.repeatable, config.read = found.Repeatable, found.Read
	config.watched = slices.Concat(found.Watched, project, []string{user})
	s.apply(config, slices.Clone(config.watched), began)
	return nil
}

// withRulesOf returns the server that an override started with, if any, under the rules that were found now.
func (c *Config) withRulesOf(found []locate.Served) []locate.Served {
	if len(c.servers) == 0 {
		return nil
	}
	kept := c.servers[0].Served
	if len(found) > 0 {
		kept.Rules = found[0].Rules
	}
	return []locate.Served{kept}
}

// lostRules returns the earlier rules of the files that now cannot be read at all. A file half written must lift no refusal.
func lostRules(before, now []policy.Rule) []policy.Rule {
	unreadable := map[string]bool{}
	for _, rule := range now {
		others, seen := unreadable[rule.File]
		unreadable[rule.File] = rule.Effect == policy.Unknown && (others || !seen)
	}
	return slices.DeleteFunc(slices.Clone(before), func(rule policy.Rule) bool {
		return !unreadable[rule.File] || rule.Effect == policy.Unknown
	})
}

// loadRules lets a new rule hold while the last good servers are served, by asking for each as if it were wrapped in place.
func (s *Source) loadRules(began time.Time) {
	names, watched := []string{launch.Program}, s.watcher.paths
	for _, server := range s.config.servers {
		names = append(names, server.Name)
	}
	config := *s.config
	config.interim = map[string][]policy.Rule{}
	for _, name := range names {
		wrapped := launch.Proxy{Name: name, Command: []string{name}}
		if found, err := locate.ForProxy(s.options.Machine, wrapped, s.options.ClientCommands); err == nil {
			config.interim[name], watched = found.Servers[0].Rules, append(watched, found.Watched...)
		}
	}
	s.apply(&config, watched, began)
}

// apply takes a Config whose files, at these paths, were read from the given time on.
func (s *Source) apply(config *Config, paths []string, began time.Time) {
	s.watcher.close()
	slices.Sort(paths)
	s.config, s.watcher = config, newWatcher(slices.Compact(paths), began)
	s.options.Apply(config, s.watcher.size() > largeReading)
	if config.Live() && !s.polling {
		s.polling = true
		go s.poll()
	}
}
