package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
)

// A lazy file holds the servers that have moved out of a config, in that config's format and under the same keys.
// Beside each map of servers stands a marker, which may be left out while no server is isolated:
//
//	{"mcpbudget": {"version": 1, "isolated": ["db"]}, "mcpServers": {"db": {…}, "forge": {…}}}
//
// Only agents run the isolated servers; a hub serves the rest. Where a file has two maps, as the one beside
// ~/.claude.json may, their hubs must differ in --name.
const (
	LazyMarker   = launch.Program
	LazyVersion  = 1
	LazyIsolated = "isolated"
)

// LazyMarkerKeys returns the keys of the marker that belongs to the map of servers at mapKeys.
func LazyMarkerKeys(mapKeys []string) []string {
	return append(slices.Clone(mapKeys[:max(len(mapKeys)-1, 0)]), LazyMarker)
}

// LazyPath returns the path of the lazy file that belongs to the config at origin: mcp.lazy.json for mcp.json.
func LazyPath(origin string) string {
	extension := filepath.Ext(origin)
	return strings.TrimSuffix(origin, extension) + ".lazy" + extension
}

// originOf undoes LazyPath, and leaves any other path as it is.
func originOf(path string) string {
	extension := filepath.Ext(path)
	if stem, found := strings.CutSuffix(path, ".lazy"+extension); found {
		return stem + extension
	}
	return strings.TrimSuffix(path, ".lazy")
}

func isLazyPath(path string) bool { return originOf(path) != path }

// LazyDigest returns the --digest for a proxy that serves, from the map at mapKeys in the lazy file with this path
// and content, the named servers or else those of the hub. Formatting, comments and key order do not change it.
func LazyDigest(path string, content []byte, mapKeys, names []string) (string, error) {
	file := &File{Path: path, Source: content}
	if fault := file.parse(IsTOML(path)); fault != nil {
		return "", fmt.Errorf("%s: %w", path, fault)
	}
	return digestOf(selected(file, mapKeys, names)), nil
}

