package clients

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
)

// geminiExtensions lists the manifests of the installed extensions.
func geminiExtensions(e *Env) []Source {
	var sources []Source
	dir := paths.Under(geminiDir(e), "extensions")
	for _, entry := range e.ReadDir(dir) {
		if !entry.IsDir {
			continue
		}
		root := paths.Under(dir, entry.Name)
		extension := Source{Path: paths.Under(root, "gemini-extension.json"), Scope: Plugin, mixed: true,
			plugin: entry.Name, pluginRoot: root, Locked: "it belongs to the extension " + entry.Name}
		enablement, _ := e.settings(geminiID, paths.Under(dir, "extension-enablement.json"))
		if geminiDisables(e, jsondoc.Strings(enablement.Get(entry.Name, "overrides"))) {
			extension.Ignored = "its extension is disabled"
		}
		sources = append(sources, extension)
	}
	return sources
}

// geminiDisables reads an extension's patterns. The last that covers the launch folder decides, and one that starts with ! switches off.
func geminiDisables(e *Env, patterns []string) bool {
	system := e.Machine.OS
	for _, text := range slices.Backward(patterns) {
		pattern, off := strings.CutPrefix(geminiPaths.normalize(system, text), "!")
		covers := func(dir string) bool { return wildcard(pattern, geminiPaths.asFolder(system, dir)) }
		if covers(e.Machine.Dir) || covers(e.RealDir(e.Machine.Dir)) {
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
		if own := winners[server.Name]; own != nil && server.Scope == Plugin && server.Source.Ignored == "" {
			own.fields, own.Source.pluginRoot = geminiMerged(own.fields, server.fields), server.Source.pluginRoot
			keepFirst(&own.Uneditable, "Gemini CLI merges it with the server of the extension "+server.Source.plugin)
			server.partial = true
			delete(winners, server.Name)
		}
	}
	for _, server := range servers {
		if server.Scope != Plugin && onlyAdjusts(server.fields) {
			keepFirst(&server.Source.Ignored, "it only adjusts the server of an extension, and applies to none here")
		}
	}
}

// geminiMerged lets upper's keys win, except that variables are joined and neither filter can widen the other.
func geminiMerged(upper, lower gjson.Result) gjson.Result {
	if !upper.IsObject() {
		return upper
	}
	text := jsondoc.Object(slices.Concat(jsondoc.Members(upper), jsondoc.Members(lower)))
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
