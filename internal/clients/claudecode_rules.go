package clients

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/policy"
)

func claudeRules(e *Env) []policy.Finder {
	files := claudeFilesOf(e)
	finders := slices.Concat(files.unknown, files.commandLine.rules)
	for _, file := range files.settings {
		finders = slices.Concat(finders, claudePermissions(file), claudeHooks(file.Get("hooks"), file))
	}
	for _, plugin := range files.plugins {
		for _, part := range pluginParts(e, plugin, "hooks", "hooks/hooks.json") {
			file, unknown := e.settings(claudeCodeID, part.file)
			finders = append(finders, unknown...)
			if modules := file.Get("modules"); len(jsondoc.Items(modules)) > 0 {
				// A module is code that sees every call, and may refuse one by its name.
				finders = append(finders, hookOnEveryTool("module of the plugin "+plugin.name).At(file.Place(modules)))
			}
			// A manifest may hold a list of them, and each with or without the wrapper of a hooks file.
			for _, hooks := range append(jsondoc.Items(file.Get(part.keys...)), file.Get(part.keys...)) {
				finders = slices.Concat(finders, claudeHooks(hooks, file), claudeHooks(jsondoc.Get(hooks, "hooks"), file))
			}
		}
	}
	return finders
}

// claudePermissions reads the allow, ask and deny lists in a file of settings.
func claudePermissions(file *disk.File) []policy.Finder {
	parse := func(effect policy.Effect) func(string) policy.Finder {
		return func(text string) policy.Finder { return claudePermission(effect, text) }
	}
	return slices.Concat(
		ruleList(file, parse(policy.Deny), "permissions", "deny"),
		ruleList(file, parse(policy.Ask), "permissions", "ask"),
		ruleList(file, parse(policy.Allow), "permissions", "allow"))
}

// claudePermission reads a rule such as mcp__S, mcp__S__tool, mcp__*__del* or mcp__S__tool(name:value).
func claudePermission(effect policy.Effect, text string) policy.Finder {
	pattern, _, conditional := strings.Cut(strings.TrimSpace(text), "(")
	pattern = sanitize(strings.TrimSpace(pattern), "_-*")
	if !strings.HasPrefix(pattern, "mcp__") && !strings.Contains(pattern, "*") {
		return noRule
	}
	return func(server string) (policy.Rule, bool) {
		prefix := QualifiedPrefix(server)
		if server == "" {
			named, _, _ := strings.Cut(strings.TrimPrefix(pattern, "mcp__"), "__")
			prefix = QualifiedPrefix(strings.ReplaceAll(named, "*", "x"))
		}
		rule := policy.Rule{Effect: effect, Text: text, Conditional: conditional}
		head, _, isGlob := strings.Cut(pattern, "*")
		switch {
		case pattern+"__" == prefix, strings.HasSuffix(pattern, "*") && wildcard(pattern, prefix):
			rule.Whole, rule.Matches = !conditional, policy.EveryTool
			return rule, server != "" || conditional
		case strings.HasPrefix(head, prefix), isGlob && strings.HasPrefix(prefix, head):
			if !isGlob {
				rule.Exact = pattern[len(prefix):]
			}
			rule.Matches = func(tool string) bool { return wildcard(pattern, prefix+Spell(tool)) }
			return rule, true
		}
		return policy.Rule{}, false
	}
}

// claudeToolEvents lists the events whose hooks are told a tool's name.
func claudeToolEvents() []string {
	return []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied"}
}

// claudeHooks reads the hooks object of a settings file, a plugin or an agent. file gives the place, and may be nil.
func claudeHooks(hooks gjson.Result, file *disk.File) []policy.Finder {
	var finders []policy.Finder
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
			if !group.IsObject() || (matcher.Type != gjson.String && matcher.Type != gjson.Null) {
				find = policy.Unreadable("a " + event.Key.Str + " hook has no matcher that can be read")
			}
			if matcher.Exists() {
				group = matcher
			}
			finders = append(finders, find.At(file.Place(group)))
		}
	}
	return finders
}

// hookCalls reads the handlers, in the groups of one event, that are themselves calls to a server's tool.
func hookCalls(groups gjson.Result, file *disk.File) []policy.Finder {
	var finders []policy.Finder
	for _, group := range jsondoc.Items(groups) {
		for _, handler := range jsondoc.Items(jsondoc.Get(group, "hooks")) {
			if jsondoc.Get(handler, "type").Str != "mcp_tool" {
				continue
			}
			called, name := jsondoc.Get(handler, "server").Str, jsondoc.Get(handler, "tool").Str
			rule := policy.Rule{Effect: policy.Call, Text: name, Exact: name, Matches: func(tool string) bool { return tool == name }}
			find := policy.Finder(func(server string) (policy.Rule, bool) { return rule, server == called || server == "" })
			finders = append(finders, find.At(file.Place(handler)))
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
		conditions = append(conditions, SplitRules(condition)...)
	}
	return conditions
}

// claudeHook reads a hook's matcher, which is a list of exact names or else a regular expression.
// Given conditions, the hook runs only for the tools that one of them names.
func claudeHook(matcher string, conditions []string) policy.Finder {
	text, matches, isList := cmp.Or(matcher, "no matcher"), policy.EveryTool, onlyOf(matcher, "_-|, ")
	if isList {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) })
		matches = func(name string) bool { return slices.Contains(names, name) }
	} else if matcher != "" && matcher != "*" {
		matches = expressionMatcher(matcher)
		if matches == nil {
			return policy.Unreadable(matcher)
		}
	}
	return func(server string) (policy.Rule, bool) {
		prefixes := []string{QualifiedPrefix(server)}
		if server == "" {
			prefixes = prefixesIn(matcher)
		}
		var limits []policy.Rule
		for _, condition := range conditions {
			if limit, found := claudePermission(policy.Hook, condition)(server); found {
				limits = append(limits, limit)
			}
		}
		if (len(conditions) > 0 && len(limits) == 0) || (isList && !containsAny(matcher, prefixes...)) {
			return policy.Rule{}, false
		}
		rule := policy.Rule{Effect: policy.Hook, Text: text, Matches: func(tool string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return matches(prefix + Spell(tool)) }) &&
				(len(limits) == 0 || slices.ContainsFunc(limits, func(limit policy.Rule) bool { return limit.Matches(tool) }))
		}}
		if tool, ours := strings.CutPrefix(matcher, prefixes[0]); ours && onlyOf(tool, "_-") {
			rule.Exact = tool
		}
		return rule, true
	}
}

// prefixesIn returns the prefix of every server that a matcher may be naming, and of one that it does not name.
func prefixesIn(matcher string) []string {
	prefixes := []string{QualifiedPrefix("x")}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(matcher, "__", " "), func(r rune) bool {
		return !plain.IsAlphanumeric(r) && r != '_' && r != '-'
	}) {
		prefixes = append(prefixes, QualifiedPrefix(word))
	}
	return prefixes
}
