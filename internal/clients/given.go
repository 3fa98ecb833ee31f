package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/lazyfile"
)

// GivenSources returns the sources in the files that the user names, by client. The paths are absolute.
func GivenSources(e *Env, configs []string) (map[*Client][]Source, error) {
	given := map[*Client][]Source{}
	for _, path := range configs {
		if !e.Exists(path) {
			return nil, fmt.Errorf("%s: no such file; give --config the path of a client's MCP config", path)
		}
		client := ForFile(e, path, e.Clients)
		for _, source := range client.SourcesAt(e, path) {
			source.Locked = ""
			if lazyfile.Is(path) {
				source.Locked = "it is in a lazy file, which is edited through its config"
			}
			given[client] = append(given[client], source)
		}
	}
	return given, nil
}

// ForFile tells whose format a file has, out of the clients with these ids or out of all: by its path, or else its shape.
func ForFile(e *Env, path string, ids []string) *Client {
	candidates := slices.DeleteFunc(slices.Clone(all), func(client *Client) bool {
		return len(ids) > 0 && !slices.Contains(ids, client.ID)
	})
	if len(candidates) == 1 {
		return candidates[0]
	}
	for _, client := range candidates {
		if _, found := cutEnding(lazyfile.Origin(path), slices.Concat(client.projectFiles, client.userFiles)); found {
			return client
		}
	}
	file, _ := e.ParseFile(path) // Reading it as a config reports the problem.
	for _, client := range candidates {
		if client.Format.recognizes != nil && client.Format.recognizes(file) {
			return client
		}
	}
	keys := serverMapKeys(file)
	if disk.IsTOML(path) {
		keys = []string{firstWith(func(client *Client) bool { return client.Format.toml }).Format.Key}
	}
	if len(keys) == 0 {
		return candidates[0]
	}
	candidates = append(slices.DeleteFunc(slices.Clone(candidates), func(client *Client) bool {
		return client.Format.Key != keys[len(keys)-1]
	}), candidates[0])
	for _, client := range candidates {
		text := file.Get(keys...).Raw
		if slices.ContainsFunc(client.Format.signs, func(sign string) bool { return strings.Contains(text, sign) }) {
			return client
		}
	}
	return candidates[0]
}

// cutEnding returns the folder in which path is one of the slash-separated endings.
func cutEnding(path string, endings []string) (folder string, found bool) {
	for _, ending := range endings {
		if folder, found := strings.CutSuffix(path, filepath.FromSlash("/"+ending)); found {
			return filepath.Clean(folder + string(filepath.Separator)), true
		}
	}
	return "", false
}

// SourcesAt returns the maps of servers in a file that the user names, or in the lazy file of one, as the client reads them.
func (c *Client) SourcesAt(e *Env, path string) []Source {
	origin := lazyfile.Origin(path)
	realOrigin := e.RealPath(origin)
	var sources []Source
	for _, source := range c.Sources(e) {
		if source.Path != "" && e.RealPath(source.Path) == realOrigin {
			source.Path = path
			sources = append(sources, source)
		}
	}
	if len(sources) > 0 {
		return sources
	}
	file, _ := e.ParseFile(path) // Reading it as a config reports the problem.
	other := Source{Path: path, Keys: serverMapKeys(file), Scope: User}
	_, placed := cutEnding(origin, slices.Concat(c.projectFiles, c.userFiles))
	other.loose = !placed
	if file.Get(c.Format.Key).Exists() {
		other.Keys = nil
	}
	if folder, found := cutEnding(origin, c.projectFiles); found && !e.IsHome(folder) {
		other.Scope, other.Project = Project, folder
	} else if e.SharedOnly {
		other.Scope = Project
	}
	if c.Format.maps != nil {
		return c.Format.maps(other.completed(c))
	}
	return []Source{other.completed(c)}
}
