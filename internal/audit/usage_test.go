package audit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// sessionIn returns the archive member for a transcript. Each call is "NAME" or "NAME TOOL_NAME", and is answered.
func sessionIn(dir string, calls ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "-- home/.claude/projects/%s/session.jsonl --\n", dir)
	common := fmt.Sprintf(`"timestamp":%q,"cwd":"$ROOT/%s"`, time.Now().UTC().Format(time.RFC3339), dir)
	for _, call := range calls {
		name, target, _ := strings.Cut(call, " ")
		fmt.Fprintf(&text, `{"type":"assistant",%s,"message":{"content":[{"type":"tool_use","id":"1","name":%q,"input":{"tool_name":%q}}]}}`+"\n", common, name, target)
		fmt.Fprintf(&text, `{"type":"user",%s,"message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"12345678"}]}}`+"\n", common)
	}
	return text.String()
}

func TestUsage(t *testing.T) {
	const config = `-- project/.mcp.json --
{"mcpServers": {"team.clock": {"command": "light"}}}
-- home/.claude.json --
{"mcpServers": {"mine": {"command": "other"}}}
-- home/.cursor/mcp.json --
{"mcpServers": {"in-cursor": {"command": "light"}}}
`
	tests := map[string]struct {
		transcripts string
		want        []string
	}{
		"with no transcripts nothing is unused": {"", nil},
		"a session with no calls makes Claude Code's servers unused": {
			sessionIn("project/src", "Bash"), []string{"unused team.clock", "unused mine"},
		},
		"direct calls and calls through meta-tools add up, and a search is no call": {
			sessionIn("project", "mcp__team_clock__search", "mcp__team_clock__use_tool search", "mcp__team_clock__read_tool get_time",
				"mcp__team_clock__retired", "mcp__mine__search_tools", "mcp__stranger__search"),
			[]string{"team.clock 4", "team.clock/get_time 1", "team.clock/search 2", "unused mine"},
		},
		"a hub's calls go to the server behind it": {
			sessionIn("project", "mcp__mcpbudget__use_tool get_time", "mcp__mcpbudget__use_tool mine/search",
				"mcp__mcpbudget__get_date", "mcp__mcpbudget__team_clock__search"),
			[]string{"team.clock 2", "team.clock/get_time 1", "team.clock/search 1", "mine 2", "mine/get_date 1", "mine/search 1"},
		},
		"a call that either server may have had clears both": {sessionIn("project", "mcp__mcpbudget__use_tool search"), nil},
		"a session that names no folder may be this project's": {
			strings.ReplaceAll(sessionIn("x", "mcp__mine__search"), `,"cwd":"$ROOT/x"`, ""), []string{"mine 1", "mine/search 1", "unused team.clock"},
		},
		"another project says nothing about this one's servers": {
			sessionIn("project-two", "mcp__team_clock__search", "mcp__mine__search"), []string{"mine 1", "mine/search 1"},
		},
	}
	for claim, test := range tests {
		t.Run(claim, func(t *testing.T) {
			report := auditArchive(t, config+test.transcripts, selection.Options{Usage: true})
			var got []string
			for _, client := range report.Clients {
				for _, server := range report.RowsOf(client) {
					if counted := server.Calls != nil; counted != (client.Client == clients.WithTranscripts().ID) {
						t.Fatalf("calls of %s in %s: counted is %t", server.Name, client.Client, counted)
					}
					got = append(got, callsOf(server)...)
				}
			}
			for _, finding := range report.Findings {
				got = append(got, strings.TrimSuffix(finding.Rule, "-server")+" "+finding.Server)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func callsOf(server *price.Server) []string {
	if server.Calls == nil || *server.Calls == 0 {
		return nil
	}
	calls := []string{fmt.Sprintf("%s %d", server.Name, *server.Calls)}
	for _, tool := range server.Tools {
		if *tool.Calls > 0 {
			calls = append(calls, fmt.Sprintf("%s/%s %d", server.Name, tool.Name, *tool.Calls))
		}
	}
	return calls
}

func TestUsagePins(t *testing.T) {
	var calls []string
	for tool, count := range map[string]int{"put_c": 30, "get_b": 20, "get_a": 3, "put_a": 2} {
		for range count {
			calls = append(calls, "mcp__a__"+tool)
		}
	}
	archive := `-- home/.claude.json --
{"mcpServers": {"a": {"command": "heavy"}, "eager": {"command": "giant", "lazy": false}}}
` + sessionIn("project", calls...) + "-- project/.mcpbudget.json --\n"

	// The eager server loads about 1,450 tokens, the meta-tools about 130 and each pin about 220.
	for settings, want := range map[string][]string{
		`{}`:                                  {"put_c", "get_b", "get_a"},
		`{"budget": 2100}`:                    {"put_c", "get_b"},
		`{"budget": 1000}`:                    nil,
		`{"serverBudget": 400}`:               {"put_c"},
		`{"servers": {"a": {"pin": ["p*"]}}}`: {"get_b", "get_a"},
	} {
		for _, selected := range [][]string{nil, {"a"}} {
			report := auditArchive(t, archive+settings, selection.Options{Usage: true, Servers: selected})
			servers := report.Rows()
			if pins := report.Decide(servers[len(servers)-1], decide.Choice{Usage: true}).Pin; settings == "{}" && !cmp.Equal(pins, want) {
				t.Errorf("an outline gets the pins %v", pins)
			}
			verdict := report.Decide(servers[len(servers)-1], decide.Choice{Usage: true, Mode: "tool-search"})
			if diff := cmp.Diff(want, verdict.Pin); diff != "" {
				t.Errorf("%s, servers %v: %s", settings, selected, diff)
			}
		}
	}
}
