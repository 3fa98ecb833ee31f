package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

// ruleList reads the list of rules at keys. What should be such a list and is not may be meant as any rule.
func ruleList(file *disk.File, parse func(text string) policy.Finder, keys ...string) []policy.Finder {
	malformed := policy.Unreadable(strings.Join(keys, ".") + " is not a list of strings")
	list := file.Get(keys...)
	if list.Type != gjson.Null && !list.IsArray() {
		return []policy.Finder{malformed.At(file.Place(list, keys...))}
	}
	var finders []policy.Finder
	for _, item := range jsondoc.Items(list) {
		find := malformed
		if item.Type == gjson.String {
			find = parse(item.Str)
		}
		finders = append(finders, find.At(file.Place(item, keys...)))
	}
	return finders
}

func noRule(string) (policy.Rule, bool) { return policy.Rule{}, false }

// hookOnEveryTool is a hook that no matcher limits.
func hookOnEveryTool(text string) policy.Finder {
	return func(string) (policy.Rule, bool) {
		return policy.Rule{Effect: policy.Hook, Text: text, Matches: policy.EveryTool}, true
	}
}

// toolRule returns a rule for the tools that match pattern, in which * is any text, once spelled as the client does.
func toolRule(effect policy.Effect, text, pattern string, spell func(tool string) string) policy.Rule {
	rule := policy.Rule{Effect: effect, Text: text, Whole: strings.Trim(pattern, "*") == ""}
	if !strings.Contains(pattern, "*") {
		rule.Whole, rule.Exact = false, pattern
	}
	rule.Matches = func(tool string) bool { return wildcard(pattern, spell(tool)) }
	return rule
}

// wildcard reports whether name matches pattern, in which only * is special.
func wildcard(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	return match.Match(name, strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "?", `\?`))
}

// expressionMatcher is nil for a regular expression that JavaScript may have and Go has not.
func expressionMatcher(matcher string) func(name string) bool {
	expression, err := regexp.Compile(matcher)
	if err != nil {
		return nil
	}
	return expression.MatchString
}

// FilterRules keeps listed the tools that a wrapped entry's own filter includes, unless it admits the meta-tools:
// the client hides all others.
func (s *Server) FilterRules() []policy.Rule {
	var rules []policy.Rule
	hidden := func(name string) bool { return !slices.Contains(s.Entry.Include, name) }
	if s.Proxy != nil && s.Via == nil && !s.IsHub() && slices.ContainsFunc(launch.MetaTools(), hidden) {
		for _, name := range exactNames(s.Include) {
			rules = append(rules, policy.Rule{Effect: policy.Toggle, Text: s.Format.IncludeKey, File: s.File.Path, ShortFile: filepath.Base(s.File.Path), Line: s.Line,
				Exact: name, Matches: func(tool string) bool { return tool == name }})
		}
	}
	return rules
}
