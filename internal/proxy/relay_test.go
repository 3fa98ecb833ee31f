package proxy

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func TestHandshakeAndListsStartNothing(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "page=3", "--mode", "passthrough")
	const capabilities = `"capabilities":{"logging":{},"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true}}`
	contains(t, c.modern("{}").request("server/discover", "").Result, capabilities, `"resultType":"complete"`, `"ttlMs":0`, `serverInfo":{"name":"raw"`)
	c.meta = ""
	equal(t, c.request("initialize", `{"protocolVersion":"2024-11-05","capabilities":{}}`).Result,
		`{"protocolVersion":"2024-11-05",`+capabilities+`,"serverInfo":{"name":"raw","version":"1"},"instructions":"Mind the gap.\nTwice."}`)
	equal(t, c.tools(), "echo faithful wait release crash big garble ask roots grow spawn reap strict log")
	contains(t, c.request("tools/list", "").Result, "9223372036854775807")
	equal(t, c.request("prompts/list", "").Result, `{"prompts":[{"name":"greet"}]}`)
	contains(t, c.request("resources/list", "").Result, "raw:///doc")
	contains(t, c.request("resources/templates/list", "").Result, "raw:///rows/{id}")
	equal(t, c.request("logging/setLevel", `{"level":"error"}`).Result, "{}")
	equal(t, c.request("ping", "").Result, "{}")
	equal(t, server.Starts(), 1)
}

func TestBytesPassUnchanged(t *testing.T) {
	t.Parallel()
	const arguments, meta = `{"id":9007199254740993, "text":"\u003c<"}`, `"_meta":{"progressToken":1e2}`
	_, c := wrapped(t, "banner", "--pin", "faithful")
	c.legacy("{}")
	equal(t, c.request("tools/call", tool("faithful", "")).Result, testserver.Faithful)
	equal(t, c.call(`{`+meta+`,"x":1.0,"name":"use_tool","arguments":{"tool_name":"echo","arguments":`+arguments+`}}`),
		`{`+meta+`,"x":1.0,"name":"echo","arguments":`+arguments+`}`)
	equal(t, c.request("resources/read", `{ "uri":"a" }`).Result, `{"from":"","got":{ "uri":"a" }}`)
	equal(t, c.request("resources/read", `{"uri":"missing"}`).Code(), wire.CodeNoResource)
	c.logs("skipped output, as the message is not valid JSON: Listening on stdio")
}

func TestLargeResult(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "")
	equal(t, c.legacy("{}").call(through("big", `{"count":5000000}`)), strings.Repeat("x", 5_000_000))
}

func TestBadLinesFailAlone(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	c.legacy("{}").line(`{"jsonrpc":"2.0","id":`)
	equal(t, c.answer("null").Code(), wire.CodeParse)
	c.line(`{"jsonrpc":"2.0","id":5}`)
	equal(t, c.answer("5").Code(), wire.CodeInvalidRequest)
	equal(t, c.request("tools/call", "[]").Code(), wire.CodeInvalidParams)
	equal(t, c.call(through("garble", "")), "failed: raw: the server's answer was dropped: the message is not valid JSON")
	equal(t, c.call(through("release", "")), "/release")
	equal(t, server.Starts(), 2)
}

func TestProgressAndCancellation(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	id := c.legacy("{}").start("tools/call", wire.SetMeta(through("wait", ""), "progressToken", `"p"`))
	equal(t, c.hear("notifications/progress").Params, `{"progressToken":"p","progress":1}`)
	c.send(wire.Message{Method: wire.Cancelled, Params: `{"requestId":` + id + `,"reason":"bored"}`})
	equal(t, c.call(through("release", "")), "/release")
	equal(t, len(c.passed), 0)
	// The server knows the call by another id: it follows the handshake and four lists.
	equal(t, strings.Join(server.Events(wire.Cancelled), ""), `{"reason":"bored","requestId":6}`)
}

func TestRootsComeBeforeTheFirstCall(t *testing.T) {
	t.Parallel()
	const roots = `{"roots":[{"uri":"file:///p"}]}`
	t.Run("legacy", func(t *testing.T) {
		_, c := wrapped(t, "roots")
		id := c.legacy(`{"roots":{}}`).start("tools/call", through("roots", ""))
		c.send(wire.Message{ID: c.hear("roots/list").ID, Result: roots})
		equal(t, said(c.answer(id)), roots)
	})
	t.Run("modern", func(t *testing.T) {
		_, c := wrapped(t, "roots")
		asked := c.modern(`{"roots":{}}`).request("tools/call", through("roots", "")).Result
		equal(t, wire.Get(asked, "inputRequests"), `{"input-1":{"method":"roots/list","params":{}}}`)
		equal(t, c.call(retrying(through("roots", ""), asked, roots)), roots)
	})
}

