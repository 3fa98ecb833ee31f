package clients

import (
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// codexRules reads the per-tool settings in each server's table, and the hooks, which are written like Claude Code's.
func codexRules(e *Env) []policy.Finder {
	var finders, hooks []policy.Finder
	for _, source := range codexSources(e) {
		file, problem := e.ParseFile(source.Path) // Reading its servers reports the problem.
		if problem != nil {
			finders = append(finders, policy.Unreadable(problem.Message).At(source.Path, problem.Line))
		}
		for _, server := range file.Members(codexKey) {
			for _, tool := range jsondoc.Members(jsondoc.Get(server.Value, "tools")) {
				keys := []string{codexKey, server.Key.Str, "tools", tool.Key.Str}
				finders = append(finders, codexToolSetting(server.Key.Str, tool).At(file.Place(tool.Value, keys...)))
			}
		}
		hooks = append(hooks, claudeHooks(file.Get("hooks"), file)...)
	}
	for _, dir := range append(e.InFolders(".codex"), codexDir(e)) {
		file, unknown := e.settings(codexID, paths.Under(dir, "hooks.json"))
		hooks = slices.Concat(hooks, unknown, claudeHooks(file.Get("hooks"), file))
	}
	for _, find := range hooks {
		finders = append(finders, func(server string) (policy.Rule, bool) {
			rule, found := find(codexName(server))
			if !found {
				rule, found = find(server)
			}
			matches := rule.Matches
			rule.Matches = func(tool string) bool { return matches(codexName(tool)) || matches(tool) }
			return rule, found
		})
	}
	return finders
}

func codexToolSetting(owner string, tool jsondoc.Member) policy.Finder {
	name, effect := tool.Key.Str, policy.Ask
	if jsondoc.Get(tool.Value, "approval_mode").Str == "approve" {
		effect = policy.Allow
	}
	return func(server string) (policy.Rule, bool) {
		rule := policy.Rule{Effect: effect, Text: "tools." + name, Exact: name, Matches: func(tool string) bool { return tool == name }}
		return rule, server == owner || server == ""
	}
}

// codexUnread notices the layers of settings that we do not read: profiles, an administrator's, and -c.
func codexUnread(e *Env) []policy.Finder {
	var finders []policy.Finder
	// Settings can restrict a server only by naming it, or through a hook.
	mentions := func(settings string) func(string) bool {
		return func(server string) bool { return containsAny(settings, server, "hooks") }
	}
	noticeFile := func(what, path string) {
		switch file, err := e.ReadFile(path); {
		case file != nil && disk.IsTOML(path):
			finders = append(finders, unreadSource(what, mentions(string(file.Source))).At(path, 0))
		case file != nil || err != nil:
			finders = append(finders, unreadSource(what, func(string) bool { return true }).At(path, 0))
		}
	}
	// The folder is not watched: Codex writes to it all the time, and chooses its profile only when it starts.
	for _, entry := range e.Disk.ReadDir(codexDir(e)) {
		if strings.HasSuffix(entry.Name, ".config.toml") {
			noticeFile("in a profile of Codex", paths.Under(codexDir(e), entry.Name))
		}
	}

	const managed = "in an administrator's settings for Codex"
	system := codexSystemDir(e)
	noticeFile(managed, paths.Under(system, "managed_config.toml"))
	noticeFile(managed, paths.Under(codexDir(e), "managed_config.toml"))
	if file, _ := e.ReadFile(paths.Under(system, "requirements.toml")); file != nil && strings.Contains(string(file.Source), "hooks") {
		noticeFile(managed, file.Path)
	}
	if e.Machine.OS == "darwin" {
		noticeFile(managed, paths.Under(e.InSystem("", "/Library/Managed Preferences", ""), "com.openai.codex.plist"))
	}

	for range clientFlags(e, "--profile") {
		finders = append(finders, unreadSource("--profile", mentions("")))
	}
	for _, setting := range clientFlags(e, "-c", "--config") {
		key, _, isSetting := strings.Cut(setting, "=")
		if table, _, _ := strings.Cut(strings.TrimSpace(key), "."); isSetting && slices.Contains([]string{codexKey, "hooks", "profile"}, table) {
			// The value stays out of the text, since it may be a credential.
			finders = append(finders, unreadSource("-c "+table, mentions(setting)))
		}
	}
	return finders
}
