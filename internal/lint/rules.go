// Package lint holds the rules that turn an audit into findings. docs/rules.md explains each.
// To add a rule, declare a Rule beside its check and list it in rules.
package lint

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
)

// A Rule is a kind of finding, with the check that raises it.
type Rule struct {
	// ID is the Rule of its findings, and the key that turns it off in the settings. It never changes.
	ID, Summary string
	// run is nil for a verdict of the gate, which package gate raises and no setting turns off.
	run check
}

var rules = []*Rule{
	&heavyServer, &heavyTool, &unusedDefs, &duplicateServer, &duplicateTool, &unusedServer, &largeResults, &truncatedDescription,
	&droppedTool, &literalSecret, &unpinnedVersion, &staleReference, &proxyMissing,
	&unreadableConfig, &unsupportedConfig, &invalidEntry, &clientRejects, &ignoredKey,
	&undefinedServer, &staleCompiled, &unsafeFrontmatter,
	&heavyGuide, &repeatedText, &brokenImport, &truncatedGuide, &UncountedFile, &listingOverflow, &longDescription, &unusedSkill, &unusedAgent,
	&OverBudget, &OverContextBudget, &OverServerBudget, &StaleLock, &Drift, &UnmeasuredServer, &IgnoredConfig, &EstimatedServer,
}

// The verdicts of the gate.
var (
	OverBudget        = Rule{ID: "over-budget", Summary: "A client's total is over the budget"}
	OverContextBudget = Rule{ID: "over-context-budget", Summary: "A client's whole prompt is over the context budget"}
	OverServerBudget  = Rule{ID: "over-server-budget", Summary: "A server is over its own budget"}
	StaleLock         = Rule{ID: "stale-lock", Summary: "The lock does not match the config"}
	Drift             = Rule{ID: "drift", Summary: "A server's tools differ from the lock's"}
	UnmeasuredServer  = Rule{ID: "unmeasured-server", Summary: "A server could not be measured and has no estimate"}
	IgnoredConfig     = Rule{ID: "ignored-config", Summary: "A config that git ignores, or one in a subfolder, is not counted"}
	EstimatedServer   = Rule{ID: "estimated-server", Summary: "A server counts by its estimate"}
)

// Rules describes every rule.
func Rules() []api.Rule {
	described := make([]api.Rule, len(rules))
	for i, rule := range rules {
		described[i] = api.Rule{ID: rule.ID, Summary: rule.Summary, OfGate: rule.run == nil}
	}
	return described
}

// CheckSettings refuses settings that name a rule that does not exist or cannot be turned off.
func CheckSettings(s settings.Settings) error {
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
