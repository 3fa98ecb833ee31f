package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// givenSources returns the sources in Options.Configs, by client.
func (w *Workspace) givenSources() (map[*Client][]source, error) {
	given := map[*Client][]source{}
	for _, path := range w.Options.Configs {
		path = absolute(w.Options.Machine.Dir, path)
		if !w.disk.exists(path) {
			return nil, fmt.Errorf("%s: no such file; give --config the path of a client's MCP config", path)
		}
		client := w.clientOf(path, w.Options.Clients)
		for _, source := range w.sourcesAt(client, path) {
			if source.locked = ""; isLazyPath(path) {
				source.locked = "it is in a lazy file, which is edited through its config"
			}
			given[client] = append(given[client], source)
		}
	}
	return given, nil
}

// clientOf tells whose format a file has, out of the clients with these ids or out of all: by its path, or else its shape.
func (w *Workspace) clientOf(path string, ids []string) *Client {
	candidates := slices.DeleteFunc(slices.Clone(clients), func(client *Client) bool {
		return len(ids) > 0 && !slices.Contains(ids, client.ID)
	})
	if len(candidates) == 1 {
		return candidates[0]
	}
	for _, client := range candidates {
		if _, found := cutEnding(originOf(path), slices.Concat(client.projectFiles, client.userFiles)); found {
			return client
		}
	}
	file, _ := w.parseFile(path) // Reading it as a config reports the problem.
	keys := serverMapKeys(file)
	if IsTOML(path) {
		keys = []string{codexKey}
	}
	if len(keys) == 0 {
		return candidates[0]
	}
	candidates = append(slices.DeleteFunc(slices.Clone(candidates), func(client *Client) bool {
		return client.Format.Key != keys[len(keys)-1]
	}), candidates[0])
	for _, client := range candidates {
		text := file.get(keys...).Raw
		if slices.ContainsFunc(client.Format.signs, func(sign string) bool { return strings.Contains(text, sign) }) {
			return client
		}
	}
	return candidates[0]
}

// cutEnding returns the folder in which path is one of the slash-separated endings.
func cutEnding(path string, endings []string) (folder string, found bool) {
	for _, ending := range endings {
		if folder, found = strings.CutSuffix(path, filepath.FromSlash("/"+ending)); found {
			return filepath.Clean(folder + string(filepath.Separator)), true
		}
	}
	return "", false
}

// sourcesAt returns the maps of servers in a file that the user names, or in the lazy file of one, as client reads them.
func (w *Workspace) sourcesAt(client *Client, path string) []source {
	origin := originOf(path)
	realOrigin := w.RealPath(origin)
	var sources []source
	for _, source := range client.sources(w) {
		if source.path != "" && w.RealPath(source.path) == realOrigin {
			source.path = path
			sources = append(sources, source.completed(client))
		}
	}
	if len(sources) > 0 {
		return sources
	}
	file, _ := w.parseFile(path) // Reading it as a config reports the problem.
	other := source{path: path, keys: serverMapKeys(file), scope: User}
	_, placed := cutEnding(origin, slices.Concat(client.projectFiles, client.userFiles))
	other.loose = !placed
	if file.get(client.Format.Key).Exists() {
		other.keys = nil
	}
	if folder, found := cutEnding(origin, client.projectFiles); found && !w.isHome(folder) {
		other.scope, other.project = Project, folder
	} else if w.Options.SharedOnly {
		other.scope = Project
	}
	return []source{other.completed(client)}
}
