package testserver

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// A State is what a server with the option state=FILE offers. The file holds its JSON, and is read for each message.
type State struct {
	Version, Instructions string
	// Tools are there from the start. A call of "switch" replaces them with "switched", and one of "crash" ends the server.
	Tools []string
	// Late tools are added and announced once the server has been listed.
	Late []string
	// Announces is true for a server that declares listChanged, and Chatty for one that announces a change whenever it is listed.
	Announces, Chatty bool
	// Down, if set, is the complaint with which the server exits.
	Down string
}

// A shifting is a legacy server whose offer changes under one command line. It asks for the roots of a client that has them.
type shifting struct {
	options
	mu                   sync.Mutex
	registered, switched bool
}

func serveShifting(o options) {
	s := &shifting{options: o}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var state State
		text, _ := os.ReadFile(o["state"])
		_ = json.Unmarshal(text, &state)
		if state.Down != "" {
			fmt.Fprintln(os.Stderr, state.Down)
			os.Exit(1)
		}
		s.serve(gjson.Parse(in.Text()), state)
	}
}

func (s *shifting) serve(message gjson.Result, state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, method, name := message.Get("id").Raw, message.Get("method").Str, message.Get("params.name").Str
	s.record(method, name)
	switch method {
	case "initialize":
		if message.Get("params.capabilities.roots").Exists() {
			fmt.Println(`{"jsonrpc":"2.0","id":"roots","method":"roots/list"}`)
		}
		answer(id, fmt.Sprintf(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":%t}},"serverInfo":{"name":"shifting","version":%s},"instructions":%s}`,
			state.Announces, quote(state.Version), quote(state.Instructions)))
	case "tools/list":
		s.list(id, state)
	case "tools/call":
		s.call(id, name, state)
	case "server/discover":
		refuse(id, -32601, "Method not found")
	}
}

func (s *shifting) tools(state State) []string {
	switch {
	case s.switched:
		return []string{"switched"}
	case s.registered:
		return slices.Concat(state.Tools, state.Late)
	}
	return state.Tools
}

func (s *shifting) list(id string, state State) {
	var tools []string
	for _, name := range s.tools(state) {
		tools = append(tools, `{"name":`+quote(name)+`,"inputSchema":{"type":"object"}}`)
	}
	if state.Chatty {
		notify("tools/list_changed", "{}")
	}
	answer(id, `{"tools":[`+strings.Join(tools, ",")+`]}`)
	if len(state.Late) > 0 && !s.registered {
		time.AfterFunc(30*time.Millisecond, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.registered = true
			notify("tools/list_changed", "{}")
		})
	}
}

func (s *shifting) call(id, name string, state State) {
	switch {
	case !slices.Contains(s.tools(state), name):
		refuse(id, -32602, "no such tool")
		return
	case name == "crash":
		os.Exit(3)
	case name == "switch":
		s.switched = true
		notify("tools/list_changed", "{}")
	}
	say(id, "ran "+name)
}
