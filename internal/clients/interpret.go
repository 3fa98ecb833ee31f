package clients

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// An Interpreter is Interpret or Examine.
type Interpreter func(e *Env, server *Server, environ []string)

// Interpret works out how the client, running with environ, would launch server, and whether it would.
func Interpret(e *Env, server *Server, environ []string) {
	entry, fault := server.Format.entry(server.fields)
	server.Entry, server.Own = entry, entry
	server.Include, server.Exclude = literals(entry.Include), literals(entry.Exclude)
	if fault == "" {
		fault = server.unwrap()
	}
	if fault == "" {
		resolveLaunch(e, server, environ)
		checkRuleVariables(e, server)
	} else if !server.partial && server.Source.Ignored == "" {
		invalid(e, server, fault)
	}
	if server.Proxy != nil && !server.Proxy.FromConfig() {
		server.Include = slices.DeleteFunc(server.Include, server.Proxy.OnlyForMeta)
	}
	if server.Source.Ignored != "" {
		server.TurnOff(server.Source.Ignored)
		server.Yields = true
	}
	if server.Client.KeepsNames {
		reason := "mcpbudget does not read " + server.Client.Title + "'s rules, so every tool keeps its name"
		keepFirst(&server.Unhideable, reason)
		keepFirst(&server.Immovable, reason)
	}
	for _, key := range server.Format.staysWith {
		if value := server.field(key); value.Exists() && value.Type != gjson.False && (key != ForwardKey || !server.forwardsOnlyNetwork()) {
			keepFirst(&server.Immovable, fmt.Sprintf("its %q would no longer apply", key))
		}
	}
	if (server.Source.loose || slices.Contains(server.Format.reads, "disabled")) && server.field("disabled").Type == gjson.True {
		server.TurnOff(`the entry has "disabled": true`)
	}
}

// Examine is Interpret, followed by the client's switches and by the checks that a running proxy has no use for.
func Examine(e *Env, server *Server, environ []string) {
	Interpret(e, server, environ)
	checkIgnoredKeys(e, server)
	server.checkRemoteKeys()
	checkNetwork(e, server)
	server.ApplySwitches(e)
}

// ApplySwitches applies the client's off switches, policies and approvals to an interpreted server.
func (s *Server) ApplySwitches(e *Env) {
	if s.Client.switches != nil {
		s.Client.switches(e, s)
	}
}
