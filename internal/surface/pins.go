package surface

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/policy"
)

// PinnedByGlob is the Why of a tool that only Server.Pin names.
const PinnedByGlob = "--pin or the settings"

// judge says whether a tool has to keep its own name or, in a hub, cannot be served at all.
func judge(c *candidate, server *Server, options Options) {
	rules := server.Rules
	if options.Hub {
		rules = options.HubRules
		c.refused = refusal(c, server.Rules, rules)
	}
	for _, rule := range rules {
		if denies := rule.Effect == policy.Deny; (c.pinned == "" || (denies && !c.denied)) && !rule.Whole && rule.Matches(c.listedName) {
			c.pinned, c.denied = Describe(rule), denies
		}
	}
	c.pinnedByGlob = server.matches(server.Pin, c.tool, options.Hub)
	if c.pinned == "" && c.pinnedByGlob {
		c.pinned = PinnedByGlob
	}
	if c.pinned == "" {
		c.pinned = NeedsClient(c.tool)
	}
}

// refusal finds a restriction that the client can no longer enforce, because the hub has changed the server's name.
func refusal(c *candidate, rules, hubRules []policy.Rule) string {
	for _, rule := range rules {
		if rule.Effect == policy.Allow || rule.Effect == policy.Grant || (!rule.Whole && !rule.Matches(c.tool.Name)) {
			continue
		}
		stillHolds := slices.ContainsFunc(hubRules, func(own policy.Rule) bool {
			same := own.Effect == rule.Effect && own.Text == rule.Text && own.File == rule.File
			return same && (own.Whole || own.Matches(c.listedName))
		})
		if rule.NeedsOwnName || !stillHolds {
			return Describe(rule)
		}
	}
	return ""
}

// reasonToListAll says why tool search can hide nothing, or returns "".
// A rule that names a meta-tool exactly is meant for it; a client writes one when the user answers "always allow".
func reasonToListAll(candidates []candidate, servers []Server, options Options) string {
	for _, rule := range ownRules(servers, options) {
		if rule.Effect == policy.Unknown {
			return Describe(rule)
		}
		if !rule.Whole && !namesMeta(rule) && slices.ContainsFunc(launch.MetaTools(), rule.Matches) {
			return Describe(rule) + ", which would also match a meta-tool"
		}
	}
	for _, c := range candidates {
		if launch.IsMetaTool(c.listedName) && (c.pinned != "" || mark(c.tool, options.Hub) != "") {
			return "the server's own " + c.listedName + " has to keep its name"
		}
		if !options.Hub && hasInterface(c.tool) {
			return "it has a user interface, which may call any of its tools by name"
		}
	}
	if !options.Hub && len(candidates) > 0 && !slices.ContainsFunc(candidates, func(c candidate) bool { return c.pinned == "" }) {
		return "every tool is pinned: " + candidates[0].pinned
	}
	return ""
}

// guardsUseTool reports whether a rule holds back use_tool by its arguments, so that read_tool would get round it.
func guardsUseTool(servers []Server, options Options) bool {
	return slices.ContainsFunc(ownRules(servers, options), func(rule policy.Rule) bool {
		return (rule.Effect == policy.Deny || rule.Effect == policy.Ask) && rule.TestsArgumentsOf(launch.UseTool)
	})
}

func namesMeta(rule policy.Rule) bool { return launch.IsMetaTool(strings.ToLower(rule.Exact)) }

// ownRules returns the rules under the name of the proxy's entry.
func ownRules(servers []Server, options Options) []policy.Rule {
	if options.Hub || len(servers) == 0 {
		return options.HubRules
	}
	return servers[0].Rules
}

// Describe names a rule and its place, to follow "the".
func Describe(rule policy.Rule) string {
	text := strings.TrimSpace(string(rule.Effect) + " " + plain.ShortLine(rule.Text, 80))
	if rule.File == "" {
		return text + " on the client's command line"
	}
	if rule.Line == 0 {
		return fmt.Sprintf("%s (%s)", text, rule.ShortFile)
	}
	return fmt.Sprintf("%s (%s:%d)", text, rule.ShortFile, rule.Line)
}
