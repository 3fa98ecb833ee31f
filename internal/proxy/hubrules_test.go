package proxy

import (
	"os"
	"strings"
	"testing"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func TestAHubRefusesAServerThatARuleCoversWhole(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial("--config", m.hubFile(servers{"one": one, "two": two})).legacy("{}")
	for _, effect := range []string{"deny", "ask"} {
		m.write("project/.claude/settings.json", `{"permissions":{"`+effect+`":["mcp__two"]}}`)
		contains(t, c.call(through("weld", "")), "failed: ", effect+" rule mcp__two")
		contains(t, c.call(tool("weld", "")), "error -32602")
	}
	equal(t, c.call(through("paint", "")), "one/paint")
	equal(t, len(two.Events("tools/call")), 0)
}

// A rule on use_tool would not meet such a call.
func TestAHubsHiddenToolCannotBeCalledByItsOwnName(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial("--config", m.hubFile(servers{"one": one, "two": two})).legacy("{}")
	for _, name := range []string{"weld", "two/weld", "two__weld"} {
		contains(t, c.call(tool(name, "")), "error -32602: Unknown tool")
	}
	equal(t, len(two.Events("tools/call")), 0)
}

func TestARuleOnTheArgumentsOfUseToolTakesReadToolAway(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		file, text string
		readable   bool
	}{
		{".claude/settings.json", `{"permissions":{"deny":["mcp__raw__use_tool(tool_name:echo)"]}}`, false},
		{".claude/settings.json", `{"permissions":{"ask":["mcp__raw__use_tool (tool_name:echo)"]}}`, false},
		{".claude/settings.json", `{"permissions":{"allow":["mcp__raw__use_tool(tool_name:echo)"]}}`, true},
		{".gemini/policies/a.toml", "[[rule]]\nmcpName = 'raw'\ntoolName = 'use_tool'\nargsPattern = 'echo'\ndecision = 'deny'\n", false},
	} {
		m, server := newMachine(t), testserver.New(t)
		m.write("home/"+tt.file, tt.text)
		listed := m.dial(wrapping(server)...).legacy("{}").tools()
		contains(t, listed, "use_tool")
		equal(t, strings.Contains(listed, "read_tool"), tt.readable)
	}
}

// movedToHub writes a personal hub of Claude Code as migrate does, and returns its flags.
func (m *machine) movedToHub(served servers) []string {
	lazy := m.write("home/.claude.lazy.json", m.read(m.hubFile(served)))
	flags := []string{"--name", "mcpbudget", "--config", lazy, "--client", "claude-code"}
	m.write("home/.claude.json", `{"mcpServers":{"mcpbudget":`+entryOf(flags)+`}}`)
	return flags
}

func TestAHubRefusesWhatAHookKnewByAnotherName(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial(m.movedToHub(servers{"one": one, "two": two})...).legacy("{}")
	hook := func(matcher string) {
		m.write("project/.claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"`+matcher+`","hooks":[{"type":"command","command":"guard"}]}]}}`)
	}
	for _, matcher := range []string{"mcp__.*", "", "mcp__.*__weld", "mcp__two__(?!list)"} {
		hook(matcher)
		contains(t, c.call(through("weld", "")), "failed: ", "not available through the hub")
		contains(t, c.call(tool("weld", "")), "error -32602")
	}
	equal(t, len(two.Events("tools/call")), 0)
	hook("Bash|mcp__one__paint")
	equal(t, c.call(through("weld", "")), "two/weld")
}

// The client never knew the servers of a file that migrate did not make, so its hooks go by the hub's names.
func TestAHubOfOtherServersLeavesAHookToTheClient(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	m.write("project/.claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"mcp__.*"}]}}`)
	c := m.dial("--config", m.hubFile(servers{"one": one, "two": two})).legacy("{}")
	contains(t, c.tools(), "weld")
	contains(t, c.call(through("weld", "")), "call it directly")
}

func TestAServerThatJoinsAnApprovedHubNeedsItsOwnApproval(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Machine.State = t.TempDir()
	one, two := twoServers(m)
	flags := []string{"--name", "mcpbudget", "--config", ".mcp.lazy.json", "--client", "claude-code"}
	m.write("project/.mcp.json", `{"mcpServers":{"mcpbudget":`+entryOf(flags)+`}}`)
	share := func(served servers) { m.write("project/.mcp.lazy.json", m.read(m.hubFile(served))) }
	approve := func(names string) {
		m.write("project/.claude/settings.local.json", `{"enabledMcpjsonServers":[`+names+`]}`)
	}
	approve(`"mcpbudget"`)
	share(servers{"one": one})
	equal(t, m.dial(flags...).legacy("{}").call(through("paint", "")), "one/paint")

	share(servers{"one": one, "two": two})
	learned := two.Starts()
	for range 2 {
		c := m.dial(flags...).legacy("{}")
		equal(t, c.call(through("paint", "")), "one/paint")
		contains(t, c.call(through("two/weld", "")), "failed: ", "enabledMcpjsonServers")
	}
	equal(t, two.Starts(), learned)

	approve(`"mcpbudget","two"`)
	c := m.dial(flags...).legacy("{}")
	c.call(tool("search_tools", `{"query":"two"}`)) // This waits for the server, however slowly it starts.
	equal(t, c.call(through("weld", "")), "two/weld")
}

func TestAnotherClientIsShownOutlines(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.learn(server)
	flags := wrapping(server)
	hides := func(flags []string, client string) bool {
		c := m.dial(flags...)
		c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"`+client+`"}}`)
		return strings.Contains(c.tools(), "use_tool")
	}
	equal(t, hides(flags, "claude-ai"), true) // The entry is in no config.
	equal(t, hides(flags, "copilot-cli"), false)

	m.write("project/.mcp.json", `{"mcpServers":{"raw":`+entryOf(flags)+`}}`)
	hub := m.movedToHub(servers{"one": server})
	for client, want := range map[string]bool{
		"claude-code": true, "unheard-of": true,
		"copilot-cli": false, "qwen-cli-mcp-client-raw": false, "Visual Studio Code - Insiders": false,
	} {
		if hides(flags, client) != want || hides(hub, client) != want {
			t.Errorf("tools are hidden from %s: %t", client, !want)
		}
	}
}

func entryOf(flags []string) string {
	args := []string{`"proxy"`}
	for _, flag := range flags {
		args = append(args, wire.Quote(flag))
	}
	return wire.Object("command", `"mcpbudget"`, "args", wire.Array(args))
}

func (m *machine) read(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		m.t.Fatal(err)
	}
	return string(content)
}
