package workspace

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A claudePlugin is a plugin that is installed and enabled.
type claudePlugin struct{ name, root string }

const claudePluginManifest = ".claude-plugin/plugin.json"

func (w *Workspace) claudePlugins() []claudePlugin {
	var plugins []claudePlugin
	seen := map[string]bool{}
	for _, settings := range w.claude.settings {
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
	for _, root := range w.claude.commandLine.plugins {
		plugins = append(plugins, w.pluginAt(root)...)
	}
	// A skill's folder with a manifest loads as a plugin.
	for _, skills := range append(w.inFolders(".claude/skills"), under(w.claudeDir(), "skills")) {
		for _, entry := range w.ReadDir(skills) {
			if root := under(skills, entry.Name); entry.IsDir && w.disk.exists(under(root, claudePluginManifest)) {
				plugins = append(plugins, w.pluginAt(root)...)
			}
		}
	}
	return plugins
}

func (w *Workspace) pluginAt(root string) []claudePlugin {
	manifest, _ := w.settings(known(claudeCodeID), under(root, claudePluginManifest))
	if name := manifest.get("name").Str; name != "" {
		return []claudePlugin{{name, root}}
	}
	return nil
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
	manifest, _ := w.settings(known(claudeCodeID), under(plugin.root, claudePluginManifest))
	value := manifest.get(key)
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
