package workspace

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// A claudeCommandLine holds what the flags of a running Claude Code add to its files.
type claudeCommandLine struct {
	// settings and configs are paths. JSON that was given inline has a made-up one.
	settings, configs []string
	// plugins and addedFolders are folders.
	plugins, addedFolders []string
	rules                 []ruleFinder
}

// inlinePrefix starts the made-up path of JSON that stands on a command line.
const inlinePrefix = "\x00"

// readClaudeCommandLine reads the flags of every ancestor, since a client may run under any name or launcher.
func (w *Workspace) readClaudeCommandLine() claudeCommandLine {
	var line claudeCommandLine
	if w.focus == nil {
		return line
	}
	for _, command := range w.focus.clientCommands {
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
				line.take(w, flag, values)
			}
		}
	}
	return line
}

func (line *claudeCommandLine) take(w *Workspace, flag string, values []string) {
	switch flag {
	case "--disallowedTools", "--disallowed-tools":
		line.takeRules(Deny, values)
	case "--allowedTools", "--allowed-tools":
		line.takeRules(Allow, values)
	case "--permission-prompt-tool":
		line.takeRules(Allow, values[:1])
	case "--settings", "--managed-settings":
		path := w.pathOrJSON(values[0])
		line.settings = append(line.settings, path)
		// Other programs have a flag of this name too, which need not name a file.
		meantAsFile := strings.HasSuffix(path, ".json") || w.machine.Getenv("CLAUDECODE") != ""
		if meantAsFile && !strings.HasPrefix(path, inlinePrefix) && !w.disk.exists(path) {
			line.rules = append(line.rules, unknownRule("the file that "+flag+" names is gone"))
		}
	case "--mcp-config":
		for _, value := range values {
			line.configs = append(line.configs, w.pathOrJSON(value))
		}
	case "--plugin-dir":
		line.plugins = append(line.plugins, w.userPath(w.machine.Dir, values[0]))
		if strings.HasSuffix(values[0], ".zip") {
			line.rules = append(line.rules, unknownRule("the hooks of a plugin in an archive"))
		}
	case "--plugin-url":
		line.rules = append(line.rules, unknownRule("the hooks of a plugin at a URL"))
	case "--add-dir":
		for _, value := range values {
			line.addedFolders = append(line.addedFolders, w.userPath(w.machine.Dir, value))
		}
	case "--agents":
		line.takeAgents(w, values[0])
	}
}

func (line *claudeCommandLine) takeRules(effect Effect, lists []string) {
	for _, list := range lists {
		for _, text := range splitRules(list) {
			line.rules = append(line.rules, claudePermission(effect, text))
		}
	}
}

func (line *claudeCommandLine) takeAgents(w *Workspace, value string) {
	agents, unknown := w.settings(ownClient(ClaudeCodeID), w.pathOrJSON(value))
	if unknown != nil {
		line.rules = append(line.rules, unknownRule("--agents is not valid JSON"))
	}
	for _, agent := range agents.members() {
		lists := func(key string) []string {
			list := jsondoc.Get(agent.Value, key)
			return append(jsondoc.Strings(list), list.Str)
		}
		line.takeRules(Grant, lists("tools"))
		line.takeRules(Withhold, lists("disallowedTools"))
		line.rules = append(line.rules, claudeHooks(jsondoc.Get(agent.Value, "hooks"), nil)...)
	}
}

// pathOrJSON returns the path by which to read a flag's value, which is a file's name or its content.
func (w *Workspace) pathOrJSON(value string) string {
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		return absolute(w.machine.Dir, value)
	}
	path := fmt.Sprint(inlinePrefix, len(w.disk.files))
	w.disk.files[path] = &File{RealPath: path, Source: []byte(value)}
	return path
}

// splitRules splits a list of permission rules at the commas and spaces outside parentheses.
func splitRules(list string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case depth == 0 && (r == ',' || r <= ' '):
			return 0
		}
		return r
	}, list), func(r rune) bool { return r == 0 })
}
