package policy

import "slices"

// Denies reports whether a rule denies the tool of this name and leaves others of its server.
func Denies(rules []Rule, tool string) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Effect == Deny && !rule.Whole && rule.Matches(tool) })
}
