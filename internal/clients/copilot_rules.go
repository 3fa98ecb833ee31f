package clients

import (
	"cmp"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

func copilotRules(e *Env) (finders []policy.Finder) {
	for _, command := range e.ancestors() {
		denying := false // The flag takes any number of values.
		for _, arg := range command {
			if strings.HasPrefix(arg, "-") {
				flag, value, _ := strings.Cut(arg, "=")
				denying, arg = flag == "--deny-tool", value
			}
			if denying {
				for text := range strings.SplitSeq(arg, ",") {
					finders = append(finders, copilotDenial(strings.TrimSpace(text)))
				}
			}
		}
	}
	for _, folder := range append(e.InFolders(".github/hooks"), copilotPath(e, "hooks")) {
		for _, entry := range e.ReadDir(folder) {
			if !strings.HasSuffix(entry.Name, ".json") {
				continue
			}
			file, unknown := e.settings(copilotID, paths.Under(folder, entry.Name))
			finders = append(finders, unknown...)
			for _, hook := range jsondoc.Items(file.Get("hooks", "preToolUse")) {
				finders = append(finders, copilotHook(jsondoc.Get(hook, "matcher").Str).At(file.Place(hook)))
			}
		}
	}
	return finders
}

// copilotDenial reads SERVER or SERVER(TOOL).
func copilotDenial(text string) policy.Finder {
	name, tool, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	return func(server string) (policy.Rule, bool) {
		return toolRule(policy.Deny, text, cmp.Or(tool, "*"), func(name string) string { return name }), server == name
	}
}

// copilotHook takes a regular expression for SERVER-TOOL.
func copilotHook(matcher string) policy.Finder {
	matches := expressionMatcher(matcher)
	return func(server string) (policy.Rule, bool) {
		return policy.Rule{Effect: policy.Hook, Text: cmp.Or(matcher, "no matcher"), Matches: func(tool string) bool {
			return matches == nil || matches(copilotName(server, tool))
		}}, true
	}
}

func copilotName(server, tool string) string { return replaceOthers(server+"-"+tool, "_-", "-") }
