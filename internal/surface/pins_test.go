package surface

import (
	"testing"

	"mcpbudget/internal/policy"
)

func TestAnUnreadableRuleIsGivenAsTheReasonToListAll(t *testing.T) {
	server := serverWith("wiki", "get_page", "drop_page")
	server.Rules = []policy.Rule{rule(policy.Unknown, "*")}
	if got, want := Build([]Server{server}, Options{}).Fallback, "unreadable rule * (settings.json:3)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheSameRuleOnTheHubStandsInForARestriction(t *testing.T) {
	deny := rule(policy.Deny, "drop_*")
	elsewhere := deny
	elsewhere.File = "/project/settings.json"
	for name, c := range map[string]struct {
		onHub   policy.Rule
		refused bool
	}{
		"the same rule":   {deny, false},
		"a weaker effect": {rule(policy.Allow, "drop_*"), true},
		"a narrower rule": {rule(policy.Deny, "drop_*(id:1)"), true},
		// The other file may be one that another client reads.
		"another file": {elsewhere, true},
	} {
		server := serverWith("wiki", "get_page", "drop_page")
		server.Rules = []policy.Rule{deny}
		s := Build([]Server{server}, Options{Hub: true, HubRules: []policy.Rule{c.onHub}})
		if _, callable := s.Direct("drop_page"); callable == c.refused || (len(s.Refused) == 1) != c.refused {
			t.Errorf("%s: the hub lists %q and refuses %d tools", name, listed(s), len(s.Refused))
		}
	}
}