func retrying(params, asked, response string) string {
	return wire.Set(params, "requestState", wire.Get(asked, "requestState"), "inputResponses", wire.Object("input-1", response))
}

func TestSuspendedCall(t *testing.T) {
	t.Parallel()
	server, c := wrapped(t, "")
	c.modern(`{"elicitation":{}}`)
	ask := through("ask", "")
	asked := c.request("tools/call", ask).Result
	askedAgain := c.request("tools/call", retrying(ask, asked, "")).Result
	equal(t, wire.Get(askedAgain, "inputRequests"), wire.Get(asked, "inputRequests"))
	contains(t, c.call(retrying(ask, asked, "{}")), "error -32602: Invalid requestState")
	equal(t, c.call(retrying(ask, askedAgain, `{"action":"decline"}`)), `{"action":"decline"}`)
	equal(t, len(server.Events("tools/call")), 1)

	asked = c.request("tools/call", ask).Result
	contains(t, c.call(through("crash", "")), "exit status 3")
	contains(t, c.call(retrying(ask, asked, "{}")), "failed: raw stopped")
	contains(t, c.modern("{}").call(ask), "The client does not support elicitation/create")
}

func TestModernClientOfLegacyServer(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "")
	c.modern("{}")
	response := c.request("tools/call", through("echo", ""))
	equal(t, said(response), `{"name":"echo","arguments":{}}`)
	equal(t, gjson.Get(response.Result, "resultType").Str, "complete")
	equal(t, c.request("resources/read", `{"uri":"missing"}`).Code(), wire.CodeInvalidParams)
	contains(t, c.request("resources/read", `{"uri":"a"}`).Result, `"ttlMs":0,"cacheScope":"private"`)
	equal(t, c.request("ping", "").Code(), wire.CodeNoMethod)

	c.call(through("log", ""))
	equal(t, len(c.passed), 0)
	c.call(wire.SetMeta(through("log", ""), wire.MetaLogLevel, `"warning"`))
	contains(t, c.hear("notifications/message").Params, "large")
	equal(t, len(c.passed), 0)

	c.meta = ""
	equal(t, c.request("tools/list", "").Code(), wire.CodeInvalidParams)
	contains(t, c.request("tools/list", wire.SetMeta("", wire.MetaVersion, `"2099-01-01"`)).Error, "-32022", `"requested":"2099-01-01"`)
}

func TestMetaToolsHelpTheModelMendItsCall(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "")
	c.legacy("{}")
	equal(t, c.tools(), "search_tools use_tool read_tool")
	for params, want := range map[string][]string{
		through("echo", `"{\n\"count\": 1}"`):                        {`"arguments":{ "count": 1}`},
		through("echo", "null"):                                      {`"arguments":{}`},
		through("echo", `"{count"`):                                  {"failed: arguments must be an object, but it is a string that is not valid JSON", "count"},
		through("echo", "[1]"):                                       {"failed: arguments must be an object, but it is [1]"},
		through("ecko", ""):                                          {`failed: There is no tool named "ecko". Nearest: echo`},
		through("strict", ""):                                        {"failed: count is wrong\nstrict", "count"},
		tool("use_tool", ""):                                         {"failed: use_tool needs tool_name"},
		tool("use_tool", `{"name":"echo"}`):                          {"failed: use_tool needs tool_name, a string, not name."},
		tool("use_tool", `{"tool_name":"echo","count":1}`):           {"failed: use_tool does not take count: the tool's parameters go inside arguments"},
		tool("read_tool", `{"tool_name":"echo"}`):                    {`{"name":"echo"`},
		tool("read_tool", `{"tool_name":"crash"}`):                   {"failed: crash is not marked read-only"},
		tool("search_tools", `{"q":"x"}`):                            {"failed: search_tools needs query"},
		tool("search_tools", `{"query":"garble","max_results":"1"}`): {"garble"},
		tool("search_tools", `{"query":"select:big"}`):               {"9223372036854775807"},
	} {
		contains(t, c.call(params), want...)
	}
}

func TestURLErrorBecomesAnInputRequest(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.dial(wrapping(testserver.New(t, "tools="+m.write("tools", "visit")))...).modern(`{"elicitation":{"url":{}}}`)
	visit := through("visit", "")
	asked := c.request("tools/call", visit).Result
	equal(t, wire.Get(asked, "inputRequests"), `{"input-1":{"method":"elicitation/create","params":{"mode":"url","url":"u"}}}`)
	equal(t, c.request("tools/call", retrying(visit, asked, `{"action":"accept"}`)).Result, asked)
	contains(t, c.call(retrying(visit, asked, `{"action":"decline"}`)), "failed: ", "declined")
}
