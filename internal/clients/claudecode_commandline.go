package clients

import (
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// A claudeCommandLine holds what the flags of a running Claude Code add to its files.
type claudeCommandLine struct {
	// settings and configs are paths. JSON that was given inline has a made-up one.
	settings, configs []string
	// plugins and addedFolders are folders.
	plugins, addedFolders []string
	rules                 []policy.Finder
}

// readClaudeCommandLine reads the flags of every ancestor, since a client may run under any name or launcher.
func readClaudeCommandLine(e *Env) claudeCommandLine {
	var line claudeCommandLine
	for _, command := range e.ancestors() {
		for at, arg := range command {
			flag, attached, hasValue := strings.Cut(arg, "=")
			if !strings.HasPrefix(flag, "--") {
				continue
			}
			// A flag that takes a list takes every word up to the next flag.
			values := command[at+1:]
			if end := slices.IndexFunc(values, func(word string) bool { return strings.HasPrefix(word, "-") }); end >= 0 {
				values = values[:end]
			}
			if hasValue {
				values = append([]string{attached}, values...)
			}
			if len(values) > 0 {
				line.take(e, flag, values)
			}
		}
	}
	return line
}

func (line *claudeCommandLine) take(e *Env, flag string, values []string) {
	switch flag {
	case "--disallowedTools", "--disallowed-tools":
		line.takeRules(policy.Deny, values)
	case "--allowedTools", "--allowed-tools":
		line.takeRules(policy.Allow, values)
	case "--permission-prompt-tool":
		line.takeRules(policy.Allow, values[:1])
	case "--settings", "--managed-settings":
		path := pathOrJSON(e, values[0])
		line.settings = append(line.settings, path)
		// Other programs have a flag of this name too, which need not name a file.
		meantAsFile := strings.HasSuffix(path, ".json") || e.Machine.Getenv("CLAUDECODE") != ""
		if meantAsFile && !disk.IsInline(path) && !e.Exists(path) {
			line.rules = append(line.rules, policy.Unreadable("the file that "+flag+" names is gone"))
		}
	case "--mcp-config":
		for _, value := range values {
			line.configs = append(line.configs, pathOrJSON(e, value))
		}
	case "--plugin-dir":
		line.plugins = append(line.plugins, e.UserPath(e.Machine.Dir, values[0]))
		if strings.HasSuffix(values[0], ".zip") {
			line.rules = append(line.rules, policy.Unreadable("the hooks of a plugin in an archive"))
		}
	case "--plugin-url":
		line.rules = append(line.rules, policy.Unreadable("the hooks of a plugin at a URL"))
	case "--add-dir":
		for _, value := range values {
			line.addedFolders = append(line.addedFolders, e.UserPath(e.Machine.Dir, value))
		}
	case "--agents":
		line.takeAgents(e, values[0])
	}
}

func (line *claudeCommandLine) takeRules(effect policy.Effect, lists []string) {
	for _, list := range lists {
		for _, text := range SplitRules(list) {
			line.rules = append(line.rules, claudePermission(effect, text))
		}
	}
}

func (line *claudeCommandLine) takeAgents(e *Env, value string) {
	agents, unknown := e.settings(claudeCodeID, pathOrJSON(e, value))
	if unknown != nil {
		line.rules = append(line.rules, policy.Unreadable("--agents is not valid JSON"))
	}
	for _, agent := range agents.Members() {
		lists := func(key string) []string {
			list := jsondoc.Get(agent.Value, key)
			return append(jsondoc.Strings(list), list.Str)
		}
		line.takeRules(policy.Grant, lists("tools"))
		line.takeRules(policy.Withhold, lists("disallowedTools"))
		line.rules = append(line.rules, claudeHooks(jsondoc.Get(agent.Value, "hooks"), nil)...)
	}
}

// pathOrJSON returns the path by which to read a flag's value, which is a file's name or its content.
func pathOrJSON(e *Env, value string) string {
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		return paths.Absolute(e.Machine.Dir, value)
	}
	return e.Inline([]byte(value))
}
