package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// ClaudeName returns a server's or a tool's name as it stands in Claude Code's mcp__SERVER__TOOL.
func ClaudeName(name string) string { return sanitize(name, "_-") }

func claudePrefix(server string) string { return "mcp__" + ClaudeName(server) + "__" }

func claudeRules(w *Workspace) []ruleFinder {
	files := w.claudeFiles()
	for _, path := range files.sought {
		w.disk.watch(path)
	}
	finders := slices.Concat(files.unknown, files.commandLine.rules)
	for _, file := range files.settings {
		finders = slices.Concat(finders, claudePermissions(file), claudeHooks(file.get("hooks"), file))
	}
	for _, plugin := range files.plugins {
		for _, part := range w.pluginParts(plugin, "hooks", "hooks/hooks.json") {
			file, unknown := w.settings(ownClient(ClaudeCodeID), part.path)
			finders = append(finders, unknown...)
			if modules := file.get("modules"); len(jsondoc.Items(modules)) > 0 {
				// A module is code that sees every call, and may refuse one by its name.
				finders = append(finders, hookOnEveryTool("module of the plugin "+plugin.name).in(file, modules))
			}
			// A manifest may hold a list of them, and each with or without the wrapper of a hooks file.
			for _, hooks := range append(jsondoc.Items(file.get(part.keys...)), file.get(part.keys...)) {
				finders = slices.Concat(finders, claudeHooks(hooks, file), claudeHooks(jsondoc.Get(hooks, "hooks"), file))
			}
		}
	}
	return finders
}

// claudePermissions reads the allow, ask and deny lists in a file of settings.
func claudePermissions(file *File) []ruleFinder {
	parse := func(effect Effect) func(string) ruleFinder {
		return func(text string) ruleFinder { return claudePermission(effect, text) }
	}
	return slices.Concat(
		ruleList(file, parse(Deny), "permissions", "deny"),
		ruleList(file, parse(Ask), "permissions", "ask"),
		ruleList(file, parse(Allow), "permissions", "allow"))
}

// claudePermission reads a rule such as mcp__S, mcp__S__tool, mcp__*__del* or mcp__S__tool(name:value).
func claudePermission(effect Effect, text string) ruleFinder {
	pattern, _, conditional := strings.Cut(strings.TrimSpace(text), "(")
	pattern = sanitize(strings.TrimSpace(pattern), "_-*")
	if !strings.HasPrefix(pattern, "mcp__") && !strings.Contains(pattern, "*") {
		return noRule
	}
	return func(server string) (Rule, bool) {
		prefix := claudePrefix(server)
		if server == "" {
			named, _, _ := strings.Cut(strings.TrimPrefix(pattern, "mcp__"), "__")
			prefix = claudePrefix(strings.ReplaceAll(named, "*", "x"))
		}
		rule := Rule{Effect: effect, Text: text}
		head, _, isGlob := strings.Cut(pattern, "*")
		switch {
		case pattern+"__" == prefix, strings.HasSuffix(pattern, "*") && wildcard(pattern, prefix):
			rule.Whole, rule.Matches = !conditional, everyTool
			return rule, server != "" || conditional
		case strings.HasPrefix(head, prefix), isGlob && strings.HasPrefix(prefix, head):
			if !isGlob {
				rule.Exact = pattern[len(prefix):]
			}
			rule.Matches = func(tool string) bool { return wildcard(pattern, prefix+ClaudeName(tool)) }
			return rule, true
		}
		return Rule{}, false
	}
}

// claudeToolEvents lists the events whose hooks are told a tool's name.
func claudeToolEvents() []string {
	return []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied"}
}

