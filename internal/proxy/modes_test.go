package proxy

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func schemaOf(c *client, name string) string {
	return gjson.Get(c.request("tools/list", "").Result, `tools.#(name=="`+name+`").inputSchema`).Raw
}

func TestOutlinesRelayCallsAsTheyAre(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "", "--mode", "outline")
	c.legacy("{}")
	equal(t, schemaOf(c, "echo"), `{"type":"object","properties":{"count":{"type":"integer"}}}`)
	contains(t, c.call(tool("search_tools", `{"query":"select:echo"}`)), `"maximum":9223372036854775807`)
	contains(t, c.call(through("echo", "")), "error -32602: Unknown tool: use_tool")
	equal(t, server.Starts(), 1)

	params := tool("echo", `{"count": "7", "other":[1.10]}`)
	equal(t, c.call(params), params)
	equal(t, c.request("tools/call", tool("faithful", "")).Result, testserver.Faithful)
	contains(t, c.call(tool("strict", "")), "error -32602: count is wrong\nstrict", "count?: integer (maximum 9223372036854775807)")
}

func TestNamesShowADefinitionBeforeAGuessRuns(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	server := testserver.New(t, "tools="+m.write("tools", "destroy second"))
	m.learn(server)
	c := m.dial(wrapping(server, "--mode", "names")...).legacy("{}")
	equal(t, schemaOf(c, "echo"), `{"type":"object","properties":{}}`)
	for _, params := range []string{tool("release", "{}"), tool("second", `{"cuont":1}`), tool("destroy", `{"count":1}`)} {
		contains(t, c.call(params), "failed: This call was not run", `inputSchema: {"type":"object","properties":{"count"`)
	}
	equal(t, server.Starts(), 1)

	equal(t, c.call(tool("release", "{}")), "/release")
	equal(t, c.call(tool("destroy", `{"count":1}`)), "/destroy")
	equal(t, c.call(tool("echo", `{"count":"9007199254740993"}`)), tool("echo", `{"count":9007199254740993}`))
	c.call(tool("search_tools", `{"query":"select:faithful"}`))
	equal(t, c.request("tools/call", tool("faithful", "")).Result, testserver.Faithful)
}

func TestAClientThatDefersGetsWholeDefinitions(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t)
	m.learn(server)
	environ := slices.DeleteFunc(m.Machine.Environ, func(pair string) bool {
		return strings.HasPrefix(pair, "CLAUDE") || strings.HasPrefix(pair, "ENABLE_TOOL_SEARCH")
	})
	for _, tt := range []struct {
		client, variable string
		whole            bool
	}{
		{"claude-code", "UNRELATED=1", true},
		{"claude-code", "ENABLE_TOOL_SEARCH=true", true},
		{"claude-code", "ENABLE_TOOL_SEARCH=false", false},
		{"claude-code", "ENABLE_TOOL_SEARCH=auto:5", false},
		{"claude-code", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1", false},
		{"another", "CLAUDECODE=1", false},
	} {
		m.Machine.Environ = append(slices.Clone(environ), tt.variable)
		c := m.dial(wrapping(server, "--mode", "names")...)
		c.request("initialize", wire.Object("protocolVersion", `"2025-11-25"`, "clientInfo", wire.Object("name", wire.Quote(tt.client))))
		if strings.Contains(schemaOf(c, "echo"), "maximum") != tt.whole || (schemaOf(c, "search_tools") == "") != tt.whole {
			t.Errorf("%s with %s is shown %s", tt.client, tt.variable, c.tools())
		}
	}
}

func TestAnAnnouncementIsPassedOnWhereEveryToolIsListed(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	server := testserver.New(t, "tools="+m.write("tools", "announce"))
	m.learn(server)
	c := m.dial(wrapping(server, "--mode", "outline")...).legacy("{}")
	equal(t, c.call(tool("announce", "")), "/announce")
	c.hear(wire.ToolsChanged)
}
