package workspace

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"mcpbudget/internal/jsondoc"
)

// geminiExtensions lists the manifests of the installed extensions.
func (w *Workspace) geminiExtensions() []source {
	var sources []source
	dir := under(w.geminiDir(), "extensions")
	for _, entry := range w.ReadDir(dir) {
		if !entry.IsDir {
			continue
		}
		root := under(dir, entry.Name)
		extension := source{path: under(root, "gemini-extension.json"), scope: Plugin, mixed: true,
			plugin: entry.Name, pluginRoot: root, locked: "it belongs to the extension " + entry.Name}
		enablement, _ := w.settings(ownClient(GeminiID), under(dir, "extension-enablement.json"))
		if w.geminiDisables(jsondoc.Strings(enablement.get(entry.Name, "overrides"))) {
			extension.ignored = "its extension is disabled"
		}
		sources = append(sources, extension)
	}
	return sources
}

// geminiDisables reads an extension's patterns. The last that covers the launch folder decides, and one that starts with ! switches off.
func (w *Workspace) geminiDisables(patterns []string) bool {
	system := w.machine.OS
	for _, text := range slices.Backward(patterns) {
		pattern, off := strings.CutPrefix(geminiPaths.normalize(system, text), "!")
		covers := func(dir string) bool { return wildcard(pattern, geminiPaths.asFolder(system, dir)) }
		if covers(w.machine.Dir) || covers(w.disk.realDir(w.machine.Dir)) {
			return off
		}
	}
	return false
}

// geminiMerge lays the entry that the settings have for a name over an extension's server of that name.
func geminiMerge(servers []*Server) {
	winners := map[string]*Server{}
	for _, server := range servers {
		if server.Scope != Plugin && winners[server.Name] == nil {
			winners[server.Name] = server
		}
	}
	for _, server := range servers {
		if own := winners[server.Name]; own != nil && server.Scope == Plugin && server.source.ignored == "" {
			own.fields, own.source.pluginRoot = geminiMerged(own.fields, server.fields), server.source.pluginRoot
			note(&own.Uneditable, "Gemini CLI merges it with the server of the extension "+server.source.plugin)
			server.partial = true
			delete(winners, server.Name)
		}
	}
	for _, server := range servers {
		if server.Scope != Plugin && onlyAdjusts(server.fields) {
			note(&server.source.ignored, "it only adjusts the server of an extension, and applies to none here")
		}
	}
}

// geminiMerged lets upper's keys win, except that variables are joined and neither filter can widen the other.
func geminiMerged(upper, lower gjson.Result) gjson.Result {
	if !upper.IsObject() {
		return upper
	}
	text := objectOf(slices.Concat(jsondoc.Members(upper), jsondoc.Members(lower)))
	both := func(key string) (own, theirs gjson.Result, ok bool) {
		own, theirs = jsondoc.Get(upper, key), jsondoc.Get(lower, key)
		return own, theirs, own.Type == gjson.JSON && theirs.Type == gjson.JSON
	}
	// Setting a plain key of an object cannot fail.
	if own, theirs, ok := both("env"); ok {
		text, _ = sjson.SetRaw(text, "env", merged(own, theirs).Raw)
	}
	if own, theirs, ok := both("excludeTools"); ok {
		text, _ = sjson.Set(text, "excludeTools", append(append([]string{}, jsondoc.Strings(theirs)...), jsondoc.Strings(own)...))
	}
	if own, theirs, ok := both("includeTools"); ok {
		unlisted := func(name string) bool { return !slices.Contains(jsondoc.Strings(own), name) }
		text, _ = sjson.Set(text, "includeTools", slices.DeleteFunc(append([]string{}, jsondoc.Strings(theirs)...), unlisted))
	}
	return gjson.Parse(text)
}

// onlyAdjusts tells an entry that is meant to lie over another from one that lacks its command by mistake.
func onlyAdjusts(fields gjson.Result) bool {
	members := jsondoc.Members(fields)
	return len(members) > 0 && !slices.ContainsFunc(members, func(member jsondoc.Member) bool {
		return !slices.Contains([]string{"includeTools", "excludeTools", "env", "headers", "cwd", "trust", "timeout", "description"}, member.Key.Str)
	})
}
