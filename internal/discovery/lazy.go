package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/paths"
)

// lazyConfig is Env.Config for a file that a proxy serves. It refuses one that a later release wrote.
func lazyConfig(e *clients.Env, client *clients.Client, source clients.Source) *disk.File {
	file := e.Config(client, source.Path)
	keys := append(lazyfile.MarkerKeys(source.Keys), "version")
	if version := file.Get(keys...); version.Int() > lazyfile.Version {
		e.Log.Report(clients.Problem{Rule: clients.UnreadableConfig, Client: client.ID, File: source.Path, Line: file.Line(version, keys...),
			Message: "a newer mcpbudget wrote this file", Fix: "upgrade mcpbudget", Fatal: true})
		return nil
	}
	return file
}

// behind returns the servers that a proxy running with environ serves from file, and their digest.
// It leaves out entries that are hubs themselves.
func behind(e *clients.Env, client *clients.Client, source clients.Source, file *disk.File, names, environ []string, interpret clients.Interpreter) ([]*clients.Server, string) {
	definitions := lazyfile.Select(file, source.Keys, names)
	served := map[string]bool{}
	for _, definition := range definitions {
		served[definition.Key.Str] = true
	}
	var servers []*clients.Server
	for _, server := range client.Entries(e, source, file) {
		if !served[server.Name] {
			continue
		}
		interpret(e, server, environ)
		if !server.IsHub() {
			servers = append(servers, server)
		}
	}
	return servers, lazyfile.DigestOf(definitions)
}

// isolatedServers returns the isolated servers that have moved out of origin, whose file may be gone.
func isolatedServers(e *clients.Env, client *clients.Client, origin clients.Source, originFile *disk.File, interpret clients.Interpreter) []*clients.Server {
	if client.Agents == nil || origin.Locked != "" || lazyfile.Is(origin.Path) {
		return nil
	}
	source := origin
	source.Path = lazyfile.Path(origin.Path)
	file := lazyConfig(e, client, source)
	names := lazyfile.IsolatedNames(file, source.Keys)
	if len(names) == 0 {
		return nil
	}
	if originFile == nil {
		originFile = &disk.File{Path: origin.Path, RealPath: e.RealPath(origin.Path), Shared: file.Shared}
	}
	servers, _ := behind(e, client, source, file, names, e.Machine.Environ, interpret)
	for _, server := range servers {
		server.Via = &clients.Via{Mode: launch.Isolated, Origin: originFile, Keys: origin.Keys}
		server.Proxy = &launch.Proxy{Name: server.Name, Config: source.Path, Client: client.ID, Servers: []string{server.Name}}
	}
	return servers
}

// HubServers returns the servers behind a hub's entry.
func HubServers(e *clients.Env, hub *clients.Server, interpret clients.Interpreter) []*clients.Server {
	proxy, err := launch.Parse(hub.Launch.Args)
	if err != nil {
		return nil
	}
	problem := clients.Problem{Client: hub.Client.ID, File: hub.File.Path, Line: hub.Line}
	_, sources, err := HubSources(e, proxy, hub, hub.Launch.Dir)
	if err != nil {
		problem.Rule, problem.Fatal = clients.UnreadableConfig, true
		problem.Message = fmt.Sprintf("the hub %q has no servers: %v", hub.Name, err)
		problem.Fix = "restore the file, or remove the entry"
		e.Log.Report(problem)
		return nil
	}
	file := lazyConfig(e, hub.Client, sources[0])
	if file == nil {
		return nil
	}
	servers, digest := behind(e, hub.Client, sources[0], file, proxy.Servers, hub.Launch.Env, interpret)
	via := &clients.Via{Mode: launch.Hub, Origin: hub.File, Keys: hub.Source.Keys, Name: hub.Name, Line: hub.Line, Entry: hub.Entry}
	via.Stale = proxy.Digest != "" && proxy.Digest != digest
	if via.Stale {
		problem.Rule, problem.Fix = clients.InvalidEntry, staleDigestFix
		problem.Message = fmt.Sprintf("%s has changed since the hub %q was written, so it will not start", filepath.Base(file.Path), hub.Name)
		e.Log.Report(problem)
	}
	for _, server := range servers {
		server.Via, server.Proxy, server.Scope = via, hub.Proxy, hub.Scope
	}
	return servers
}