func digestOf(definitions []jsondoc.Member) string {
	hash := sha256.New()
	for _, definition := range slices.SortedFunc(slices.Values(definitions), func(a, b jsondoc.Member) int {
		return cmp.Compare(a.Key.Str, b.Key.Str)
	}) {
		hash.Write(canonical(definition.Key))
		hash.Write(canonical(definition.Value))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func isolatedNames(file *File, mapKeys []string) []string {
	return jsondoc.Strings(file.get(append(LazyMarkerKeys(mapKeys), LazyIsolated)...))
}

// selected returns the definitions with these names or, given none, those that are not isolated.
func selected(file *File, mapKeys, names []string) []jsondoc.Member {
	isolated := isolatedNames(file, mapKeys)
	return slices.DeleteFunc(slices.Clone(file.members(mapKeys...)), func(member jsondoc.Member) bool {
		if len(names) > 0 {
			return !slices.Contains(names, member.Key.Str)
		}
		return slices.Contains(isolated, member.Key.Str)
	})
}

// lazyConfig is config for a file that a proxy serves. It refuses one that a later release wrote.
func (w *Workspace) lazyConfig(client *Client, source source) *File {
	file := w.config(client, source.path)
	keys := append(LazyMarkerKeys(source.keys), "version")
	if version := file.get(keys...); version.Int() > LazyVersion {
		w.report(Problem{Rule: UnreadableConfig, Client: client.ID, File: source.path, Line: file.line(version, keys...),
			Message: "a newer mcpbudget wrote this file", Fix: "upgrade mcpbudget", Fatal: true})
		return nil
	}
	return file
}

// behind returns the servers that a proxy running with environ serves from file, and their digest.
// It leaves out entries that are hubs themselves.
func (w *Workspace) behind(client *Client, source source, file *File, names, environ []string) ([]*Server, string) {
	definitions := selected(file, source.keys, names)
	served := map[string]bool{}
	for _, definition := range definitions {
		served[definition.Key.Str] = true
	}
	var servers []*Server
	for _, server := range w.entries(client, source, file) {
		if served[server.Name] {
			if w.interpret(server, environ); !server.isHub() {
				servers = append(servers, server)
			}
		}
	}
	return servers, digestOf(definitions)
}

// isolatedServers returns the isolated servers that have moved out of origin, whose file may be gone.
func (w *Workspace) isolatedServers(client *Client, origin source, originFile *File) []*Server {
	if client.ID != ClaudeCodeID || origin.locked != "" || isLazyPath(origin.path) {
		return nil
	}
	source := origin
	source.path = LazyPath(origin.path)
	file := w.lazyConfig(client, source)
	names := isolatedNames(file, source.keys)
	if len(names) == 0 {
		return nil
	}
	if originFile == nil {
		originFile = &File{Path: origin.path, RealPath: w.RealPath(origin.path), Shared: file.Shared}
	}
	servers, _ := w.behind(client, source, file, names, w.machine.Environ)
	for _, server := range servers {
		server.Via = &Via{Mode: launch.Isolated, Origin: originFile, Keys: origin.keys}
		server.Proxy = &launch.Proxy{Name: server.Name, Config: source.path, Client: client.ID, Servers: []string{server.Name}}
	}
	return servers
}

// hubServers returns the servers behind a hub's entry.
func (w *Workspace) hubServers(hub *Server) []*Server {
	proxy, err := launch.Parse(hub.Launch.Args)
	if len(hub.Launch.Args) == 0 || err != nil {
		return nil
	}
	// The faults of a hub that the client does not start take nothing from a total.
	defer func(mute bool) { w.mute = mute }(w.mute)
	w.mute = w.mute || hub.State == Off || hub.State == Shadowed

	problem := Problem{Client: hub.Client.ID, File: hub.File.Path, Line: hub.Line}
	_, sources, err := w.hubSources(proxy, hub, hub.Launch.Dir)
	if err != nil {
		problem.Rule, problem.Fatal = UnreadableConfig, true
		problem.Message = fmt.Sprintf("the hub %q has no servers: %v", hub.Name, err)
		problem.Fix = "restore the file, or remove the entry"
		w.report(problem)
		return nil
	}
	file := w.lazyConfig(hub.Client, sources[0])
	if file == nil {
		return nil
	}
	servers, digest := w.behind(hub.Client, sources[0], file, proxy.Servers, hub.Launch.Env)
	via := &Via{Mode: launch.Hub, Origin: hub.File, Keys: hub.source.keys, Name: hub.Name, Line: hub.Line, Entry: hub.Entry}
	if via.Stale = proxy.Digest != "" && proxy.Digest != digest; via.Stale {
		problem.Rule, problem.Fix = InvalidEntry, staleDigestFix
		problem.Message = fmt.Sprintf("%s has changed since the hub %q was written, so it will not start", filepath.Base(file.Path), hub.Name)
		w.report(problem)
	}
	for _, server := range servers {
		server.Via, server.Proxy, server.Scope = via, hub.Proxy, hub.Scope
		note(&server.Uneditable, hub.Uneditable)
		// A running hub keeps such a server, to tell the model why it cannot be used.
		if missing := w.missingApproval(hub.RuleName, server); missing != "" && w.focus == nil {
			server.turnOff(missing)
		}
		if hub.State != Active && server.State != Off {
			server.State, server.Reason = hub.State, fmt.Sprintf("its hub %q does not start: %s", hub.Name, hub.Reason)
		}
	}
	return servers
}

const staleDigestFix = "review the change, then run `mcpbudget migrate --apply` with the --hub or --isolate that made the entry"

// hubSources finds the file that a proxy running in dir serves, whose format it has, and its maps of servers.
// hub is the entry that runs the proxy, or nil.
func (w *Workspace) hubSources(proxy launch.Proxy, hub *Server, dir string) (*Client, []source, error) {
	// Searching up from the launch folder could meet the lazy file of a nested project first.
	if hub != nil && LazyPath(hub.source.path) == under(hub.source.project, proxy.Config) {
		dir = hub.source.project
	}
	path, err := w.findConfig(proxy.Config, dir)
	if err != nil {
		return nil, nil, err
	}
	ownLazyFile := hub != nil && w.RealPath(path) == w.RealPath(LazyPath(hub.source.path))
	var client *Client
	switch {
	case proxy.Client != "":
		if client, err = ClientByID(proxy.Client); err != nil {
			return nil, nil, err
		}
	case ownLazyFile:
		client = ownClient(hub.Format.Client)
	default:
		client = w.clientOf(path, nil)
	}
	if !ownLazyFile {
		return client, w.sourcesAt(client, path), nil
	}
	lazy := hub.source
	lazy.path, lazy.format = path, client.Format
	return client, []source{lazy}, nil
}

// findConfig resolves the --config of a proxy that runs in dir. With none, it is the user's Cursor config.
func (w *Workspace) findConfig(config, dir string) (string, error) {
	config = cmp.Or(config, "~/"+cursorFile)
	for _, folder := range append(slices.Collect(paths.Upward(dir)), w.folders...) {
		path := w.userPath(folder, config)
		if w.Options.SharedOnly && !paths.Within(w.Root, path) {
			return "", fmt.Errorf("%s is not among the project's files", config)
		}
		if w.disk.watch(path); w.disk.exists(path) {
			return path, nil
		}
		if filepath.IsAbs(config) || strings.HasPrefix(config, "~/") {
			return "", fmt.Errorf("%s does not exist", config)
		}
	}
	return "", fmt.Errorf("%s is not in the working folder or above it", config)
}
