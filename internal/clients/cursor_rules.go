package clients

import (
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

func cursorRules(e *Env) []policy.Finder {
	finders := cursorAppRules(e)
	each := func(files []string, read func(file *disk.File) []policy.Finder) {
		for _, path := range files {
			file, unknown := e.settings(cursorID, path)
			finders = slices.Concat(finders, unknown, read(file))
		}
	}
	cliConfigs := append(e.InFolders(".cursor/cli.json"), paths.Under(e.Movable("CURSOR_CONFIG_DIR", ".cursor"), "cli-config.json"))
	if xdg := e.Machine.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		cliConfigs = append(cliConfigs, e.Personal(paths.Under(xdg, "cursor/cli-config.json")))
	}
	each(cliConfigs, func(file *disk.File) []policy.Finder {
		return slices.Concat(
			ruleList(file, func(text string) policy.Finder { return cursorCLIPermission(policy.Deny, text) }, "permissions", "deny"),
			ruleList(file, func(text string) policy.Finder { return cursorCLIPermission(policy.Allow, text) }, "permissions", "allow"))
	})
	each(append(e.InFolders(".cursor/permissions.json"), e.InHome(".cursor/permissions.json")), func(file *disk.File) []policy.Finder {
		return ruleList(file, func(text string) policy.Finder { return cursorPermission(policy.Allow, text, text) }, "mcpAllowlist")
	})
	system := e.InSystem("/etc/cursor", "/Library/Application Support/Cursor", "C:/ProgramData/Cursor")
	each(append(e.InFolders(".cursor/hooks.json"), e.InHome(".cursor/hooks.json"), paths.Under(system, "hooks.json")), cursorHooks)
	return finders
}

// cursorBorrowedHooks reads the hooks in Claude Code's settings, which Cursor runs too unless it is told not to.
func cursorBorrowedHooks(e *Env) []policy.Finder {
	var finders []policy.Finder
	files := append(e.InFolders(".claude/settings.json"), e.InHome(".claude/settings.json"))
	for _, path := range e.InFolders(".claude/settings.local.json") {
		files = append(files, e.Personal(path))
	}
	for _, path := range files {
		file, _ := e.ParseFile(path) // Cursor passes over one that does not parse.
		finders = append(finders, claudeHooks(file.Get("hooks"), file)...)
	}
	return finders
}

// cursorCLIPermission reads a rule such as Mcp(server:tool). Those of other kinds concern no server.
func cursorCLIPermission(effect policy.Effect, text string) policy.Finder {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), "(")
	if !strings.EqualFold(kind, "mcp") {
		return noRule
	}
	pattern, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return policy.Unreadable(text)
	}
	return cursorPermission(effect, text, pattern)
}

// cursorPermission reads SERVER:TOOL or SERVER, in which * is any text and case does not matter.
func cursorPermission(effect policy.Effect, text, pattern string) policy.Finder {
	pattern = strings.ToLower(pattern)
	return func(server string) (policy.Rule, bool) {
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
		return policy.Rule{}, false
	}
}

// mayBeCursorID reports whether id is the app's name for a server of this name, in any scope and project.
func mayBeCursorID(id, server string) bool {
	return id == "user-"+server || (strings.HasPrefix(id, "project-") && strings.HasSuffix(id, "-"+server))
}

func cursorHooks(file *disk.File) []policy.Finder {
	var finders []policy.Finder
	for _, event := range file.Members("hooks") {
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
			finders = append(finders, find.At(file.Place(hook)))
		}
	}
	return finders
}

// cursorToolHook reads the matcher of a hook that sees a server's tool as MCP:TOOL.
func cursorToolHook(matcher string) policy.Finder {
	matches := expressionMatcher(matcher)
	if matches == nil {
		return policy.Unreadable(matcher)
	}
	return func(string) (policy.Rule, bool) {
		return policy.Rule{Effect: policy.Hook, Text: matcher, Matches: func(tool string) bool {
			return matches("MCP:"+tool) || matches("MCP") || matches(tool)
		}}, true
	}
}
