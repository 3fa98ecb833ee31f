package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/selection"
)

// madeUpCatalogs are served, with nothing started, to the entries whose command, last argument or URL names them.
func madeUpCatalogs() map[string]*catalog.Catalog {
	const object = `{"type":"object"}`
	tool := func(name, description, schema string) catalog.Tool {
		return catalog.ParseTool(fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":%s}`, name, description, schema))
	}
	of := func(tools ...catalog.Tool) *catalog.Catalog { return &catalog.Catalog{Tools: tools} }
	named := func(description string, names ...string) *catalog.Catalog {
		offered := of()
		for _, name := range names {
			offered.Tools = append(offered.Tools, tool(name, description, object))
		}
		return offered
	}
	prose := func(words int) string { return strings.Repeat("so ", words) }
	defs := fmt.Sprintf(`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{},"b":{"description":%q}}}`, prose(100))
	var numbered []string
	for n := range 127 {
		numbered = append(numbered, fmt.Sprint("n", n))
	}
	return map[string]*catalog.Catalog{
		"many":   named("", numbered...),
		"clock":  named("Clock.", "get_time", "set_alarm"),
		"light":  named("Light.", "search", "get_time"),
		"other":  named("Other.", "search", "get_date"),
		"heavy":  named(prose(200), "get_a", "get_b", "get_c", "put_a", "put_b", "put_c"),
		"rival":  named("Rival.", "get_a", "get_b", "get_c", "put_a", "put_b", "own"),
		"giant":  of(tool("big", prose(1100), object), tool("long", strings.Repeat("international ", 300), object)),
		"defs":   of(tool("one", "1", defs), tool("two", "2", defs)),
		"broken": of(tool("bad", "", `{"properties":{"a b":{}}}`), catalog.ParseTool(`{"name":"ui","inputSchema":{},"_meta":{"ui":{"visibility":["app"]}}}`)),
	}
}

// auditArchive audits the files of a txtar archive, whose names start with home/ or project/.
// $ROOT in it is their folder, and $BINARY a program that exists.
func auditArchive(t *testing.T, archive string, options selection.Options) *Report {
	t.Helper()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	binary, _ := os.Executable()
	archive = strings.NewReplacer("$ROOT", filepath.ToSlash(root), "$BINARY", filepath.ToSlash(binary)).Replace(archive)
	files, err := txtar.FS(txtar.Parse([]byte(archive + "\n-- project/.git/HEAD --\n")))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, filepath.Join(root, "home"))
	}
	options.Dir = filepath.Join(root, "project")
	options.NoStart = true
	ws, err := options.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	catalogs := madeUpCatalogs()
	for _, server := range ws.Servers {
		words := append([]string{server.Launch.Command + strings.TrimPrefix(server.Launch.URL, "https://a.invalid/")}, server.Launch.Args...)
		if offered := catalogs[words[len(words)-1]]; offered != nil {
			if err := (catalog.Store{Dir: ws.Options.Machine.Cache()}).Entry(server.Launch).Save(offered); err != nil {
				t.Fatal(err)
			}
		}
	}
	report, err := Audit(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func briefly(findings []api.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s: %s", filepath.Base(f.File), f.Line, f.Severity, f.Rule, f.Message))
	}
	return lines
}

