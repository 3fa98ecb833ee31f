package proxy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

type state = testserver.State

// A shifting is a server whose offer a test changes after its catalog has been stored.
type shifting struct {
	*machine
	server *testserver.Server
}

func newShifting(t *testing.T, first state) *shifting {
	t.Parallel()
	s := &shifting{machine: newMachine(t)}
	s.server = testserver.New(t, "state="+s.set(first), s.write("script", "one"))
	s.learn(s.server)
	return s
}

// set replaces the file whole, since a running server reads it at any time.
func (s *shifting) set(now state) string {
	text, _ := json.Marshal(now)
	path := filepath.Join(s.Machine.SystemRoot, "state")
	if err := os.Rename(s.write("next-state", string(text)), path); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *shifting) open() *client { return s.dial(wrapping(s.server, "--mode", "passthrough")...) }

// warm returns the tools that one more client is given, and checks that the cache alone gave them.
func (s *shifting) warm() string {
	s.t.Helper()
	c := s.dial(wrapping(s.server, "--mode", "passthrough", "--log-level", "debug")...).legacy("{}")
	tools := c.tools()
	c.close()
	equal(s.t, strings.Contains(c.logged(), "starting"), false)
	return tools
}

func (c *client) close() {
	c.stop()
	<-c.done
}

func (c *client) greet(capabilities string) wire.Message {
	c.t.Helper()
	return c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":`+capabilities+`}`)
}

func instructionsIn(hello wire.Message) string { return gjson.Get(hello.Result, "instructions").Str }

func TestDoubtfulCatalogIsConfirmedInTheBackground(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		first []string
		doubt func(*shifting)
	}{
		"empty":         {nil, func(*shifting) {}},
		"edited script": {[]string{"old"}, func(s *shifting) { s.write("script", "other") }},
		"other project": {[]string{"old"}, func(s *shifting) { s.Machine.Dir = filepath.Dir(s.write("web/.git", "")) }},
		"a day old": {[]string{"old"}, func(s *shifting) {
			aged := *s.Store.Cached(s.server.Spec)
			aged.Learned = time.Now().Add(-25 * time.Hour)
			_ = s.Store.Entry(s.server.Spec).Save(&aged)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShifting(t, state{Tools: test.first})
			s.set(state{Tools: []string{"new"}})
			test.doubt(s)
			s.timeouts.Linger = manyIdles
			c := s.open().legacy("{}")
			testserver.Eventually(t, "the new list is served", func() bool { return c.tools() == "new" })
			equal(t, s.warm(), "new")
			if test.first == nil {
				stopped(t, s.server)
				equal(t, c.call(tool("new", "")), "ran new")
			}
		})
	}
}

func TestEachProjectKeepsItsList(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"both"}, Instructions: "in project"})
	project := s.Machine.Dir
	s.Machine.Dir = filepath.Dir(s.write("web/.git", ""))
	s.set(state{Tools: []string{"both", "web"}, Instructions: "in web"})
	contains(t, s.open().legacy("{}").call(tool("both", "")), "in web")
	equal(t, s.warm(), "both web")
	s.Machine.Dir = project
	equal(t, s.warm(), "both")
}

func TestListThatACallChangedIsNotStored(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"switch"}})
	c := s.open().legacy("{}")
	c.call(tool("switch", ""))
	equal(t, c.tools(), "switched")
	equal(t, s.warm(), "switch")
}

func TestChangedInstructionsStopTheWaitingCalls(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"deploy"}, Instructions: "on staging"})
	s.set(state{Tools: []string{"deploy"}, Instructions: "on production"})
	c := s.open()
	equal(t, instructionsIn(c.greet("{}")), "on staging")
	// As one batch, both are waiting before the server can have started.
	call := func(id string) string {
		return string(wire.Message{ID: id, Method: "tools/call", Params: tool("deploy", "")}.Append(nil))
	}
	c.line("[" + call("1") + "," + call("2") + "]")
	contains(t, said(c.answer("1")), "failed: This call was not run", "on production")
	contains(t, said(c.answer("2")), "failed: This call was not run", "on production")
	equal(t, len(s.server.Events("tools/call")), 0)
	equal(t, c.call(tool("deploy", "")), "ran deploy")

	// From now on the handshake comes from the process that serves the calls, even after an audit.
	s.learn(s.server)
	s.set(state{Tools: []string{"deploy"}, Instructions: "on a third"})
	starts := s.server.Starts()
	c = s.open()
	equal(t, instructionsIn(c.greet(`{"roots":{}}`)), "on a third")
	equal(t, len(c.passed), 0)
	c.send(wire.Message{ID: c.hear("roots/list").ID, Result: `{"roots":[]}`})
	equal(t, c.call(tool("deploy", "")), "ran deploy")
	equal(t, s.server.Starts(), starts+1)

	s.set(state{Tools: []string{"deploy"}, Instructions: "on a fourth"})
	equal(t, instructionsIn(s.open().modern("{}").request("server/discover", "")), "on a fourth")
}

