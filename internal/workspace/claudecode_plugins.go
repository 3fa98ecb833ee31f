package workspace

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A claudePlugin is a plugin that is installed and enabled.
type claudePlugin struct {
	name, root string
	// listing is what its marketplace says of it. That has the keys of a manifest, and adds to the plugin's own.
	listing pluginPart
}

// A pluginPart is the value at keys in a JSON file.
type pluginPart struct {
	path string
	keys []string
}

const (
	claudePluginManifest  = ".claude-plugin/plugin.json"
	pluginFoldersVariable = "CLAUDE_CODE_PLUGIN_DIRS"
)

func (w *Workspace) claudePlugins() []claudePlugin {
	plugins := w.enabledPlugins()
	listed := cmp.Or(w.claude.env[pluginFoldersVariable], w.personal(w.machine.Getenv(pluginFoldersVariable)))
	for _, folder := range slices.Concat(w.claude.commandLine.plugins, filepath.SplitList(listed)) {
		// It is a plugin, with or without a manifest, or a folder of them.
		folder = w.userPath(w.machine.Dir, folder)
		plugins = slices.Concat(plugins, []claudePlugin{w.pluginAt(folder)}, w.pluginsIn(folder))
	}
	// A skill's folder with a manifest loads as a plugin.
	for _, skills := range append(w.inFolders(".claude/skills"), under(w.claudeDir(), "skills")) {
		plugins = append(plugins, w.pluginsIn(skills)...)
	}
	return plugins
}

// enabledPlugins returns the installed plugins that the settings enable. The first layer to name one decides.
func (w *Workspace) enabledPlugins() []claudePlugin {
	layers := slices.Clone(w.claude.settings)
	for _, folder := range w.claude.commandLine.addedFolders {
		for _, name := range []string{".claude/settings.local.json", ".claude/settings.json"} {
			file, _ := w.parseFile(under(folder, name)) // Claude Code takes nothing else from it.
			layers = append(layers, file)
		}
	}
	var plugins []claudePlugin
	seen := map[string]bool{}
	for _, settings := range layers {
		for _, member := range settings.members("enabledPlugins") {
			id := member.Key.Str
			if !seen[id] && (member.Value.Bool() || member.Value.IsArray()) {
				if plugin := w.installedPlugin(id); plugin.root != "" {
					plugins = append(plugins, plugin)
				}
			}
			seen[id] = true
		}
	}
	return plugins
}

// pluginsIn returns the subfolders of folder that have a manifest.
func (w *Workspace) pluginsIn(folder string) []claudePlugin {
	var plugins []claudePlugin
	for _, entry := range w.ReadDir(folder) {
		if root := under(folder, entry.Name); entry.IsDir && w.disk.exists(under(root, claudePluginManifest)) {
			plugins = append(plugins, w.pluginAt(root))
		}
	}
	return plugins
}

func (w *Workspace) pluginAt(root string) claudePlugin {
	manifest, _ := w.parseFile(under(root, claudePluginManifest)) // Reading its parts reports the problem.
	return claudePlugin{name: cmp.Or(manifest.get("name").Str, filepath.Base(root)), root: root}
}

// installedPlugin returns the plugin's copy that applies to this project. Its root is "" if there is none.
func (w *Workspace) installedPlugin(id string) claudePlugin {
	path := under(w.claudeDir(), "plugins/installed_plugins.json")
	registry, unknown := w.settings(ownClient(ClaudeCodeID), path)
	w.claude.unknown = append(w.claude.unknown, unknown...)
	keys := []string{"plugins", id} // The first version of the file had one copy of each.
	for at, installed := range jsondoc.Items(registry.get(keys...)) {
		if project := jsondoc.Get(installed, "projectPath").Str; at == 0 || project == w.claude.project || slices.Contains(w.folders, project) {
			keys = []string{"plugins", id, strconv.Itoa(at)}
		}
	}
	name, _, _ := strings.Cut(id, "@")
	return claudePlugin{name, jsondoc.Get(registry.get(keys...), "installPath").Str, pluginPart{path, append(keys, "entryDeclarations")}}
}

// pluginValues yields what a plugin's manifest and its listing have under key, and where.
func (w *Workspace) pluginValues(plugin claudePlugin, key string) iter.Seq2[pluginPart, gjson.Result] {
	return func(yield func(pluginPart, gjson.Result) bool) {
		for _, part := range []pluginPart{{path: under(plugin.root, claudePluginManifest)}, plugin.listing} {
			file, _ := w.settings(ownClient(ClaudeCodeID), part.path)
			if part.keys = append(slices.Clone(part.keys), key); !yield(part, file.get(part.keys...)) {
				return
			}
		}
	}
}

// pluginParts returns where a plugin has its servers or its hooks: in the usual file, in those that it names, or inline.
func (w *Workspace) pluginParts(plugin claudePlugin, key, usual string) []pluginPart {
	parts := []pluginPart{{under(plugin.root, usual), []string{key}}}
	for inline, value := range w.pluginValues(plugin, key) {
		if value.IsObject() || key == "hooks" && value.IsArray() {
			parts = append(parts, inline)
		}
		for _, name := range append(jsondoc.Strings(value), value.Str) {
			path := under(plugin.root, name)
			if strings.HasSuffix(name, ".json") && !slices.ContainsFunc(parts, func(part pluginPart) bool { return part.path == path }) {
				parts = append(parts, pluginPart{path, []string{key}})
			}
		}
	}
	return parts
}

func (w *Workspace) pluginSources(plugin claudePlugin) []source {
	var sources []source
	for _, part := range slices.Backward(w.pluginParts(plugin, "mcpServers", claudeProjectFile)) {
		file, problem := w.parseFile(part.path) // Reading its servers reports the problem.
		if file == nil && problem == nil {
			continue
		}
		if !file.get(part.keys...).Exists() {
			part.keys = []string{}
		}
		sources = append(sources, source{path: part.path, keys: part.keys, scope: Plugin, plugin: plugin.name, pluginRoot: plugin.root,
			rulePrefix: "plugin:" + plugin.name + ":", locked: "it belongs to the plugin " + plugin.name})
	}
	return sources
}
