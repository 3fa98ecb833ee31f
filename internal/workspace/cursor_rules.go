package workspace

import (
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

func cursorRules(w *Workspace) []ruleFinder {
	finders := cursorAppRules(w)
	each := func(paths []string, read func(file *File) []ruleFinder) {
		for _, path := range paths {
			file, unknown := w.settings(ownClient(CursorID), path)
			finders = slices.Concat(finders, unknown, read(file))
		}
	}
	cliConfigs := append(w.inFolders(".cursor/cli.json"), under(w.movable("CURSOR_CONFIG_DIR", ".cursor"), "cli-config.json"))
	if xdg := w.machine.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		cliConfigs = append(cliConfigs, w.personal(under(xdg, "cursor/cli-config.json")))
	}
	each(cliConfigs, func(file *File) []ruleFinder {
		return slices.Concat(
			ruleList(file, func(text string) ruleFinder { return cursorCLIPermission(Deny, text) }, "permissions", "deny"),
			ruleList(file, func(text string) ruleFinder { return cursorCLIPermission(Allow, text) }, "permissions", "allow"))
	})
	each(append(w.inFolders(".cursor/permissions.json"), w.inHome(".cursor/permissions.json")), func(file *File) []ruleFinder {
		return ruleList(file, func(text string) ruleFinder { return cursorPermission(Allow, text, text) }, "mcpAllowlist")
	})
	system := w.inSystem("/etc/cursor", "/Library/Application Support/Cursor", "C:/ProgramData/Cursor")
	each(append(w.inFolders(".cursor/hooks.json"), w.inHome(".cursor/hooks.json"), under(system, "hooks.json")), cursorHooks)
	return finders
}

// cursorBorrowedHooks reads the hooks in Claude Code's settings, which Cursor runs too unless it is told not to.
func cursorBorrowedHooks(w *Workspace) []ruleFinder {
	var finders []ruleFinder
	paths := append(w.inFolders(".claude/settings.json"), w.inHome(".claude/settings.json"))
	for _, path := range w.inFolders(".claude/settings.local.json") {
		paths = append(paths, w.personal(path))
	}
	for _, path := range paths {
		file, _ := w.parseFile(path) // Cursor passes over one that does not parse.
		finders = append(finders, claudeHooks(file.get("hooks"), file)...)
	}
	return finders
}

// cursorCLIPermission reads a rule such as Mcp(server:tool). Those of other kinds concern no server.
func cursorCLIPermission(effect Effect, text string) ruleFinder {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), "(")
	if !strings.EqualFold(kind, "mcp") {
		return noRule
	}
	pattern, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return unknownRule(text)
	}
	return cursorPermission(effect, text, pattern)
}

// cursorPermission reads SERVER:TOOL or SERVER, in which * is any text and case does not matter.
func cursorPermission(effect Effect, text, pattern string) ruleFinder {
	pattern = strings.ToLower(pattern)
	return func(server string) (Rule, bool) {
		server = strings.ToLower(server)
		// Either part may hold a colon itself, so each one is tried as the divider, and then the end.
		for at := range len(pattern) + 1 {
			if at < len(pattern) && pattern[at] != ':' {
				continue
			}
			serverPart, tools := strings.TrimSpace(pattern[:at]), "*"
			if at < len(pattern) {
				tools = strings.TrimSpace(pattern[at+1:])
			}
			if server == "" || wildcard(serverPart, server) || mayBeCursorID(serverPart, server) {
				rule := toolRule(effect, text, tools, strings.ToLower)
				return rule, server != "" || !rule.Whole
			}
		}
		return Rule{}, false
	}
}

// mayBeCursorID reports whether id is the app's name for a server of this name, in any scope and project.
func mayBeCursorID(id, server string) bool {
	return id == "user-"+server || strings.HasPrefix(id, "project-") && strings.HasSuffix(id, "-"+server)
}

func cursorHooks(file *File) []ruleFinder {
	var finders []ruleFinder
	for _, event := range file.members("hooks") {
		name := event.Key.Str
		onlyMCP := name == "beforeMCPExecution" || name == "afterMCPExecution"
		if !onlyMCP && !slices.Contains([]string{"preToolUse", "postToolUse", "postToolUseFailure"}, name) {
			continue
		}
		hooks := jsondoc.Items(event.Value)
		if event.Value.IsObject() {
			hooks = append(hooks, event.Value)
		}
		for _, hook := range hooks {
			// What a matcher of the MCP events is tested against is not documented, so it may pass any tool.
			find := hookOnEveryTool(name)
			if matcher := jsondoc.Get(hook, "matcher").Str; !onlyMCP && matcher != "" && matcher != "*" {
				find = cursorToolHook(matcher)
			}
			finders = append(finders, find.in(file, hook))
		}
	}
	return finders
}

// cursorToolHook reads the matcher of a hook that sees a server's tool as MCP:TOOL.
func cursorToolHook(matcher string) ruleFinder {
	matches := expressionMatcher(matcher)
	if matches == nil {
		return unknownRule(matcher)
	}
	return func(string) (Rule, bool) {
		return Rule{Effect: Hook, Text: matcher, Matches: func(tool string) bool {
			return matches("MCP:"+tool) || matches("MCP") || matches(tool)
		}}, true
	}
}