func TestInstructionsOfANewVersionAreToldOnce(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"a"}, Version: "1", Instructions: "old"})
	s.set(state{Tools: []string{"a"}, Version: "2"})
	contains(t, s.open().legacy("{}").call(tool("a", "")), "failed: ", "It now has none")
	equal(t, s.warm(), "a")
}

func TestHubCorrectsOnlyInstructionsThatItGave(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"deploy"}, Version: "1", Instructions: "on staging"})
	file := s.hubFile(servers{"app": s.server})
	s.set(state{Tools: []string{"deploy"}, Version: "2", Instructions: "on production"})
	told, untold := s.dial("--config", file).legacy("{}"), s.dial("--config", file).legacy("{}")
	contains(t, told.call(tool("search_tools", `{"query":"deploy"}`)), "on staging")
	contains(t, told.call(through("deploy", "")), "failed: This call was not run", "on production")
	equal(t, untold.call(through("deploy", "")), "ran deploy")
}

func TestCallWaitsForALateTool(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"early", "late"}, Announces: true})
	s.set(state{Tools: []string{"early"}, Late: []string{"late"}, Announces: true})
	equal(t, s.open().legacy("{}").call(tool("late", "")), "ran late")
	equal(t, s.warm(), "early late")
}

func TestToolThatNeverComesIsGivenUp(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"gone", "kept"}, Announces: true})
	s.set(state{Tools: []string{"kept"}, Announces: true})
	c := s.open().legacy("{}")
	waiting := c.start("tools/call", tool("gone", ""))
	equal(t, c.call(tool("kept", "")), "ran kept")
	contains(t, said(c.answer(waiting)), "error -32602")
	equal(t, c.tools(), "kept")
	equal(t, s.warm(), "kept")
}

func TestFailureIsRememberedUntilTheServerWorks(t *testing.T) {
	works := state{Tools: []string{"a", "crash"}}
	s := newShifting(t, works)
	entry := s.Store.Entry(s.server.Spec)
	s.set(state{Down: "cannot reach the daemon"})
	contains(t, s.open().legacy("{}").call(tool("a", "")), "failed: ", "cannot reach the daemon")
	contains(t, said(s.open().greet("{}")), "error -32603: raw could not start", "cannot reach the daemon")
	contains(t, entry.Failure().Reason, "cannot reach the daemon")

	s.set(works)
	c := s.open().legacy("{}")
	equal(t, c.call(tool("a", "")), "ran a")
	equal(t, s.warm(), "a crash")
	c.call(tool("crash", ""))
	contains(t, entry.Failure().Reason, "exit status 3")
}

func TestUnknownNameCausesOneListing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		mode, want string
		ask        func(name string) string
	}{
		"call":     {"outline", "ran ", func(name string) string { return tool(name, "") }},
		"use_tool": {"tool-search", "ran ", func(name string) string { return through(name, "") }},
		"select":   {"tool-search", "inputSchema", func(name string) string { return tool("search_tools", `{"query":"select:`+name+`"}`) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShifting(t, state{Tools: []string{"old"}})
			c := s.dial(wrapping(s.server, "--mode", test.mode)...).legacy("{}")
			s.set(state{Tools: []string{"old", "added"}})
			contains(t, c.call(test.ask("added")), test.want, "added")
			c.call(tool("old", ""))

			s.set(state{Tools: []string{"old", "unannounced"}})
			contains(t, c.call(test.ask("unannounced")), test.want, "unannounced")
			listings := len(s.server.Events("tools/list"))
			equal(t, strings.Contains(c.call(test.ask("nonesuch")), test.want), false)
			equal(t, len(s.server.Events("tools/list")), listings+1)
		})
	}
}

func TestHubStartsAServerOnlyForANameThatIsItsOwn(t *testing.T) {
	s := newShifting(t, state{Tools: []string{"old"}})
	c := s.dial("--config", s.hubFile(servers{"app": s.server})).legacy("{}")
	s.set(state{Tools: []string{"old", "added"}})
	contains(t, c.call(through("added", "")), "failed: There is no tool")
	equal(t, s.server.Starts(), 1)
	c.call(tool("search_tools", `{"query":"select:added","server":"app"}`))
	equal(t, c.call(through("added", "")), "ran added")
}
