package migrate

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/policy"
)

// A form is one way in which a client's file holds servers. Every client needs at least one.
type form struct {
	// file is from the lab's root. In content, %s stands for the entries.
	client, file, content string
	// local runs `run VARIABLE --token DUMMYSECRET1` with TOKEN set, and remote has a header. Both are named "s".
	local, remote string
	// variable is how the file refers to WORD, or that variable's value if it cannot.
	variable string
	// off is a member that switches an entry off, or "".
	off string
}

const (
	plainMap   = "{\n  \"mcpServers\": {\n    %s\n  }\n}\n"
	plainLocal = `"s": {"command": "run", "args": ["VARIABLE", "--token", "DUMMYSECRET1"], "env": {"TOKEN": "DUMMYSECRET2"}}`
	listLocal  = `"s": {"type": "local", "command": ["run", "VARIABLE", "--token", "DUMMYSECRET1"], "environment": {"TOKEN": "DUMMYSECRET2"}}`
	linesLocal = "\"s\": {\r\n\t\"command\": [ // the server\r\n\t\t\"r\\u0075n\", /* first */\r\n\t\t\"VARIABLE\",\r\n\t\t\"--token\", \"DUMMYSECRET1\",\r\n\t],\r\n" +
		"\t\"type\": \"local\", \"environment\": {\"TOKEN\": \"DUMMYSECRET2\"},\r\n}"
	disabled = `"disabled": true`
	editors  = "home/APPDATA/Code/User/globalStorage/"
)

func remoteOf(start string) string {
	return `"s": {` + start + `: "https://example.invalid/VARIABLE", "headers": {"Authorization": "Bearer DUMMYSECRET3"}}`
}

func nested(entry string) string {
	return strings.Replace(entry, `{`, `{"transport": {`, 1) + `, "timeout": 90}`
}

var forms = []form{
	{"claude-code", "project/.mcp.json", plainMap, plainLocal, remoteOf(`"type": "http", "url"`), "${WORD}", ""},
	{"claude-desktop", "home/APPDATA/Claude/claude_desktop_config.json", plainMap, plainLocal, "", "word", ""},
	{"cursor", "project/.cursor/mcp.json", plainMap, plainLocal, remoteOf(`"url"`), "${env:WORD}", disabled},
	{"vscode", "project/.vscode/mcp.json", `{"servers": {%s}}`, plainLocal, remoteOf(`"type": "sse", "url"`), "${env:WORD}", ""},
	{"gemini", "home/.gemini/settings.json", plainMap, plainLocal, remoteOf(`"httpUrl"`), "$WORD", ""},
	{"codex", "home/.codex/config.toml", "[mcp_servers.s]\n%s\n",
		"command = \"run\"\nargs = [\"VARIABLE\", \"--token\", \"DUMMYSECRET1\"]\nenv = { TOKEN = \"DUMMYSECRET2\" }", "", "word", ""},
	{"windsurf", "project/.devin/mcp_config.json", plainMap, plainLocal, remoteOf(`"serverUrl"`), "${env:WORD}", disabled},
	{"copilot", "project/.github/mcp.json", plainMap, plainLocal, remoteOf(`"type": "http", "url"`), "$WORD", disabled},
	{"copilot", "home/.copilot/mcp-config.json", plainMap, strings.Replace(plainLocal, "{", `{"type": "local", "tools": ["*"], `, 1),
		remoteOf(`"tools": ["read", "write", "find", "list"], "type": "sse", "url"`), "${NOTHING:-word}", disabled},
	{"opencode", "project/opencode.json", `{"mcp": {%s}}`, listLocal, remoteOf(`"type": "remote", "oauth": false, "url"`), "{env:WORD}", `"enabled": false`},
	{"opencode", "project/.opencode/opencode.jsonc", "\ufeff{\"mcp\": {\r\n%s,\r\n}}", linesLocal, remoteOf(`"type": "remote", "url"`), "{env:WORD}", `"enabled": false`},
	{"opencode", "home/.config/opencode/opencode.json", `{"mcp": {"timeout": {"startup": 9}, "servers": {%s}}}`, listLocal,
		remoteOf(`"type": "remote", "url"`), "word", disabled},
	{"qwen", "project/.qwen/settings.json", plainMap, plainLocal, remoteOf(`"httpUrl"`), "$WORD", ""},
	{"qwen", "home/.qwen/settings.json", plainMap, strings.Replace(plainLocal, "{", `{"includeTools": ["read", "write", "find", "list"], `, 1), remoteOf(`"url"`), "${WORD}", ""},
	{"cline", "home/.cline/data/settings/cline_mcp_settings.json", plainMap, nested(strings.Replace(plainLocal, "{", `{"type": "stdio", `, 1)),
		nested(remoteOf(`"type": "streamableHttp", "url"`)), "word", disabled},
	{"cline", editors + "saoudrizwan.claude-dev/settings/cline_mcp_settings.json", plainMap, plainLocal, remoteOf(`"autoApprove": [], "url"`), "${env:WORD}", disabled},
	{"kiro", "project/.kiro/settings/mcp.json", plainMap, plainLocal, remoteOf(`"disabledTools": ["erase"], "url"`), "${WORD}", disabled},
	{"roo", "project/.roo/mcp.json", plainMap, plainLocal, remoteOf(`"type": "streamable-http", "url"`), "${env:WORD}", disabled},
	{"roo", editors + "rooveterinaryinc.roo-cline/settings/mcp_settings.json", plainMap, plainLocal, remoteOf(`"alwaysAllow": ["read"], "type": "sse", "url"`), "word", disabled},
}

