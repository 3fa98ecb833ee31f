package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A claudePlugin is a plugin that is installed and enabled.
type claudePlugin struct{ name, root string }

const (
	claudePluginManifest  = ".claude-plugin/plugin.json"
	pluginFoldersVariable = "CLAUDE_CODE_PLUGIN_DIRS"
)

func (w *Workspace) claudePlugins() []claudePlugin {
	plugins := w.enabledPlugins()
	listed := cmp.Or(w.claude.env[pluginFoldersVariable], w.personal(w.machine.getenv(pluginFoldersVariable)))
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
				name, _, _ := strings.Cut(id, "@")
				if root := w.pluginRoot(id); root != "" {
					plugins = append(plugins, claudePlugin{name, root})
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
	return claudePlugin{cmp.Or(w.pluginManifest(root).get("name").Str, filepath.Base(root)), root}
}

// pluginManifest is nil for one that is absent or does not parse.
func (w *Workspace) pluginManifest(root string) *File {
	manifest, _ := w.settings(known(claudeCodeID), under(root, claudePluginManifest))
	return manifest
}

// pluginRoot returns the folder of the plugin's copy that applies to this project, or "".
func (w *Workspace) pluginRoot(id string) string {
	registry, unknown := w.settings(known(claudeCodeID), under(w.claudeDir(), "plugins/installed_plugins.json"))
	w.claude.unknown = append(w.claude.unknown, unknown...)
	listed := registry.get("plugins", id)
	root := jsondoc.Get(listed, "installPath").Str // The first version of the file had one copy of each.
	for _, installed := range jsondoc.Items(listed) {
		project := jsondoc.Get(installed, "projectPath").Str
		if root == "" || project == w.claude.project || slices.Contains(w.folders, project) {
			root = jsondoc.Get(installed, "installPath").Str
		}
	}
	return root
}

// pluginParts returns the paths of a plugin's files for one key of its manifest: the usual one, those that the manifest
// names, and the manifest itself if it holds the value inline.
func (w *Workspace) pluginParts(plugin claudePlugin, key, usual string) []string {
	paths := []string{under(plugin.root, usual)}
	value := w.pluginManifest(plugin.root).get(key)
	if value.IsObject() || key == "hooks" && value.IsArray() {
		paths = append(paths, under(plugin.root, claudePluginManifest))
	}
	for _, item := range append(jsondoc.Items(value), value) {
		if path := under(plugin.root, item.Str); item.Type == gjson.String && strings.HasSuffix(path, ".json") && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (w *Workspace) pluginSources(plugin claudePlugin) []source {
	var sources []source
	for _, path := range slices.Backward(w.pluginParts(plugin, "mcpServers", claudeProjectFile)) {
		file, problem := w.parseFile(path) // Reading its servers reports the problem.
		if file == nil && problem == nil {
			continue
		}
		one := source{path: path, scope: Plugin, plugin: plugin.name, pluginRoot: plugin.root,
			rulePrefix: "plugin:" + plugin.name + ":", locked: "it belongs to the plugin " + plugin.name}
		if !file.get("mcpServers").Exists() {
			one.keys = []string{}
		}
		sources = append(sources, one)
	}
	return sources
}
