package documents_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/internal/documents"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/workspace"
)

// documentMachine lays out files under home/ and project/, with these servers in the project's .mcp.json.
func documentMachine(t *testing.T, files map[string]string, servers ...string) host.Machine {
	t.Helper()
	var entries []string
	for _, name := range servers {
		entries = append(entries, fmt.Sprintf(`%q: {"command": "mcpbudget", "args": ["proxy", "--name", %[1]q, "--", "x"]}`, name))
	}
	files["project/.mcp.json"] = `{"mcpServers": {` + strings.Join(entries, ",") + `}}`
	f := machinetest.Lay(t, "")
	for name, content := range files {
		f.Write(name, content)
	}
	return f.Machine
}

func loadDocumentsOf(t *testing.T, machine host.Machine) *workspace.Workspace {
	t.Helper()
	w, err := workspace.Load(workspace.Options{Machine: machine, Clients: []string{"claude-code"}})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestUsesOf(t *testing.T) {
	servers := []string{"git", "github", "team.wiki", "a", "a__b", "memory"}
	tools := []string{"get_file", "get_log", "search", "page.read"}
	for _, test := range []struct{ front, body, want string }{
		{"tools: Read, mcp__github__get_file,mcp__github__get_log", "", "github[get_file get_log]"},
		{"tools: [Read, \"mcp__git__*\"] # mcp__github", "", "git[]"},
		{"tools:\n  - mcp__team_wiki__page_read\n  # mcp__git\n  - mcp__memory", "", "team.wiki[page.read] memory[]"},
		{"allowed-tools: Bash(git log:*) mcp__git__get_*", "", "git[get_file get_log]"},
		{"tools: ['github/search']", "", "github[search]"},
		{"permissions:\n  allow: [mcp__git__*]\n  deny:\n  - mcp__github__*", "", "git[]"},
		{"mcp: {required: [git], optional: [team_wiki]}", "", "git[] team.wiki[]"},
		{"mcpServers:\n  - memory\n  - other: {command: git, args: [mcp__git__x]}", "", "memory[]"},
		{"disallowedTools: mcp__git, mcp__github__get_file", "mcp__git__get_log mcp__github__get_file", ""},
		{"hooks:\n  PreToolUse:\n    - matcher: mcp__git__get_log", "", ""},
		{"", "mcp__a__b__get_file", "a__b[get_file]"},
		{"", "mcp__a__get_file", "a[get_file]"},
		{"", "mcp__a__c__get_file, mcp__gitlab__get_file, my_mcp__git__get_log", ""},
		{"", "**mcp__git__get_log**, then mcp\\_\\_git\\_\\_search.", "git[get_log search]"},
		{"", "Call mcp__git__gone.", "git[]"},
		{"", "Call mcp_github_get_file.", "github[get_file]"},
		{"", "Ask GitHub with get_file, and search for more.", "github[get_file]"},
		{"", "With mcp__git, `search(words)` first.", "git[search]"},
		{"", "The Team Wiki MCP server has `page.read`.", "team.wiki[page.read]"},
		{"", "Look for a memory leak with git, and `search` for it.", ""},
		{"", "Call `get_file`.", ""},
		{"", "Never call `mcp__git__get_log` or `mcp__git__search`.", "git forbids[get_log search]"},
		{"", "Do not use mcp__git__get_log, use mcp__github__get_log.", "git forbids[get_log] github[get_log]"},
		{"", "If not, use mcp__git__get_log.", "git[get_log]"},
		{"", documents.TableBegin + "\nmcp__git__search\n" + documents.TableEnd, ""},
	} {
		agent := "---\nname: x\n" + test.front + "\n---\n" + test.body
		w := loadDocumentsOf(t, documentMachine(t, map[string]string{"project/.claude/agents/x.md": agent}, servers...))
		var got []string
		for _, server := range w.Servers {
			for _, use := range w.UsesOf(server, tools) {
				got = append(got, fmt.Sprint(server.Name+map[bool]string{false: " forbids"}[use.Needed()], use.Tools))
			}
		}
		if joined := strings.ReplaceAll(strings.Join(got, " "), " [", "["); joined != test.want {
			t.Errorf("%q: got %q, want %q", agent, joined, test.want)
		}
	}
}

func TestDeclarations(t *testing.T) {
	for field, want := range map[string]string{
		"mcp: [a, 'b, c']":                    "a|b, c",
		"mcp: a, b":                           "a|b",
		"mcp:":                                "",
		"mcp: {required: [a], optional: [b]}": "a|b?",
		"mcp:\n  talk:\n  - a\n  code: b":     "a|b",
		"mcp: {code: {optional: [a]}}":        "a?",
		"mcp: {a: true}":                      "unreadable",
		"mcp: {a: {command: x}}":              "unreadable",
		"mcp: [{a: b}]":                       "unreadable",
		"mcp: [a":                             "unreadable",
	} {
		declared, flaw := documents.Declarations(frontmatter.Parse("---\n" + field + "\n---\n"))
		var got []string
		for _, declaration := range declared {
			got = append(got, declaration.Name+map[bool]string{true: "?"}[declaration.Optional])
		}
		if flaw != nil {
			got = append(got, "unreadable")
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", field, got, want)
		}
	}
}

func TestDocumentsAreFoundOnce(t *testing.T) {
	const front = "---\ndescription: d\n---\n"
	machine := documentMachine(t, map[string]string{
		"project/.claude/agents/team/a.md":            front,
		"project/.claude/agents/README.md":            "# Agents\n\n" + front,
		"project/.claude/skills/group/s/SKILL.md":     front + "See [more](docs/more.md) and ../../../../NOTES.md.",
		"project/.claude/skills/group/s/docs/more.md": "",
		"project/.claude/commands/c.md":               "",
		"project/.gemini/agents/g.md":                 front,
		"project/.cursor/rules/r.mdc":                 "",
		"project/CLAUDE.md":                           "@docs/imported.md NOTES.md",
		"project/NOTES.md":                            "",
		"project/docs/imported.md":                    "@../CLAUDE.md",
		"project/web/AGENTS.md":                       "",
		"home/.claude/agents/mine.md":                 front,
	})
	for link, target := range map[string]string{".claude/agents/team/loop": "..", ".cursor/agents": "../.claude/agents", "AGENTS.md": "CLAUDE.md"} {
		machinetest.Symlink(t, filepath.FromSlash(target), filepath.Join(machine.Dir, link))
	}
	w := loadDocumentsOf(t, machine)
	var got []string
	for _, d := range slices.Concat(w.Agents, w.Guides) {
		got = append(got, fmt.Sprintf("%s %s %s%s", d.Scope, d.Kind, d.Name, map[bool]string{true: " foreign"}[d.Foreign]))
	}
	want := []string{
		"project agent a", "project agent g foreign", "project skill s", "project command c", "user agent mine",
		"project guide CLAUDE.md", "project guide r.mdc", "project guide AGENTS.md foreign",
		"project guide more.md foreign", "project guide imported.md foreign",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheProxyAndTheAuditFindTheSameRulesInAgents(t *testing.T) {
	machine := documentMachine(t, map[string]string{
		"project/.claude/agents/two.md":     "---\ntools: Read mcp__git__get_log(x), mcp__github__search\n---\nmcp__git__in_text",
		"project/.claude/agents/whole.md":   "---\ntools:\n\t- mcp__git__*\n---\n",
		"project/.claude/agents/long.md":    "---\ndescription: " + strings.Repeat("x", 9000) + "\ndisallowedTools: [mcp__git__drop]\n---\n",
		"project/.claude/agents/alias.md":   "---\nrisky: &risky [mcp__git__push]\ndisallowedTools: *risky\n---\n",
		"project/.claude/skills/s/SKILL.md": "---\nallowed-tools: mcp__git__allowed\nhooks:\n  PreToolUse:\n  - matcher: mcp__git__(tag|x)\n---\n",
		"home/.claude/agents/spill.md":      "---\ndescription: a\nspilled\n  tools: mcp__git__blame\n---\n",
	}, "git", "github")
	w := loadDocumentsOf(t, machine)
	serving, err := locate.ForProxy(machine, launch.Proxy{Name: "git", Command: []string{"x"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"blame: agent's tools", "drop: agent's disallowedTools", "get_log: agent's tools", "push: agent's tools", "tag: hook"}
	for _, rules := range [][]policy.Rule{w.RulesFor(w.Servers[0]), serving.Servers[0].Rules} {
		var got []string
		for _, tool := range []string{"allowed", "blame", "drop", "get_log", "in_text", "push", "search", "tag", "use_tool"} {
			if at := slices.IndexFunc(rules, func(rule policy.Rule) bool { return !rule.Whole && rule.Matches(tool) }); at >= 0 {
				got = append(got, tool+": "+string(rules[at].Effect))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if !slices.Contains(serving.Watched, filepath.Join(machine.Dir, ".claude", "agents", "two.md")) {
		t.Errorf("an edit of an agent would go unnoticed: only %q are watched", serving.Watched)
	}
}