// claudeHooks reads the hooks object of a settings file, a plugin or an agent. file gives the place, and may be nil.
func claudeHooks(hooks gjson.Result, file *File) []ruleFinder {
	var finders []ruleFinder
	for _, event := range jsondoc.Members(hooks) {
		finders = append(finders, hookCalls(event.Value, file)...)
		if !slices.Contains(claudeToolEvents(), event.Key.Str) {
			continue
		}
		groups := jsondoc.Items(event.Value)
		if event.Value.IsObject() {
			groups = append(groups, event.Value)
		}
		for _, group := range groups {
			matcher := jsondoc.Get(group, "matcher")
			find := claudeHook(matcher.Str, hookConditions(group))
			if !group.IsObject() || matcher.Type != gjson.String && matcher.Type != gjson.Null {
				find = unknownRule("a " + event.Key.Str + " hook has no matcher that can be read")
			}
			if matcher.Exists() {
				group = matcher
			}
			finders = append(finders, find.in(file, group))
		}
	}
	return finders
}

// hookCalls reads the handlers, in the groups of one event, that are themselves calls to a server's tool.
func hookCalls(groups gjson.Result, file *File) []ruleFinder {
	var finders []ruleFinder
	for _, group := range jsondoc.Items(groups) {
		for _, handler := range jsondoc.Items(jsondoc.Get(group, "hooks")) {
			if jsondoc.Get(handler, "type").Str != "mcp_tool" {
				continue
			}
			called, name := jsondoc.Get(handler, "server").Str, jsondoc.Get(handler, "tool").Str
			rule := Rule{Effect: Call, Text: name, Exact: name, Matches: func(tool string) bool { return tool == name }}
			find := ruleFinder(func(server string) (Rule, bool) { return rule, server == called || server == "" })
			finders = append(finders, find.in(file, handler))
		}
	}
	return finders
}

// hookConditions returns the `if` of each handler in a group, or nil if one of them always runs.
func hookConditions(group gjson.Result) []string {
	var conditions []string
	for _, handler := range jsondoc.Items(jsondoc.Get(group, "hooks")) {
		condition := jsondoc.Get(handler, "if").Str
		if condition == "" {
			return nil
		}
		conditions = append(conditions, splitRules(condition)...)
	}
	return conditions
}

// claudeHook reads a hook's matcher, which is a list of exact names or else a regular expression.
// Given conditions, the hook runs only for the tools that one of them names.
func claudeHook(matcher string, conditions []string) ruleFinder {
	text, matches, isList := cmp.Or(matcher, "no matcher"), everyTool, onlyOf(matcher, "_-|, ")
	if isList {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) })
		matches = func(name string) bool { return slices.Contains(names, name) }
	} else if matcher != "" && matcher != "*" {
		if matches = expressionMatcher(matcher); matches == nil {
			return unknownRule(matcher)
		}
	}
	return func(server string) (Rule, bool) {
		prefixes := []string{claudePrefix(server)}
		if server == "" {
			prefixes = prefixesIn(matcher)
		}
		var limits []Rule
		for _, condition := range conditions {
			if limit, found := claudePermission(Hook, condition)(server); found {
				limits = append(limits, limit)
			}
		}
		if len(conditions) > 0 && len(limits) == 0 || isList && !containsAny(matcher, prefixes...) {
			return Rule{}, false
		}
		rule := Rule{Effect: Hook, Text: text, Matches: func(tool string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return matches(prefix + ClaudeName(tool)) }) &&
				(len(limits) == 0 || slices.ContainsFunc(limits, func(limit Rule) bool { return limit.Matches(tool) }))
		}}
		if tool, ours := strings.CutPrefix(matcher, prefixes[0]); ours && onlyOf(tool, "_-") {
			rule.Exact = tool
		}
		return rule, true
	}
}

// prefixesIn returns the prefix of every server that a matcher may be naming, and of one that it does not name.
func prefixesIn(matcher string) []string {
	prefixes := []string{claudePrefix("x")}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(matcher, "__", " "), func(r rune) bool {
		return !isAlphanumeric(r) && r != '_' && r != '-'
	}) {
		prefixes = append(prefixes, claudePrefix(word))
	}
	return prefixes
}
