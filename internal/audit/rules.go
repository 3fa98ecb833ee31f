package audit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// The rules about servers.
const (
	ruleHeavyServer          = "heavy-server"
	ruleHeavyTool            = "heavy-tool"
	ruleUnusedDefs           = "unused-defs"
	ruleDuplicateServer      = "duplicate-server"
	ruleDuplicateTool        = "duplicate-tool"
	ruleUnusedServer         = "unused-server"
	ruleTruncatedDescription = "truncated-description"
	ruleDroppedTool          = "dropped-tool"
	ruleLiteralSecret        = "literal-secret"
	ruleUnpinnedVersion      = "unpinned-version"
	ruleStaleReference       = "stale-reference"
	ruleProxyMissing         = "proxy-missing"
)

// Rules lists every rule.
func Rules() []Rule {
	return []Rule{
		{ID: ruleHeavyServer, Summary: "A server over the threshold loads all its definitions"},
		{ID: ruleHeavyTool, Summary: "One tool's definition takes over 1,000 tokens"},
		{ID: ruleUnusedDefs, Summary: "Schemas carry definitions that nothing refers to"},
		{ID: ruleDuplicateServer, Summary: "Two entries start the same server"},
		{ID: ruleDuplicateTool, Summary: "Two servers offer the same tools"},
		{ID: ruleUnusedServer, Summary: "No session called a tool of the server"},
		{ID: ruleTruncatedDescription, Summary: "The client cuts a tool's description short"},
		{ID: ruleDroppedTool, Summary: "The client never gives a tool to the model"},
		{ID: ruleLiteralSecret, Summary: "A shared file holds a credential"},
		{ID: ruleUnpinnedVersion, Summary: "A server's version can change while its entry does not"},
		{ID: ruleStaleReference, Summary: "A rule or an agent names a tool that does not exist"},
		{ID: ruleProxyMissing, Summary: "A wrapped entry's mcpbudget binary is gone"},
		{ID: workspace.UnreadableConfig, Summary: "A config cannot be read"},
		{ID: workspace.UnsupportedConfig, Summary: "A file holds servers for a client that mcpbudget does not read"},
		{ID: workspace.InvalidEntry, Summary: "An entry does not define a server"},
		{ID: workspace.ClientRejects, Summary: "The client refuses a file as it is written"},
		{ID: workspace.IgnoredKey, Summary: "The client ignores a key or a file"},
		{ID: ruleUndefinedServer, Summary: "An agent or a skill requires a server that no config defines"},
		{ID: ruleStaleCompiled, Summary: "An agent's compiled servers are out of date"},
		{ID: ruleUnsafeFrontmatter, Summary: "A file's frontmatter cannot be edited safely"},
		{ID: ruleBudget, Summary: "A client's total is over the budget", OfGate: true},
		{ID: ruleServerBudget, Summary: "A server is over its own budget", OfGate: true},
		{ID: ruleStale, Summary: "The lock does not match the config", OfGate: true},
		{ID: ruleDrift, Summary: "A server's tools differ from the lock's", OfGate: true},
		{ID: ruleUnmeasured, Summary: "A server could not be measured and has no estimate", OfGate: true},
		{ID: ruleIgnored, Summary: "A config that git ignores, or one in a subfolder, is not counted", OfGate: true},
		{ID: ruleEstimated, Summary: "A server counts by its estimate", OfGate: true},
	}
}

// checkRuleIDs refuses settings that name a rule that does not exist or cannot be turned off.
func checkRuleIDs(s settings.Settings) error {
	var optional, ofGate []string
	for _, rule := range Rules() {
		if rule.OfGate {
			ofGate = append(ofGate, rule.ID)
		} else {
			optional = append(optional, rule.ID)
		}
	}
	var problems []error
	for _, id := range slices.Sorted(maps.Keys(s.Rules)) {
		if slices.Contains(optional, id) {
			continue
		}
		problem := fmt.Sprintf("unknown rule %q; the rules are %s", label(id), strings.Join(optional, ", "))
		if slices.Contains(ofGate, id) {
			problem = fmt.Sprintf("%q is a verdict of `mcpbudget check` and is always on; remove it from \"rules\"", id)
		} else if nearest := plain.Nearest(id, optional); nearest != "" {
			problem = fmt.Sprintf("unknown rule %q; did you mean %q?", label(id), nearest)
		}
		problems = append(problems, fmt.Errorf("%s:%d: %s", s.Rules[id].File, s.Rules[id].Line, problem))
	}
	return errors.Join(problems...)
}
