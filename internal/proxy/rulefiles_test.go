package proxy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/testserver"
)

func TestRuleFilesAreReadOnlyWhereToolsAreHidden(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	rules := m.write("home/.claude/settings.json", `{"permissions":{"deny":["mcp__raw__crash"]}}`)
	for _, mode := range []launch.Mode{launch.Outline, launch.Names, launch.Passthrough, launch.ToolSearch} {
		found := must(locate.ForProxy(m.Machine, launch.Proxy{Name: "raw", Mode: mode, Command: []string{"run"}}, nil))(t)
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

func TestACallLooksAtNoFileWhereToolsKeepTheirNames(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.learn(server)
	c := m.dial(wrapping(server, "--mode", "outline")...).legacy("{}")
	c.call(tool("echo", ""))
	m.write("project/.mcpbudget.json", "{")
	time.Sleep(1200 * time.Millisecond) // A poll would have come by now.
	c.call(tool("echo", ""))
	equal(t, strings.Contains(c.logged(), ".mcpbudget.json"), false)
	c.tools()
	c.logs(".mcpbudget.json")
}

func TestARuleHoldsForACallThatWaitsForAStart(t *testing.T) {
	t.Parallel()
	const delay = 300 * time.Millisecond
	m := newMachine(t)
	server := m.ledger("delay=" + delay.String())
	c := m.dial(wrapping(server)...).legacy("{}")
	began := time.Now()
	waiting := c.start("tools/call", through("read", ""))
	c.request("ping", "")
	m.write("home/.claude/settings.json", `{"permissions":{"deny":["mcp__raw__read"]}}`)
	// On a busy machine the server may have started first.
	if time.Since(began) < delay {
		contains(t, said(c.answer(waiting)), "failed: ", "deny rule")
	}
}
