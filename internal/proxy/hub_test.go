package proxy

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

type servers = map[string]*testserver.Server

func twoServers(m *machine) (one, two *testserver.Server) {
	one = testserver.New(m.t, "name=one", "tools="+m.write("one", "paint"))
	two = testserver.New(m.t, "name=two", "tools="+m.write("two", "weld"))
	m.learn(one, two)
	return one, two
}

func TestHubRoutes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial("--config", m.hubFile(servers{"one": one, "two": two})).legacy("{}")
	equal(t, c.tools(), "search_tools use_tool read_tool")
	search := tool("search_tools", `{"query":"weld"}`)
	contains(t, c.call(search), "weld", "\n# Instructions of two:\n# Mind the gap.\n# Twice.")
	equal(t, strings.Contains(c.call(search), "Instructions"), false)
	equal(t, joined(c.request("prompts/list", "").Result, "prompts.#.name", " "), "one__greet two__greet")
	equal(t, joined(c.request("resources/list", "").Result, "resources.#.uri", " "), "raw://one/doc raw://two/doc")
	contains(t, c.call(through("release", "")), "failed: ", "one/release", "two/release")
	equal(t, one.Starts()+two.Starts(), 2)

	equal(t, c.call(through("weld", "")), "two/weld")
	equal(t, one.Starts(), 1)
	equal(t, c.call(through("one/release", "")), "one/release")
	equal(t, c.request("prompts/get", `{"name":"two__greet"}`).Result, `{"from":"two","got":{"name":"greet"}}`)
	contains(t, c.request("completion/complete", `{"ref":{"type":"ref/prompt","name":"one__greet"}}`).Result, `"from":"one"`, `"name":"greet"`)
	contains(t, c.request("resources/read", `{"uri":"raw://two/rows/7"}`).Result, `"from":"two"`)
	contains(t, c.request("resources/read", `{"uri":"raw://one/doc"}`).Result, `"from":"one"`)
	equal(t, c.request("prompts/get", `{"name":"greet"}`).Code(), wire.CodeInvalidParams)
}

func TestPassthroughHub(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	flags := []string{"--config", m.hubFile(servers{"one": one, "two": two}), "--mode", "passthrough", "--include", "release", "--include", "paint"}
	c := m.dial(flags...).legacy("{}")
	equal(t, c.tools(), "one__release paint two__release")
	equal(t, c.call(tool("two__release", "")), "two/release")
	equal(t, m.dial(append(flags, "--prefix-tools")...).legacy("{}").call(tool("one__paint", "")), "one/paint")
}

func TestHubIsNotHeldUpByOneServer(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	silent := testserver.New(t, "hang=initialize")
	file := m.hubFile(servers{
		"good":   testserver.New(t, "name=good"),
		"silent": silent,
		"broken": testserver.New(t, "exit=initialize"),
	})
	c := m.dial("--config", file, "--startup-timeout", "1h").legacy("{}")
	c.start("tools/call", through("silent/echo", ""))
	contains(t, c.call(through("broken/echo", "")), "failed: broken could not start", "exit status 4")
	equal(t, c.call(through("release", "")), "good/release")
	contains(t, c.call(tool("search_tools", `{"query":"echo"}`)), "echo", "# broken is unavailable", "# silent is still starting")

	// Once the server has failed, the next hub answers at once, so before a ping that is sent later.
	m.Store.Entry(silent.Spec).SaveFailure(errors.New("no answer"))
	c = m.dial("--config", file, "--startup-timeout", "1h").legacy("{}")
	c.call(through("broken/echo", ""))
	listing := c.start("prompts/list", "")
	c.request("ping", "")
	equal(t, slices.ContainsFunc(c.passed, func(m wire.Message) bool { return m.ID == listing }), true)
}

func TestHubFindsAServerThatFailedBefore(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, mended := testserver.New(t), testserver.New(t, "name=mended", "tools="+m.write("tools", "weld"))
	m.learn(one)
	m.Store.Entry(mended.Spec).SaveFailure(errors.New("no answer"))
	began := time.Now()
	c := m.dial("--config", m.hubFile(servers{"one": one, "mended": mended})).legacy("{}")
	// On a busy machine the hub may rightly have given up.
	if got := c.call(through("weld", "")); time.Since(began) < backend.LearnTimeout {
		equal(t, got, "mended/weld")
	}
}

func TestHubFollowsItsFile(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial("--config", m.hubFile(servers{"one": one})).legacy("{}")
	waiting := c.start("tools/call", through("wait", ""))
	c.call(through("paint", ""))

	m.hubFile(servers{"one": one, "two": two})
	equal(t, c.call(through("weld", "")), "two/weld")
	c.hear(wire.ToolsChanged)
	m.write("home/servers.json", `{"mcpServers":`)
	c.call(through("one/release", ""))
	equal(t, said(c.answer(waiting)), "released")
	m.write("home/.claude/settings.json", `{"permissions":{"deny":["mcp__one__paint"]}}`)
	contains(t, c.call(through("paint", "")), "failed: ", "deny rule")

	m.hubFile(servers{"two": two})
	contains(t, c.call(through("paint", "")), "failed: There is no tool")
	stopped(t, one)
	equal(t, one.Starts()+two.Starts(), 4)
}

func TestHubStopsARemovedServerThatHangs(t *testing.T) {
	t.Parallel()
	m, silent := newMachine(t), testserver.New(t, "hang=initialize")
	c := m.dial("--config", m.hubFile(servers{"silent": silent}), "--startup-timeout", "1h").legacy("{}")
	waiting := c.start("tools/call", through("silent/echo", ""))
	testserver.Eventually(t, "it starts", func() bool { return silent.Running() == 1 })
	m.hubFile(servers{})
	contains(t, said(c.answer(waiting)), "failed: There is no tool")
	stopped(t, silent)
}

func TestHubSkipsADisabledEntry(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.dial("--config", m.write("home/servers.json", `{"mcpServers":{"off":{"command":"nonesuch","disabled":true}}}`))
	equal(t, c.legacy("{}").request("tools/list", "").Result, `{"tools":[]}`)
}

func TestHubRefusesWhatARuleNames(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	one, two := twoServers(m)
	c := m.dial("--config", m.hubFile(servers{"one": one, "two": two})).legacy("{}")
	m.write("project/.claude/settings.json", `{"permissions":{"ask":["mcp__two__weld"]}}`)
	contains(t, c.call(through("weld", "")), "failed: ", "ask rule mcp__two__weld")
	contains(t, c.call(tool("weld", "")), "error -32602")
	for _, halfWritten := range []string{`{"permissions":`, `{"permissions":{"ask"`} {
		m.write("project/.claude/settings.json", halfWritten)
		contains(t, c.call(tool("weld", "")), "error -32602", "ask rule mcp__two__weld")
	}
	equal(t, two.Starts(), 1)
	m.write("project/.claude/settings.json", "{}")
	equal(t, c.call(through("weld", "")), "two/weld")
}
