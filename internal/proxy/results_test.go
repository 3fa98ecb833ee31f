package proxy

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

// manyRows are arguments that make a result of about 3,000 tokens when they come back.
var manyRows = `{"rows":[` + strings.Repeat(`{"name":"other","total":15000.0},`, 250) + `{"name":"wanted","total":9007199254740993}]}`

func readingOf(t testing.TB, preview string, arguments ...string) string {
	t.Helper()
	found := regexp.MustCompile(`\A.* (\w*read_result) id=(\w+)`).FindStringSubmatch(preview)
	if found == nil {
		t.Fatalf("not a preview: %.300s", preview)
	}
	return tool(found[1], wire.Object(append(arguments, "id", wire.Quote(found[2]))...))
}

func TestALimitHoldsInEveryMode(t *testing.T) {
	for _, mode := range []string{"outline", "names", "passthrough", "tool-search", "hub"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			m, server := newMachine(t), testserver.New(t)
			m.learn(server)
			args, echo := wrapping(server, "--mode", mode, "--max-result", "500"), tool("echo", manyRows)
			if mode == "hub" {
				m.write("project/.mcpbudget.json", `{"servers": {"raw": {"maxResult": {"ec*": 500}}}}`)
				args = []string{"--config", m.hubFile(map[string]*testserver.Server{"raw": server})}
			}
			c := m.dial(args...).legacy("{}")
			listed := c.tools()
			contains(t, listed, "read_result")
			if strings.Contains(listed, "use_tool") {
				echo = through("echo", manyRows)
				contains(t, c.call(through("read_result", "{}")), "call it directly")
			}
			c.call(tool("search_tools", `{"query":"select:echo"}`))
			preview := c.call(echo)
			contains(t, c.call(readingOf(t, preview, "find", `"wanted"`)), `{"name":"wanted","total":9007199254740993}`)
			contains(t, c.call(readingOf(t, preview, "path", `"nothing"`)), "failed: ", "selects nothing")
		})
	}
}

func TestAHandleOutlivesItsServer(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "", "--mode", "passthrough", "--max-result", "500")
	preview := c.modern("{}").call(tool("echo", manyRows))
	contains(t, c.call(tool("crash", "{}")), "failed: ")
	equal(t, c.call(readingOf(t, preview, "path", `"arguments.rows.#"`)), "251")
}

func TestAResultUnderTheLimitKeepsItsBytesAndABulkyOneIsKept(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "", "--mode", "passthrough", "--max-result", "500")
	equal(t, c.legacy("{}").request("tools/call", tool("faithful", "{}")).Result, testserver.Faithful)
	contains(t, c.call(readingOf(t, c.call(tool("big", `{"count":2000000}`)), "offset", "1999990")), "This is the end.\nxxxxxxxxxx")
}

func TestAResultThatCannotBeKeptPassesWhole(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if err := os.WriteFile(m.Store.Dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	c := m.dial(wrapping(testserver.New(t), "--mode", "passthrough", "--max-result", "500")...).legacy("{}")
	contains(t, c.call(tool("echo", manyRows)), manyRows)
	c.logs("passes whole")
}

// The SDK's client stands for those that hold a result to the outputSchema that they were given.
func TestALimitedToolIsListedWithoutItsOutputSchema(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	s := m.serve(wrapping(testserver.New(t, "ledger"), "--mode", "passthrough", "--max-result", "500")...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: s.out, Writer: s.in}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil || tool.OutputSchema != nil || (tool.Name == "read_result" && !tool.Annotations.ReadOnlyHint) {
			t.Fatalf("got %+v, %v", tool, err)
		}
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shaped", Arguments: gjson.Parse(manyRows).Value()})
	if err != nil || result.StructuredContent != nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	readingOf(t, result.Content[0].(*mcp.TextContent).Text)
}

func TestANewLimitWaitsUntilTheClientHasListedAgain(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t, "ledger")
	c := m.dial("--mode", "passthrough", "--config", m.hubFile(map[string]*testserver.Server{"ledger": server})).legacy("{}")
	for _, limits := range []string{`{"loose": 500}`, "500"} {
		contains(t, c.request("tools/list", "").Result, "outputSchema")
		m.write("project/.mcpbudget.json", `{"servers": {"ledger": {"maxResult": `+limits+`}}}`)
		contains(t, c.call(tool("shaped", manyRows)), `"structuredContent":`+manyRows)
	}
	c.tools()
	readingOf(t, c.call(tool("shaped", manyRows)))
}

func TestNoResultIsLimitedWhereTheModelCouldNotReadIt(t *testing.T) {
	for name, test := range map[string]struct {
		file, more, rules string
		limited           bool
	}{
		"admitted":     {".gemini/settings.json", `,"includeTools":["read_result","echo"]`, "{}", true},
		"not admitted": {".gemini/settings.json", `,"includeTools":["echo"]`, "{}", false},
		"excluded":     {".gemini/settings.json", `,"excludeTools":["read_result"]`, "{}", false},
		"denied":       {".mcp.json", "", `{"permissions":{"deny":["mcp__raw__read_*"]}}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			args := wrapping(testserver.New(t), "--mode", "outline", "--max-result", "500")
			words := []string{`"proxy"`}
			for _, arg := range args {
				words = append(words, wire.Quote(arg))
			}
			m.write("project/"+test.file, `{"mcpServers":{"raw":{"command":"mcpbudget","args":`+wire.Array(words)+test.more+`}}}`)
			m.write("home/.claude/settings.json", test.rules)
			c := m.dial(args...).legacy("{}")
			equal(t, strings.Contains(c.tools(), "read_result"), test.limited)
			equal(t, strings.Contains(c.call(tool("echo", manyRows)), manyRows), !test.limited)
		})
	}
}
