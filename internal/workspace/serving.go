package workspace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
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
	Rules []Rule
}

// A Serving is what a running proxy needs from the clients' files.
type Serving struct {
	Servers []Served
	// HubRules are the rules under the name of a hub's own entry. They concern the names that the hub lists.
	HubRules []Rule
	// OwnClients are the clients whose own files hold the proxy's entry; see LauncherRules. It is nil if none was found.
	OwnClients []*Client
	// Approval, if not nil, is to be stored.
	Approval *HubApproval
	// Watched lists the files and folders, present or not, that it depends on. While none changes, the Serving holds.
	Watched []string
}

// A focus narrows the reading to what one running proxy needs.
type focus struct {
	// name is the proxy's --name.
	name string
	// clientCommands holds the command lines of the proxy's ancestors.
	clientCommands [][]string
	// thorough is true when large files are read too, and skipped when one was not.
	thorough, skipped bool
}

// mayBe reports, from its text alone, whether an entry may be the one that runs the proxy.
func (f *focus) mayBe(entry *Server) bool {
	text := entry.fields.Raw
	return strings.Contains(text, "proxy") && (strings.Contains(text, f.name) || strings.Contains(text, `\`))
}

// ForProxy finds what the proxy with this command line serves, and under which rules.
// clientCommands holds the command lines of the proxy's ancestors, nearest first.
// It runs at the start of every wrapped server, so it reads no more than it needs: in a mode that keeps tools' names,
// the client applies its own rules, and none is read.
func ForProxy(machine Machine, proxy launch.Proxy, clientCommands [][]string) (*Serving, error) {
	if client, err := ClientByID(proxy.Client); err == nil {
		machine = recallFolder(machine, client)
	}
	if proxy.FromConfig() {
		return fileWorkspace(machine, proxy, &focus{clientCommands: clientCommands, thorough: true}).serveFile(proxy, machine.Dir)
	}
	var w *Workspace
	locate := func(thorough bool) (entry *Server, exact bool) {
		w = proxyWorkspace(machine, &focus{name: proxy.Name, clientCommands: clientCommands, thorough: thorough})
		entry, exact = w.entryOf(proxy)
		// The launch of a wrapped server is fixed: only its rules and filters need watching.
		if clear(w.disk.watched); entry != nil && entry.Format.ExcludeKey != "" {
			w.disk.watch(entry.source.path)
		}
		return entry, exact
	}
	// Any file may hold a copy of the entry, whose rules matter to a proxy that hides tools.
	hides := !proxy.Mode.KeepsNames()
	entry, exact := locate(hides)
	if w.focus.skipped && !exact {
		entry, exact = locate(true)
	}
	served := w.serveOne(proxy, entry, machine.Dir)
	if hides && proxy.Client != "" && !exact {
		served.Rules = append(served.Rules, entryNotFound())
	}
	serving := w.serving(served)
	if hides && entry != nil {
		serving.OwnClients = w.ownClientsOf(entry)
	}
	return serving, nil
}

// ProxyRoot returns the top folder of the project whose client has launched a proxy.
func ProxyRoot(machine Machine) string { return proxyWorkspace(machine, nil).Root }

// proxyWorkspace returns the workspace of the client that launched a proxy. That is not always around the proxy's
// working folder: Cursor starts personal servers in the home, and an entry may have a cwd.
func proxyWorkspace(machine Machine, focus *focus) *Workspace {
	named := append(strings.Split(machine.Getenv("WORKSPACE_FOLDER_PATHS"), ","), machine.Getenv("CLAUDE_PROJECT_DIR"))
	if machine.Getenv("GEMINI_CLI") != "" {
		named = append(named, machine.Getenv("PWD"))
	}
	named = slices.DeleteFunc(named, func(dir string) bool { return !filepath.IsAbs(dir) })
	w := newWorkspace(Options{Machine: machine})
	if len(w.folders) == 0 && len(named) > 0 {
		machine.Dir = filepath.Clean(named[0])
		w = newWorkspace(Options{Machine: machine})
	}
	for _, dir := range named {
		if dir = filepath.Clean(dir); dir != machine.Dir {
			w.addFolders(dir)
		}
	}
	w.focus, w.mute = focus, true
	return w
}

// addFolders makes the files of the project around dir apply too.
func (w *Workspace) addFolders(dir string) {
	for _, folder := range w.projectFolders(dir, w.rootOf(dir)) {
		if !slices.Contains(w.folders, folder) {
			w.folders = append(w.folders, folder)
		}
	}
}

func (w *Workspace) serving(servers ...Served) *Serving {
	watched := slices.DeleteFunc(w.disk.watchedPaths(), func(path string) bool {
		return strings.HasPrefix(path, inlinePrefix)
	})
	return &Serving{Servers: servers, Watched: watched}
}

// entryOf returns the entry that most likely launched this proxy, or nil.
// It is exact if it has the proxy's target and sets no variable that the proxy lacks.
func (w *Workspace) entryOf(proxy launch.Proxy) (best *Server, exact bool) {
	var bestFit []int
	for _, client := range clients {
		for _, server := range w.serversOf(client) {
			if fit := w.fit(server, proxy); slices.Compare(fit, bestFit) > 0 {
				best, bestFit = server, fit
			}
		}
	}
	return best, best != nil && bestFit[0] == score(true) && bestFit[1] == 0
}

// fit gives the evidence that server's entry launched this proxy, weightiest first. It is nil if it cannot have.
func (w *Workspace) fit(server *Server, proxy launch.Proxy) []int {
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
		ours, _ := throughURL(w.machine, proxy, launch.Spec{Env: w.machine.Environ})
		sameTarget = ours.URL == server.Launch.URL
	}
	if !sameTarget && proxy.Name == "" {
		return nil
	}
	missing, equal := 0, 0
	for name, value := range server.Launch.Vars {
		if ours, set := w.machine.Lookup(w.machine.Environ, name); !set {
			missing++
		} else if ours == value {
			equal++
		}
	}
	launchedBy := server.Client.marker != "" && w.machine.Getenv(server.Client.marker) != ""
	return []int{score(sameTarget), -missing, equal, len(server.Launch.Vars), score(launchedBy)}
}

func score(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// serveOne describes the one server on a proxy's command line. entry runs the proxy, or is nil; dir is its folder.
func (w *Workspace) serveOne(proxy launch.Proxy, entry *Server, dir string) Served {
	served := Served{Name: proxy.Name, Launch: launch.Spec{Env: w.machine.Environ, Dir: dir}, Located: entry != nil}
	switch {
	case proxy.Mode.KeepsNames():
	case entry == nil:
		served.Rules = w.rulesOf(clients, []string{proxy.Name})
	default:
		served.Rules = w.rulesAround(entry, true)
	}
	if entry != nil {
		note(&served.Name, entry.Name)
		served.Launch.Project, served.Launch.Capabilities = entry.Launch.Project, entry.Launch.Capabilities
		served.Launch.OwnsDir, served.Launch.StopGrace = entry.Launch.OwnsDir, entry.Launch.StopGrace
		served.Launch.ClientTimeout, served.Launch.ReadsAllProxy = entry.clientTimeout(), entry.Launch.ReadsAllProxy
		served.Include, served.Exclude = entry.Include, entry.Exclude
		if entry.Client.ID == ClaudeCodeID {
			served.Unavailable = w.claudeFiles().denial(entry)
		}
	}
	if len(proxy.Command) == 0 {
		var fault string
		served.Launch, fault = throughURL(w.machine, proxy, served.Launch)
		note(&served.Unavailable, fault)
		return served
	}
	served.Launch.Command, served.Launch.Args = proxy.Command[0], proxy.Command[1:]
	if entry == nil || entry.Format.Client == CursorID {
		w.splitCommandLine(&served.Launch)
	}
	if entry != nil {
		served.Launch.Vars = maps.Clone(entry.Launch.Vars)
		for name := range served.Launch.Vars {
			served.Launch.Vars[name] = w.machine.Getenv(name)
		}
	}
	return served
}
