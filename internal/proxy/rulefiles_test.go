package proxy

import (
	"slices"
	"testing"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/workspace"
)

func TestRuleFilesAreReadOnlyWhereToolsAreHidden(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	rules := m.write("home/.claude/settings.json", `{"permissions":{"deny":["mcp__raw__crash"]}}`)
	for _, mode := range []launch.Mode{launch.Outline, launch.Names, launch.Passthrough, launch.ToolSearch} {
		found := must(workspace.ForProxy(m.Machine, launch.Proxy{Name: "raw", Mode: mode, Command: []string{"run"}}, nil))(t)
		equal(t, len(found.Servers[0].Rules) > 0, mode == launch.ToolSearch)
		equal(t, slices.Contains(found.Watched, rules), mode == launch.ToolSearch)
	}
}

func TestAProxyThatCannotFindItsClientsEntryHidesNothing(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.learn(server)
	c := m.dial(wrapping(server, "--client", "claude-code")...).legacy("{}")
	contains(t, c.tools(), "echo", "crash")
	contains(t, c.call(through("echo", "")), "failed: echo is listed as a tool of its own")
}
