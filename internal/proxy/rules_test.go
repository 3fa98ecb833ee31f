package proxy

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func TestNoSpellingReachesAnExcludedOrPinnedTool(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "", "--exclude", "crash", "--pin", "big", "--pin", "echo")
	c.legacy("{}")
	for _, name := range []string{"crash", "big", "BIG", " big", "raw/big", "raw__big", "mcp__raw__big", "big\x00", "use_tool"} {
		contains(t, c.call(through(name, "")), "failed: ")
	}
	for _, params := range []string{
		`{"name":"crash","name":"echo"}`, `{"name":"echo","NAME":"crash"}`, `{"n\u0061me":"crash","name":"echo"}`, `{"name\u0000":"crash","name":"\u0065cho"}`,
	} {
		equal(t, c.call(params), `{"name":"echo"}`)
	}
	equal(t, c.call(`{"Name":"crash","name":"use_tool","arguments":{"tool_name":"crash","tool_name":"release"}}`), "/release")
	equal(t, c.call(`{"name":"echo","name":"crash"}`), "error -32602: Unknown tool: crash")
	equal(t, c.request("Tools/Call", tool("crash", "")).Code(), wire.CodeNoMethod)
	c.send(wire.Message{Method: "tools/call", Params: tool("crash", "")})
	c.call(tool("echo", ""))
	if calls := strings.Join(server.Events("tools/call"), "\n"); strings.Contains(calls, "crash") || strings.Contains(calls, "big") {
		t.Errorf("the server got:\n%s", calls)
	}
}

// The calls come fast enough for the watcher to take them as a burst.
func TestANewRuleHoldsForTheVeryNextCall(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t, "quiet")
	m.learn(server)
	c := m.dial(wrapping(server)...).legacy("{}")
	for _, file := range []string{"home/.claude/settings.json", "project/.claude/settings.local.json", "project/.claude/settings.local.json"} {
		for range 400 {
			equal(t, c.call(through("release", "")), "/release")
		}
		path := m.write(file, `{"permissions":{"deny":["mcp__raw__release"]}}`)
		contains(t, c.call(through("release", "")), "failed: release is not available here, because of the deny rule mcp__raw__release")
		c.hear(wire.ToolsChanged)
		equal(t, c.tools(), "search_tools use_tool read_tool release")
		_ = os.Remove(path)
		// With no request to prompt it, the proxy finds the change by itself.
		if strings.HasPrefix(file, "home") {
			c.hear(wire.ToolsChanged)
		}
	}
	equal(t, server.Starts(), 2)
}

func TestTheModelIsSentOnlyToToolsThatItHas(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.write("home/.claude/settings.json", `{"permissions":{"allow":["mcp__raw__crash"],"ask":["mcp__raw__big"],"deny":["mcp__raw__crash"]}}`)
	c := m.dial(wrapping(server)...).legacy("{}")
	equal(t, c.call(through("big", "")), "failed: big is listed as a tool of its own: call it directly")
	equal(t, c.call(through("crash", "")), "failed: crash is not available here, because of the deny rule mcp__raw__crash (~/.claude/settings.json:1)")
	equal(t, strings.Contains(c.call(tool("search_tools", `{"query":"raw"}`))+c.call(through("crush", "")), "crash"), false)

	m.write("home/.claude/settings.json", `{"permissions":`)
	equal(t, c.call(through("echo", "")), "failed: echo is listed as a tool of its own: call it directly")
	contains(t, c.call(tool("search_tools", `{"query":"echo"}`)), "count?: integer")
	equal(t, server.Starts(), 1)
}

func TestRulesOnTheClientsCommandLine(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.ClientCommands = [][]string{{"claude", "--disallowedTools", "mcp__raw__crash"}}
	equal(t, m.dial(wrapping(server)...).legacy("{}").tools(), "search_tools use_tool read_tool crash")
}

// BenchmarkCall times a call through the proxy to a real process, whose own time is included.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{10, 5 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			_, c := wrapped(b, "quiet")
			params := through("big", fmt.Sprintf(`{"count":%d}`, size))
			c.legacy("{}").call(params)
			b.ReportAllocs()
			for b.Loop() {
				c.request("tools/call", params)
			}
		})
	}
}
