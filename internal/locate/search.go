package locate

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/project"
	"mcpbudget/internal/rulebook"
)

// A search reads the clients' files for one running proxy. It interprets only the entries that may be the proxy's own.
type search struct {
	// env logs what the servers and their rules depend on, and entriesLog what the entries came from.
	env        *clients.Env
	entriesLog *clients.Log
	book       *rulebook.Book
	entries    map[*clients.Client][]*clients.Server
}

func newSearch(machine host.Machine, proxy clients.RunningProxy) *search {
	env := clients.NewEnv(projectOf(machine), clients.Request{Proxy: &proxy}).Logging(&clients.Log{})
	s := &search{env: env, entriesLog: &clients.Log{}, entries: map[*clients.Client][]*clients.Server{}}
	s.book = rulebook.New(env, s.entriesOf, func() *documents.Rules { return documents.ScanRules(env) })
	return s
}

// ProxyRoot returns the top folder of the project whose client has launched a proxy.
func ProxyRoot(machine host.Machine) string { return projectOf(machine).Root }

// projectOf returns the project of the client that launched a proxy. That is not always around the proxy's
// working folder: a client may start personal servers in the home, and an entry may have a cwd.
func projectOf(machine host.Machine) *project.Project {
	open := func(machine host.Machine) *project.Project {
		machine.Dir = machine.LaunchDir()
		return project.Open(machine, disk.New(nil), clients.ProjectSigns(), false)
	}
	named, found := clients.NamedFolders(machine), open(machine)
	if len(found.Folders) == 0 && len(named) > 0 {
		machine.Dir = named[0]
		found = open(machine)
	}
	for _, dir := range named {
		if dir != machine.Dir {
			found.AddFolders(dir)
		}
	}
	return found
}

// recallFolder returns machine with the client's folder variable, if the client has one and withheld it from the proxy.
// It is taken from the client's process, which some systems let us read.
func recallFolder(machine host.Machine, client *clients.Client) host.Machine {
	if value, _ := machine.Lookup(machine.ParentEnviron, client.FolderVariable); value != "" {
		machine.Withheld = []string{client.FolderVariable + "=" + value}
	}
	return machine
}

// searchForFile returns the search of a proxy that serves a file. A personal lazy file is beside its config, so a
// hub that cannot find its entry tries that file's folder as the client's.
func searchForFile(machine host.Machine, proxy launch.Proxy, ancestors [][]string) *search {
	s := newSearch(machine, clients.RunningProxy{Ancestors: ancestors})
	client, err := clients.ByID(proxy.Client)
	if err != nil || client.FolderVariable == "" || !filepath.IsAbs(proxy.Config) {
		return s
	}
	if entry, _ := s.entryOf(proxy); entry != nil {
		return s
	}
	machine.Withheld = []string{client.FolderVariable + "=" + filepath.Dir(proxy.Config)}
	beside := newSearch(machine, clients.RunningProxy{Ancestors: ancestors})
	if entry, _ := beside.entryOf(proxy); entry != nil {
		return beside
	}
	return s
}

// entriesOf returns the entries that client finds, and its isolated servers.
func (s *search) entriesOf(client *clients.Client) []*clients.Server {
	if _, done := s.entries[client]; !done {
		env := s.env.Logging(s.entriesLog)
		entries, isolated := discovery.Entries(env, client, client.Sources(env), interpretIfOurs)
		s.entries[client] = append(entries, isolated...)
	}
	return s.entries[client]
}

// interpretIfOurs interprets an entry only if, by its text, it may be the one that runs the proxy.
func interpretIfOurs(env *clients.Env, entry *clients.Server, environ []string) {
	text := entry.Text()
	if strings.Contains(text, "proxy") && (strings.Contains(text, env.Proxy.Name) || strings.Contains(text, `\`)) {
		clients.Interpret(env, entry, environ)
	}
}

// entryOf returns the entry that most likely launched this proxy, or nil.
// It is exact if it has the proxy's target and sets no variable that the proxy lacks.
func (s *search) entryOf(proxy launch.Proxy) (best *clients.Server, exact bool) {
	var bestFit []int
	for _, client := range clients.All() {
		for _, server := range s.entriesOf(client) {
			if fit := s.fit(server, proxy); slices.Compare(fit, bestFit) > 0 {
				best, bestFit = server, fit
			}
		}
	}
	return best, best != nil && bestFit[0] == score(true) && bestFit[1] == 0
}

// fit gives the evidence that server's entry launched this proxy, weightiest first. It is nil if it cannot have.
func (s *search) fit(server *clients.Server, proxy launch.Proxy) []int {
	theirs := server.Proxy
	if theirs == nil || server.Via != nil || theirs.Name != proxy.Name ||
		theirs.FromConfig() != proxy.FromConfig() || (len(theirs.Command) > 0) != (len(proxy.Command) > 0) {
		return nil
	}
	var sameTarget bool
	switch {
	case proxy.FromConfig():
		expanded, _ := launch.Parse(append([]string{"proxy"}, server.Launch.Args[min(1, len(server.Launch.Args)):]...))
		if expanded.Config != proxy.Config || expanded.Digest != proxy.Digest || !slices.Equal(expanded.Servers, proxy.Servers) {
			return nil
		}
		sameTarget = true
	case len(proxy.Command) > 0:
		sameTarget = slices.Equal(proxy.Command, theirs.Command) ||
			slices.Equal(proxy.Command, append([]string{server.Launch.Command}, server.Launch.Args...))
	default:
		ours, _ := clients.ThroughURL(s.env.Machine, proxy, launch.Spec{Env: s.env.Machine.Environ})
		sameTarget = ours.URL == server.Launch.URL
	}
	if !sameTarget && proxy.Name == "" {
		return nil
	}
	missing, equal := 0, 0
	for name, value := range server.Launch.Vars {
		if ours, set := s.env.Machine.Lookup(s.env.Machine.Environ, name); !set {
			missing++
		} else if ours == value {
			equal++
		}
	}
	launchedBy := server.Client.Marker != "" && s.env.Machine.Getenv(server.Client.Marker) != ""
	return []int{score(sameTarget), -missing, equal, len(server.Launch.Vars), score(launchedBy)}
}

func score(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
