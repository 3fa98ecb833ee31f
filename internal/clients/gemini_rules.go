package clients

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

func geminiRules(e *Env) []policy.Finder {
	var finders []policy.Finder
	policies := append(e.InFolders(".gemini/policies"), paths.Under(geminiDir(e), "policies"), paths.Under(geminiSystemDir(e), "policies"))
	for _, source := range geminiSources(e) {
		file, problem := e.ParseFile(source.Path) // Reading its servers reports the problem.
		if problem != nil {
			finders = append(finders, policy.Unreadable(problem.Message).At(source.Path, problem.Line))
		}
		finders = append(finders, geminiSettingsRules(file)...)
		for _, path := range slices.Concat(jsondoc.Strings(file.Get("policyPaths")), jsondoc.Strings(file.Get("adminPolicyPaths"))) {
			policies = append(policies, e.UserPath(e.Machine.Dir, path))
		}
		if source.pluginRoot != "" {
			hooks, unknown := e.settings(geminiID, paths.Under(source.pluginRoot, "hooks/hooks.json"))
			finders = slices.Concat(finders, unknown, geminiHooks(hooks))
			policies = append(policies, paths.Under(source.pluginRoot, "policies"))
		}
	}
	for _, place := range policies {
		files := []string{place}
		for _, entry := range e.ReadDir(place) {
			files = append(files, paths.Under(place, entry.Name))
		}
		for _, path := range slices.DeleteFunc(files, func(path string) bool { return !disk.IsTOML(path) }) {
			file, unknown := e.settings(geminiID, path)
			finders = slices.Concat(finders, unknown, geminiPolicies(file))
		}
	}
	return finders
}

func geminiSettingsRules(file *disk.File) []policy.Finder {
	list := func(effect policy.Effect, keys ...string) []policy.Finder {
		return ruleList(file, func(text string) policy.Finder {
			name, _, conditional := strings.Cut(text, "(")
			return geminiPermission(effect, text, "", name, conditional)
		}, keys...)
	}
	return slices.Concat(list(policy.Deny, "tools", "exclude"), list(policy.Deny, "excludeTools"), list(policy.Allow, "tools", "allowed"),
		list(policy.Ask, "tools", "confirmationRequired"), geminiHooks(file))
}

func geminiPolicies(file *disk.File) []policy.Finder {
	var finders []policy.Finder
	for _, item := range slices.Concat(jsondoc.Items(file.Get("rule")), jsondoc.Items(file.Get("safety_checker"))) {
		effect := cmp.Or(map[string]policy.Effect{"allow": policy.Allow, "deny": policy.Deny}[jsondoc.Get(item, "decision").Str], policy.Ask)
		server, toolName := jsondoc.Get(item, "mcpName").Str, jsondoc.Get(item, "toolName")
		conditional := jsondoc.Get(item, "argsPattern").Exists() || jsondoc.Get(item, "toolAnnotations").Exists()
		tools := jsondoc.Strings(toolName)
		if !toolName.IsArray() {
			tools = []string{cmp.Or(toolName.Str, "*")}
		}
		for _, tool := range tools {
			text := strings.TrimPrefix(server+": "+tool, ": ")
			if pattern := jsondoc.Get(item, "argsPattern").Str; pattern != "" {
				text += "(" + pattern + ")"
			}
			finders = append(finders, geminiPermission(effect, text, server, tool, conditional).At(file.Path, 0))
		}
	}
	return finders
}

// geminiPermission reads a rule for a tool of the server mcpName or, with none, for a tool's full or own name.
// A conditional rule looks at a call's arguments or at the tool's annotations too.
func geminiPermission(effect policy.Effect, text, mcpName, pattern string, conditional bool) policy.Finder {
	return func(server string) (policy.Rule, bool) {
		if mcpName != "" && server != "" && !wildcard(mcpName, server) && geminiName(mcpName, "") != geminiName(server, "") {
			return policy.Rule{}, false
		}
		prefix := geminiName(server, "")
		rule := policy.Rule{Effect: effect, Text: text, Conditional: conditional, Matches: func(tool string) bool {
			return wildcard(pattern, tool) || wildcard(pattern, geminiName(server, tool)) || wildcard(pattern, server+"__"+tool) ||
				(server == "" && strings.HasPrefix(pattern, "mcp_") && strings.HasSuffix(pattern, "_"+tool))
		}}
		if strings.HasSuffix(pattern, "*") && (wildcard(pattern, prefix) || pattern == server+"__*") {
			rule.Whole = !conditional
		} else if !strings.Contains(pattern, "*") && (mcpName != "" || strings.HasPrefix(pattern, prefix)) {
			rule.Exact = strings.TrimPrefix(pattern, prefix)
		}
		return rule, true
	}
}

func geminiHooks(file *disk.File) []policy.Finder {
	var finders []policy.Finder
	for _, event := range []string{"BeforeTool", "AfterTool"} {
		for _, group := range jsondoc.Items(file.Get("hooks", event)) {
			finders = append(finders, geminiHook(jsondoc.Get(group, "matcher")).At(file.Place(group)))
		}
	}
	return finders
}

func geminiHook(matcher gjson.Result) policy.Finder {
	if matcher.Str == "" || matcher.Str == "*" {
		return hookOnEveryTool(cmp.Or(matcher.Str, "no matcher"))
	}
	matches := expressionMatcher(matcher.Str)
	if matches == nil {
		return policy.Unreadable(matcher.Str)
	}
	return func(server string) (policy.Rule, bool) {
		return policy.Rule{Effect: policy.Hook, Text: matcher.Str, Matches: func(tool string) bool {
			return matches(geminiName(server, tool)) || (server == "" && strings.Contains(matcher.Str, tool))
		}}, true
	}
}

// geminiUnread notices the flags that give Gemini CLI rules. It takes each in two spellings.
func geminiUnread(e *Env) []policy.Finder {
	// Other programs have flags of these names too.
	if e.Machine.Getenv("GEMINI_CLI") == "" {
		return nil
	}
	var finders []policy.Finder
	for _, flag := range []struct {
		spellings []string
		restricts bool
	}{
		{[]string{"--policy"}, true},
		{[]string{"--admin-policy", "--adminPolicy"}, true},
		{[]string{"--allowed-tools", "--allowedTools"}, false},
	} {
		if len(clientFlags(e, flag.spellings...)) > 0 {
			finders = append(finders, unreadSource(flag.spellings[0], func(string) bool { return flag.restricts }))
		}
	}
	return finders
}