// with returns the form's file holding one entry.
func (f form) with(l *lab, entry string) files {
	appData := strings.TrimPrefix(l.load().InAppData("."), l.root+string(os.PathSeparator))
	file := strings.Replace(f.file, "home/APPDATA", strings.ReplaceAll(appData, `\`, "/"), 1)
	return files{file: fmt.Sprintf(f.content, strings.ReplaceAll(entry, "VARIABLE", f.variable))}
}

// only returns the lab's one server.
func (l *lab) only() *clients.Server {
	l.Helper()
	ws := l.load()
	if len(ws.Servers) != 1 || len(ws.Problems) != 0 {
		l.Fatalf("want one server and no problem, got %d and %v", len(ws.Servers), ws.Problems)
	}
	return ws.Servers[0]
}

func TestEveryClient(t *testing.T) {
	for _, client := range clients.All() {
		if !slices.ContainsFunc(forms, func(f form) bool { return f.client == client.ID }) {
			t.Errorf("%s has no row in forms", client.ID)
		}
	}
	for _, f := range forms {
		t.Run(f.client, func(t *testing.T) {
			l := newLab(t, nil)
			t.Setenv("WORD", "word")
			f.checkRoundTrip(l, f.local, "run [word --token DUMMYSECRET1] map[TOKEN:DUMMYSECRET2]")
			if f.remote != "" {
				f.checkRoundTrip(l, f.remote, "https://example.invalid/word [] map[Authorization:Bearer DUMMYSECRET3]")
			}
			f.checkHiding(l)
			if f.off != "" {
				l.reset(f.with(l, strings.Replace(f.local, "{", "{"+f.off+", ", 1)))
				if l.only().State != clients.Off || len(l.plan(Options{}).Changes) > 0 {
					t.Errorf("%s does not switch the server off", f.off)
				}
			}
		})
	}
}

// checkRoundTrip reads an entry, wraps it, changes its binary and its mode, and reverts it.
func (f form) checkRoundTrip(l *lab, entry, launched string) {
	original := f.with(l, entry)
	l.reset(original)
	before := l.only()
	spec, values := before.Launch, before.Launch.Vars
	if spec.Remote() {
		values = spec.Headers
	}
	l.expectIn(fmt.Sprintf("%s: %s %v %v", before.Client.ID, spec.Command+spec.URL, spec.Args, values), f.client+": "+launched)
	for _, options := range []Options{{}, {Command: "renamed"}, {Mode: "names"}} {
		diff, after := l.migrate(options).Changes[0].Diff, l.only()
		if strings.Contains(diff, "DUMMYSECRET") || !strings.Contains(diff, `"proxy"`) {
			l.Fatalf("the diff shows a secret, or not the edit:\n%s", diff)
		}
		if after.Proxy == nil || lockfile.EntryDigest(after) != lockfile.EntryDigest(before) {
			l.Fatalf("the entry is not wrapped, or has another digest:\n%s", after.Text())
		}
		if serving, err := locate.ForProxy(l.load().Options.Machine, *after.Proxy, nil); !spec.Remote() && (err != nil || !serving.Servers[0].Located) {
			l.Fatalf("the proxy does not find its entry: %v", err)
		}
	}
	l.revertsTo(original)
}

// checkHiding asks for the modes that hide tools, which a client whose rules are not read must never get.
func (f form) checkHiding(l *lab) {
	l.reset(f.with(l, strings.ReplaceAll(f.local, "DUMMYSECRET", "")))
	if !l.only().Client.KeepsNames {
		return
	}
	for _, options := range []Options{{Mode: "tool-search"}, hub} {
		l.expectIn(outcome(l.migrate(options), "s"), " outline: ", "'s rules, so every tool keeps its name")
	}
	// A mode that was written by hand meets a rule under which the proxy lists outlines.
	for name := range l.snapshot() {
		l.edit(name, `"outline"`, `"tool-search"`)
	}
	serving, err := locate.ForProxy(l.load().Options.Machine, *l.only().Proxy, nil)
	l.check(err)
	coversAll := func(rule policy.Rule) bool { return rule.Effect == policy.Unknown && rule.Matches("any") }
	if rules := serving.Servers[0].Rules; l.only().Proxy.Mode != launch.ToolSearch || !slices.ContainsFunc(rules, coversAll) {
		l.Fatalf("a proxy would hide tools under %v", rules)
	}
}

func TestThePreCommitHookRunsForEveryProjectFile(t *testing.T) {
	hook, err := os.ReadFile("../../.pre-commit-hooks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	_, pattern, _ := strings.Cut(string(hook), "(?x)")
	pattern, _, _ = strings.Cut(pattern, ")$")
	matches := regexp.MustCompile(strings.Join(strings.Fields(pattern), "") + ")$")
	for _, file := range clients.ProjectSigns().Configs {
		if !matches.MatchString(file) {
			t.Errorf("the hook does not run for %s", file)
		}
	}
}

var personalSigns = files{"home/.copilot/config.json": "{}", "home/.qwen/settings.json": "{}"}

func TestAPersonalSignChangesNothingInASharedFile(t *testing.T) {
	project := files{"home/.claude/settings.json": approveAll, "project/AGENTS.md": "# Guide\n", "project/.mcp.json": config(heavy("a"), heavy("b"),
		`"some": {"command": "run", "tools": ["read"], "includeTools": ["read"], "disabled": true}`,
		`"few": {"command": "run", "args": ["$HOME"], "tools": ["read"], "includeTools": ["read"]}`,
		`"remote": {"type": "http", "url": "https://example.invalid/", "alwaysLoad": false}`)}
	l := newLab(t, nil)
	for _, options := range []Options{{}, {Mode: "tool-search"}, hub, {UsageTable: true}, {Remote: true}} {
		l.reset(project)
		l.check(l.plan(options).Apply(t.Context()))
		want := l.snapshot()
		l.reset(project)
		l.write(personalSigns)
		plan := l.plan(options)
		l.check(plan.Apply(t.Context()))
		if len(plan.Clients) != 3 {
			t.Errorf("%+v: the plan has %d clients, want 3", options, len(plan.Clients))
		}
		if options.Hub {
			l.expectIn(strings.Join(plan.Notes, " "), "You also have Copilot CLI, which reads .mcp.json")
		}
		maps.Copy(want, personalSigns)
		l.expect(want)
	}
}

func TestASharedSignKeepsNamesInASharedFile(t *testing.T) {
	l := newLab(t, nil)
	for _, sign := range []string{".github/mcp.json", ".github/copilot/settings.json", ".qwen/settings.json", ""} {
		l.reset(files{"home/.claude/settings.json": approveAll, "project/.mcp.json": config(heavy("a"))})
		l.selection.Clients = []string{"claude-code"}
		if sign == "" {
			l.selection.Clients = []string{"qwen"}
		} else {
			l.write(files{"project/" + sign: "{}"})
		}
		for _, options := range []Options{hub, {Mode: "tool-search"}} {
			l.expectIn(outcome(l.migrate(options), "a"), " outline: ", "so every tool keeps its name")
		}
	}
}