const staleDigestFix = "review the change, then run `mcpbudget migrate --apply` with the --hub or --isolate that made the entry"

// HubSources finds the file that a proxy running in dir serves, whose format it has, and its maps of servers.
// hub is the entry that runs the proxy, or nil.
func HubSources(e *clients.Env, proxy launch.Proxy, hub *clients.Server, dir string) (*clients.Client, []clients.Source, error) {
	// Searching up from the launch folder could meet the lazy file of a nested project first.
	if hub != nil && lazyfile.Path(hub.Source.Path) == paths.Under(hub.Source.Project, proxy.Config) {
		dir = hub.Source.Project
	}
	path, err := FindConfig(e, proxy.Config, dir)
	if err != nil {
		return nil, nil, err
	}
	ownLazyFile := hub != nil && e.RealPath(path) == e.RealPath(lazyfile.Path(hub.Source.Path))
	var client *clients.Client
	switch {
	case proxy.Client != "":
		client, err = clients.ByID(proxy.Client)
		if err != nil {
			return nil, nil, err
		}
	case ownLazyFile:
		client = hub.Format.Owner()
	default:
		client = clients.ForFile(e, path, nil)
	}
	if !ownLazyFile {
		return client, client.SourcesAt(e, path), nil
	}
	lazy := hub.Source
	lazy.Path, lazy.Format = path, client.Format
	return client, []clients.Source{lazy}, nil
}

// FindConfig resolves the --config of a proxy that runs in dir. With none, it is the default one.
func FindConfig(e *clients.Env, config, dir string) (string, error) {
	config = cmp.Or(config, clients.DefaultConfig)
	for _, folder := range append(slices.Collect(paths.Upward(dir)), e.Folders...) {
		path := e.UserPath(folder, config)
		if e.SharedOnly && !paths.Within(e.Root, path) {
			return "", fmt.Errorf("%s is not among the project's files", config)
		}
		e.Log.Watch(path)
		if e.Exists(path) {
			return path, nil
		}
		if filepath.IsAbs(config) || strings.HasPrefix(config, "~/") {
			return "", fmt.Errorf("%s does not exist", config)
		}
	}
	return "", fmt.Errorf("%s is not in the working folder or above it", config)
}

// FileServers returns the servers that a running proxy asks for. Of several maps, the first to have a name defines it.
func FileServers(e *clients.Env, proxy launch.Proxy, client *clients.Client, sources []clients.Source) ([]*clients.Server, error) {
	log := &clients.Log{}
	defer e.Log.Include(log)
	e = e.Logging(log)
	path := sources[0].Path
	var servers []*clients.Server
	taken := map[string]bool{}
	for _, source := range sources {
		file := lazyConfig(e, client, source)
		if file == nil {
			break
		}
		found, digest := behind(e, client, source, file, proxy.Servers, e.Machine.Environ, clients.Interpret)
		if proxy.Digest != "" && proxy.Digest != digest && len(found) > 0 {
			return nil, fmt.Errorf("%s: its servers have changed since this entry was written; %s", path, staleDigestFix)
		}
		for _, server := range found {
			if !taken[server.Name] {
				taken[server.Name] = true
				servers = append(servers, server)
			}
		}
	}
	var faults []error
	for _, problem := range log.Problems {
		if problem.Fatal {
			return nil, problem
		}
	}
	for _, name := range proxy.Servers {
		if !taken[name] {
			faults = append(faults, fmt.Errorf("%s: there is no server %q; add it, or correct --server", path, name))
		}
	}
	return servers, errors.Join(faults...)
}
