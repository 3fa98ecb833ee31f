package clients

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

// A claudePlugin is a plugin that is installed and enabled.
type claudePlugin struct {
	name, root string
	// listing is what its marketplace says of it. That has the keys of a manifest, and adds to the plugin's own.
	listing pluginPart
}

// A pluginPart is the value at keys in a JSON file.
type pluginPart struct {
	file string
	keys []string
}

const (
	claudePluginManifest  = ".claude-plugin/plugin.json"
	pluginFoldersVariable = "CLAUDE_CODE_PLUGIN_DIRS"
)

func (c *claudeFiles) findPlugins(e *Env) []claudePlugin {
	plugins := c.enabledPlugins(e)
	listed := cmp.Or(c.env[pluginFoldersVariable], e.Personal(e.Machine.Getenv(pluginFoldersVariable)))
	for _, folder := range slices.Concat(c.commandLine.plugins, filepath.SplitList(listed)) {
		// It is a plugin, with or without a manifest, or a folder of them.
		folder = e.UserPath(e.Machine.Dir, folder)
		plugins = slices.Concat(plugins, []claudePlugin{pluginAt(e, folder)}, pluginsIn(e, folder))
	}
	// A skill's folder with a manifest loads as a plugin.
	for _, skills := range append(e.InFolders(".claude/skills"), paths.Under(claudeDir(e), "skills")) {
		plugins = append(plugins, pluginsIn(e, skills)...)
	}
	return plugins
}

// enabledPlugins returns the installed plugins that the settings enable. The first layer to name one decides.
func (c *claudeFiles) enabledPlugins(e *Env) []claudePlugin {
	layers := slices.Clone(c.settings)
	for _, folder := range c.commandLine.addedFolders {
		for _, name := range []string{".claude/settings.local.json", ".claude/settings.json"} {
			file, _ := e.ParseFile(paths.Under(folder, name)) // Claude Code takes nothing else from it.
			layers = append(layers, file)
		}
	}
	var plugins []claudePlugin
	seen := map[string]bool{}
	for _, settings := range layers {
		for _, member := range settings.Members("enabledPlugins") {
			id := member.Key.Str
			if !seen[id] && (member.Value.Bool() || member.Value.IsArray()) {
				if plugin := c.installedPlugin(e, id); plugin.root != "" {
					plugins = append(plugins, plugin)
				}
			}
			seen[id] = true
		}
	}
	return plugins
}

// pluginsIn returns the subfolders of folder that have a manifest.
func pluginsIn(e *Env, folder string) []claudePlugin {
	var plugins []claudePlugin
	for _, entry := range e.ReadDir(folder) {
		if root := paths.Under(folder, entry.Name); entry.IsDir && e.Exists(paths.Under(root, claudePluginManifest)) {
			plugins = append(plugins, pluginAt(e, root))
		}
	}
	return plugins
}

func pluginAt(e *Env, root string) claudePlugin {
	manifest, _ := e.ParseFile(paths.Under(root, claudePluginManifest)) // Reading its parts reports the problem.
	return claudePlugin{name: cmp.Or(manifest.Get("name").Str, filepath.Base(root)), root: root}
}

// installedPlugin returns the plugin's copy that applies to this project. Its root is "" if there is none.
func (c *claudeFiles) installedPlugin(e *Env, id string) claudePlugin {
	path := paths.Under(claudeDir(e), "plugins/installed_plugins.json")
	registry, unknown := e.settings(claudeCodeID, path)
	c.unknown = append(c.unknown, unknown...)
	keys := []string{"plugins", id} // The first version of the file had one copy of each.
	for at, installed := range jsondoc.Items(registry.Get(keys...)) {
		project := jsondoc.Get(installed, "projectPath").Str
		named := func(folder string) bool { return claudePaths.same(e.Machine.OS, project, folder) }
		if at == 0 || named(c.project) || slices.ContainsFunc(e.Folders, named) {
			keys = []string{"plugins", id, strconv.Itoa(at)}
		}
	}
	name, _, _ := strings.Cut(id, "@")
	return claudePlugin{name, jsondoc.Get(registry.Get(keys...), "installPath").Str, pluginPart{path, append(keys, "entryDeclarations")}}
}

// pluginValues yields what a plugin's manifest and its listing have under key, and where.
func pluginValues(e *Env, plugin claudePlugin, key string) iter.Seq2[pluginPart, gjson.Result] {
	return func(yield func(pluginPart, gjson.Result) bool) {
		for _, part := range []pluginPart{{file: paths.Under(plugin.root, claudePluginManifest)}, plugin.listing} {
			file, _ := e.settings(claudeCodeID, part.file)
			part.keys = append(slices.Clone(part.keys), key)
			if !yield(part, file.Get(part.keys...)) {
				return
			}
		}
	}
}

// pluginParts returns where a plugin has its servers or its hooks: in the usual file, in those that it names, or inline.
func pluginParts(e *Env, plugin claudePlugin, key, usual string) []pluginPart {
	parts := []pluginPart{{paths.Under(plugin.root, usual), []string{key}}}
	for inline, value := range pluginValues(e, plugin, key) {
		if value.IsObject() || (key == "hooks" && value.IsArray()) {
			parts = append(parts, inline)
		}
		for _, name := range append(jsondoc.Strings(value), value.Str) {
			path := paths.Under(plugin.root, name)
			if strings.HasSuffix(name, ".json") && !slices.ContainsFunc(parts, func(part pluginPart) bool { return part.file == path }) {
				parts = append(parts, pluginPart{path, []string{key}})
			}
		}
	}
	return parts
}

func pluginSources(e *Env, plugin claudePlugin) []Source {
	var sources []Source
	for _, part := range slices.Backward(pluginParts(e, plugin, "mcpServers", claudeProjectFile)) {
		file, problem := e.ParseFile(part.file) // Reading its servers reports the problem.
		if file == nil && problem == nil {
			continue
		}
		if !file.Get(part.keys...).Exists() {
			part.keys = []string{}
		}
		sources = append(sources, Source{Path: part.file, Keys: part.keys, Scope: Plugin, plugin: plugin.name, pluginRoot: plugin.root,
			rulePrefix: "plugin:" + plugin.name + ":", Locked: "it belongs to the plugin " + plugin.name})
	}
	return sources
}