func TestFindings(t *testing.T) {
	const project, user = "-- project/.mcp.json --\n", "-- home/.claude.json --\n"
	servers := func(entries ...string) string {
		return "{\"mcpServers\": {\n" + strings.Join(entries, ",\n") + "\n}}\n"
	}
	const wrapped = `"w": {"command": "$BINARY", "args": ["proxy", "--mcpbudget", "--name", "w", "--", "%s"]}`

	tests := map[string]struct {
		archive string
		want    []string
	}{
		"two light servers that share a generic name are fine": {
			project + servers(`"a": {"command": "light"}`, `"b": {"command": "other"}`), nil,
		},
		"a heavy server is reported once, however many clients read its file": {
			project + servers(`"a": {"command": "heavy"}`) + "-- project/.vscode/mcp.json --\n{}\n",
			[]string{".mcp.json:2 warning heavy-server: a loads 1,326 tokens for 6 tools, 0.7% of the window."},
		},
		"a heavy remote server is reported too": {
			user + servers(`"a": {"type": "http", "url": "https://a.invalid/heavy"}`),
			[]string{".claude.json:2 warning heavy-server: a loads 1,326 tokens for 6 tools, 0.7% of the window."},
		},
		"a server that its owner wants loaded is not": {
			project + servers(`"a": {"command": "heavy", "lazy": false}`) +
				"-- home/.cursor/mcp.json --\n" + servers(`"b": {"command": "heavy"}`) +
				"-- project/.mcpbudget.json --\n" + `{"servers": {"b": {"lazy": false}}}`, nil,
		},
		"hidden tools cost nothing and meet no limit": {project + servers(fmt.Sprintf(wrapped, "giant")), nil},
		"a heavy tool and a long description": {
			user + servers(`"a": {"command": "giant", "alwaysLoad": true}`),
			[]string{
				".claude.json:2 note heavy-tool: The definition of a's big loads 1,120 tokens.",
				".claude.json:2 warning truncated-description: Claude Code cuts the description of a's long, so the model never reads the end of its 4,200 characters.",
			},
		},
		"a tool is dropped, unless its server hides it on purpose": {
			user + servers(`"a": {"command": "broken"}`),
			[]string{`.claude.json:2 warning dropped-tool: Claude Code does not give a's bad to the model: the API does not take the parameter name "a b".`},
		},
		"definitions that nothing refers to": {
			user + servers(`"a": {"command": "defs"}`),
			[]string{".claude.json:2 warning unused-defs: a repeats schema definitions that nothing refers to in 2 tools: 212 tokens, 76% of its text."},
		},
		"one server twice, in two scopes": {
			project + servers(`"a": {"command": "light"}`) + user + servers(`"b": {"command": "light"}`),
			[]string{".claude.json:2 warning duplicate-server: b is the same server as a, with the same settings, and the client starts both."},
		},
		"one server in two clients is no duplicate": {
			user + servers(`"a": {"command": "light"}`) + "-- home/.cursor/mcp.json --\n" + servers(`"b": {"command": "light"}`), nil,
		},
		"other settings make another server, with the same tools": {
			user + servers(`"a": {"command": "light"}`, `"b": {"command": "light", "env": {"ZONE": "UTC"}}`),
			[]string{".claude.json:3 warning duplicate-tool: b has 2 tools that a has too, with the same name and description (search, get_time)."},
		},
		"many shared names": {
			user + servers(`"a": {"command": "heavy", "lazy": false}`, `"b": {"command": "rival"}`),
			[]string{".claude.json:3 note duplicate-tool: b and a have 5 tool names in common (get_a, get_b, get_c, …), which the model has to tell apart."},
		},
		"one specific name in two small servers": {
			user + servers(`"a": {"command": "light"}`, `"b": {"command": "clock"}`),
			[]string{".claude.json:3 note duplicate-tool: b and a have 1 tool name in common (get_time), which the model has to tell apart."},
		},
		"the later entry is the copy, measured or not": {
			user + servers(`"z": {"type": "http", "url": "https://a.invalid/down"}`, `"a": {"type": "http", "url": "https://a.invalid/down"}`),
			[]string{".claude.json:3 warning duplicate-server: a is the same server as z, with the same settings, and the client starts both."},
		},
		"more tools than the client takes": {
			"-- project/.vscode/mcp.json --\n" + `{"servers": {"a": {"command": "many"}, "b": {"command": "light"}}}` +
				"\n-- project/.mcpbudget.json --\n" + `{"threshold": 9000}`,
			[]string{"mcp.json:1 warning dropped-tool: VS Code is offered 129 tools, over its limit of 128: " +
				"it folds tools into groups that the model has to open, or refuses the request. a has the most, 127."},
		},
		"as many in a client with no limit": {
			project + servers(`"a": {"command": "many"}`, `"b": {"command": "light"}`) + "-- project/.mcpbudget.json --\n" + `{"threshold": 9000}`, nil,
		},
		"a fault in a file is worded like any other finding": {
			user + servers(`"a": {}`),
			[]string{`.claude.json:2 warning invalid-entry: Server "a" cannot start: the entry has neither a command nor a URL.`},
		},
		"credentials in a shared file, each at its line": {
			project + servers(`"a": {"command": "x", "args": [`+"\n"+`"--api-key", "SECRET-1a2b"],`+"\n"+`"env": {"TOKEN": "SECRET-3c4d"}}`,
				`"b": {"type": "http", "url": "https://b.invalid/mcp?token=SECRET-5e6f",`+"\n"+`"headers": {"Authorization": "Bearer SECRET-7a8b"}}`),
			[]string{
				".mcp.json:3 warning literal-secret: a has a credential written out in argument 2, in a file that the project shares.",
				".mcp.json:4 warning literal-secret: a has a credential written out in the variable TOKEN, in a file that the project shares.",
				".mcp.json:5 warning literal-secret: b has a credential written out in its URL, in a file that the project shares.",
				".mcp.json:6 warning literal-secret: b has a credential written out in the header Authorization, in a file that the project shares.",
			},
		},
		"variables, placeholders and personal files are not": {
			project + servers(`"a": {"command": "x", "env": {"TOKEN": "${TOKEN}", "API_KEY": "<your key>", "KEY_FILE": "/etc/key.pem"}}`) +
				user + servers(`"b": {"command": "y", "env": {"TOKEN": "SECRET-3c4d"}}`), nil,
		},
		"a floating version, unless the project has the package": {
			project + servers(`"a": {"command": "npx", "args": ["-y", "forge-mcp@latest"]}`, `"b": {"command": "npx", "args": ["tsx", "server.ts"]}`) +
				"-- project/node_modules/tsx/package.json --\n",
			[]string{".mcp.json:2 note unpinned-version: a runs forge-mcp at no fixed version, so its tools and their cost can change while the entry does not."},
		},
		"names of tools that do not exist": {
			project + servers(`"a": {"command": "light"}`, `"unmeasured": {"command": "x"}`) +
				"-- project/.claude/settings.json --\n" +
				`{"permissions": {"allow": ["mcp__a__search", "mcp__a__use_tool", "mcp__a__zz*", "mcp__unmeasured__x", "mcp__elsewhere__x"],` + "\n" +
				`"deny": ["mcp__a__get_tim"]}}` + "\n" +
				"-- project/.claude/agents/one.md --\n---\nname: one\ndescription: d\ntools: mcp__a__gone, mcp__a__search\n---\n" +
				"Call mcp__a__gone or mcp__a__lost.\nNames look like mcp__a__tool_name.\n" +
				"-- project/CLAUDE.md --\nOnce there was mcp__a__older.\n",
			[]string{
				"one.md:4 warning stale-reference: This agent names gone, but a lists no such tool.",
				"one.md:6 warning stale-reference: This agent names lost, but a lists no such tool.",
				"settings.json:1 warning stale-reference: This allow rule names use_tool, but a lists no such tool.",
				"settings.json:2 warning stale-reference: This deny rule names get_tim, but a lists no such tool.",
			},
		},
		"a rule may be meant for another client's server of that name": {
			user + servers(`"a": {"command": "light"}`) + "-- home/.cursor/mcp.json --\n" + servers(`"a": {"command": "other"}`) +
				"-- home/.claude/settings.json --\n" + `{"permissions": {"deny": ["mcp__a__get_time"]}}`, nil,
		},
		"the binary is gone": {
			user + servers(`"a": {"command": "/gone/mcpbudget", "args": ["proxy", "--name", "a", "--", "light"]}`),
			[]string{".claude.json:2 error proxy-missing: a cannot start: there is no program at /gone/mcpbudget."},
		},
		"rules can be turned off": {
			project + servers(`"a": {"command": "heavy", "disabled": true}`) +
				"-- project/.mcpbudget.json --\n" + `{"rules": {"heavy-server": "off", "ignored-key": "off"}}`, nil,
		},
	}
	for claim, test := range tests {
		t.Run(claim, func(t *testing.T) {
			report := auditArchive(t, test.archive, selection.Options{})
			if diff := cmp.Diff(test.want, briefly(report.Findings)); diff != "" {
				t.Error(diff)
			}
			if text, _ := json.Marshal(report); strings.Contains(string(text), "SECRET-") {
				t.Errorf("a secret is shown: %s", text)
			}
		})
	}
}

func TestFindingsKeepToTheSelection(t *testing.T) {
	const archive = `-- project/.mcp.json --
{"mcpServers": {"a b": {"command": "heavy"}, "other": {"command": "light", "disabled": true}}}`
	findings := auditArchive(t, archive, selection.Options{Clients: []string{"claude-code"}, Servers: []string{"a b"}, Scope: "project"}).Findings
	const want = "`mcpbudget migrate --apply --server 'a b' --client claude-code --scope project` brings it to"
	if len(findings) != 1 || !strings.HasPrefix(findings[0].Fix, want) {
		t.Errorf("got %+v", findings)
	}
}
