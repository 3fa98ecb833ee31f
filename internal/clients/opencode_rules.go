package clients

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/policy"
)

// An opencodeRule has a glob for SERVER_TOOL, and a value that holds its effect.
type opencodeRule struct {
	glob  string
	value gjson.Result
}

func opencodeRules(e *Env) (finders []policy.Finder) {
	for _, source := range opencodeSources(e) {
		if len(source.Keys) > 1 {
			continue // Each file has a second map of servers.
		}
		file, unknown := e.settings(opencodeID, source.Path)
		finders = append(finders, unknown...)
		for _, key := range []string{"tools", "permission", "permissions"} {
			finders = append(finders, opencodeRulesAt(file, key)...)
		}
	}
	return finders
}

// opencodeRulesAt reads one effect for all tools, a map of globs, or the list of version 2. The last match decides.
func opencodeRulesAt(file *disk.File, key string) (finders []policy.Finder) {
	var rules []opencodeRule
	switch all := file.Get(key); {
	case all.Type == gjson.String:
		rules = []opencodeRule{{"*", all}}
	case all.IsArray():
		for _, item := range jsondoc.Items(all) {
			if resource := jsondoc.Get(item, "resource").Str; resource == "" || resource == "*" {
				rules = append(rules, opencodeRule{jsondoc.Get(item, "action").Str, jsondoc.Get(item, "effect")})
			}
		}
	default:
		for _, member := range file.Members(key) {
			rules = append(rules, opencodeRule{member.Key.Str, member.Value})
		}
	}
	slices.Reverse(rules)
	for at, rule := range rules {
		find := policy.Finder(func(server string) (policy.Rule, bool) {
			decides := func(tool string) bool {
				name := sanitize(server+"_"+tool, "_-")
				return at == slices.IndexFunc(rules, func(other opencodeRule) bool { return match.Match(name, other.glob) })
			}
			return policy.Rule{Effect: opencodeEffect(rule.value), Text: rule.glob, Matches: decides}, true
		})
		finders = append(finders, find.At(file.Place(rule.value, key)))
	}
	return finders
}

// opencodeEffect also takes a map by resource, in which a server's tool has only "*".
func opencodeEffect(value gjson.Result) policy.Effect {
	if value.IsObject() {
		value = jsondoc.Get(value, "*")
	}
	switch value.String() {
	case "allow", "true":
		return policy.Allow
	case "deny", "false":
		return policy.Deny
	}
	return policy.Ask
}
