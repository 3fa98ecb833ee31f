package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

func geminiRules(w *Workspace) []ruleFinder {
	var finders []ruleFinder
	policies := append(w.inFolders(".gemini/policies"), under(w.geminiDir(), "policies"), under(w.geminiSystemDir(), "policies"))
	for _, source := range geminiSources(w) {
		file, problem := w.parseFile(source.path) // Reading its servers reports the problem.
		if problem != nil {
			finders = append(finders, unknownRule(problem.Message).at(source.path, problem.Line))
		}
		finders = append(finders, geminiSettingsRules(file)...)
		for _, path := range slices.Concat(jsondoc.Strings(file.get("policyPaths")), jsondoc.Strings(file.get("adminPolicyPaths"))) {
			policies = append(policies, w.userPath(w.machine.Dir, path))
		}
		if source.pluginRoot != "" {
			hooks, unknown := w.settings(ownClient(GeminiID), under(source.pluginRoot, "hooks/hooks.json"))
			finders = slices.Concat(finders, unknown, geminiHooks(hooks))
			policies = append(policies, under(source.pluginRoot, "policies"))
		}
	}
	for _, place := range policies {
		paths := []string{place}
		for _, entry := range w.ReadDir(place) {
			paths = append(paths, under(place, entry.Name))
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return !IsTOML(path) }) {
			file, unknown := w.settings(ownClient(GeminiID), path)
			finders = slices.Concat(finders, unknown, geminiPolicies(file))
		}
	}
	return finders
}

func geminiSettingsRules(file *File) []ruleFinder {
	list := func(effect Effect, keys ...string) []ruleFinder {
		return ruleList(file, func(text string) ruleFinder {
			name, _, conditional := strings.Cut(text, "(")
			return geminiPermission(effect, text, "", name, conditional)
		}, keys...)
	}
	return slices.Concat(list(Deny, "tools", "exclude"), list(Deny, "excludeTools"), list(Allow, "tools", "allowed"),
		list(Ask, "tools", "confirmationRequired"), geminiHooks(file))
}

func geminiPolicies(file *File) []ruleFinder {
	var finders []ruleFinder
	for _, policy := range slices.Concat(jsondoc.Items(file.get("rule")), jsondoc.Items(file.get("safety_checker"))) {
		effect := cmp.Or(map[string]Effect{"allow": Allow, "deny": Deny}[jsondoc.Get(policy, "decision").Str], Ask)
		server, toolName := jsondoc.Get(policy, "mcpName").Str, jsondoc.Get(policy, "toolName")
		conditional := jsondoc.Get(policy, "argsPattern").Exists() || jsondoc.Get(policy, "toolAnnotations").Exists()
		tools := jsondoc.Strings(toolName)
		if !toolName.IsArray() {
			tools = []string{cmp.Or(toolName.Str, "*")}
		}
		for _, tool := range tools {
			text := strings.TrimPrefix(server+": "+tool, ": ")
			finders = append(finders, geminiPermission(effect, text, server, tool, conditional).at(file.Path, 0))
		}
	}
	return finders
}

// geminiPermission reads a rule for a tool of the server mcpName or, with none, for a tool's full or own name.
// A conditional rule looks at a call's arguments or at the tool's annotations too.
func geminiPermission(effect Effect, text, mcpName, pattern string, conditional bool) ruleFinder {
	return func(server string) (Rule, bool) {
		if mcpName != "" && server != "" && !wildcard(mcpName, server) && geminiName(mcpName, "") != geminiName(server, "") {
			return Rule{}, false
		}
		prefix := geminiName(server, "")
		rule := Rule{Effect: effect, Text: text, Matches: func(tool string) bool {
			return wildcard(pattern, tool) || wildcard(pattern, geminiName(server, tool)) || wildcard(pattern, server+"__"+tool) ||
				server == "" && strings.HasPrefix(pattern, "mcp_") && strings.HasSuffix(pattern, "_"+tool)
		}}
		if strings.HasSuffix(pattern, "*") && (wildcard(pattern, prefix) || pattern == server+"__*") {
			rule.Whole = !conditional
		} else if !strings.Contains(pattern, "*") && (mcpName != "" || strings.HasPrefix(pattern, prefix)) {
			rule.Exact = strings.TrimPrefix(pattern, prefix)
		}
		return rule, true
	}
}

func geminiHooks(file *File) []ruleFinder {
	var finders []ruleFinder
	for _, event := range []string{"BeforeTool", "AfterTool"} {
		for _, group := range jsondoc.Items(file.get("hooks", event)) {
			finders = append(finders, geminiHook(jsondoc.Get(group, "matcher")).in(file, group))
		}
	}
	return finders
}

func geminiHook(matcher gjson.Result) ruleFinder {
	if matcher.Str == "" || matcher.Str == "*" {
		return hookOnEveryTool(cmp.Or(matcher.Str, "no matcher"))
	}
	matches := expressionMatcher(matcher.Str)
	if matches == nil {
		return unknownRule(matcher.Str)
	}
	return func(server string) (Rule, bool) {
		return Rule{Effect: Hook, Text: matcher.Str, Matches: func(tool string) bool {
			return matches(geminiName(server, tool)) || server == "" && strings.Contains(matcher.Str, tool)
		}}, true
	}
}
