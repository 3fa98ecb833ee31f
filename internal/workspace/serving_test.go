package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
)

// wrappedEntry returns an entry that runs the proxy with the words of line.
func wrappedEntry(line, more string) string {
	return `{"command": "mcpbudget", "args": ["proxy", "` + strings.Join(strings.Fields(line), `", "`) + `"]` + more + `}`
}

func TestTheProxyAndTheAuditAgree(t *testing.T) {
	f := lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+wrappedEntry("--name s -- x ${A}", `, "env": {"K": "${A}"}`)+`,
 "renamed": `+wrappedEntry("--name old -- y", "")+`}}
-- home/.cursor/mcp.json --
{"mcpServers": {"s": `+wrappedEntry("--name s -- x a", `, "envFile": "${userHome}/vars"`)+`,
 "own": `+wrappedEntry("--name own -- z", "")+`, "bare": `+wrappedEntry("-- w", "")+`,
 "url": `+wrappedEntry("--name url --url https://example.test --header-env X=H", `, "env": {"H": "${env:A}"}`)+`}}
-- home/vars --
F=f
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__own__a", "mcp__renamed__a", "mcp__old__b"]}}
-- project/.cursor/cli.json --
{"permissions": {"deny": ["Mcp(s:b)", "Mcp(own:b)", "Mcp(bare:b)"]}}
`, "A=a")
	var all []string
	for _, client := range []string{"claude-code", "cursor"} {
		w := f.load(Options{Clients: []string{client}})
		for _, server := range w.Servers {
			// The client starts the proxy where, and with what, it would have started the server.
			launched := *f
			launched.Dir, launched.Environ = server.Launch.Dir, server.Launch.Env
			served := launched.served(strings.ReplaceAll(strings.Join(server.Entry.Args[1:], " "), "${A}", "a"))
			if got, want := fmt.Sprintf("%+v", served.Launch), fmt.Sprintf("%+v", server.Launch); got != want || !served.Located {
				t.Errorf("%s %s:\nproxy: %s\naudit: %s", client, server.Name, got, want)
			}
			rules := verdicts(served.Rules, "a", "b")
			f.want(verdicts(w.RulesFor(server), "a", "b"), strings.Join(rules, "\n"))
			all = append(all, server.Name+": "+strings.Join(rules, "; "))
		}
	}
	f.want(all, `
		s: deny rule mcp__s__a: a; deny rule Mcp(s:b): b
		renamed: deny rule mcp__renamed__a: a; deny rule mcp__old__b: b
		s: deny rule mcp__s__a: a; deny rule Mcp(s:b): b
		own: deny rule Mcp(own:b): b
		bare: deny rule Mcp(bare:b): b
		url:`)
}

func TestAProxyWithNoEntryObeysEveryClient(t *testing.T) {
	f := lay(t, `
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__t__b", "mcp__t"]}, "hooks": {"PreToolUse": [{"matcher": "mcp__(u|v)__d"}]}}
-- project/.cursor/cli.json --
{"permissions": {"deny": ["Mcp(s:c)"]}}
`)
	f.want(verdicts(f.served("--name s -- x").Rules, "a", "b", "c", "d"), `
		deny rule mcp__s__a: a
		deny rule Mcp(s:c): c`)
	f.want(verdicts(f.served("-- x").Rules, "a", "b", "c", "d"), `
		deny rule mcp__s__a: a
		deny rule mcp__t__b: b
		hook mcp__(u|v)__d: d
		deny rule Mcp(s:c): c`)
}

func TestRuleFilesAreWatchedBeforeTheyExist(t *testing.T) {
	f := lay(t, "-- home/.claude.json --\n"+`{"mcpServers": {"s": `+wrappedEntry("--name s -- x", "")+`}}`)
	serving, _ := f.serve("--name s -- x")
	for name, want := range map[string]bool{
		"project/.claude/settings.local.json": true, "home/.claude/settings.json": true, "project/.claude/agents": true, "home/.claude.json": false,
		"home/.codex/config.toml": false,
	} {
		if slices.Contains(serving.Watched, f.path(name)) != want {
			t.Errorf("%s is watched: %t", name, !want)
		}
	}
}

func TestAWrappedServerStaysUnderItsEntrysLimits(t *testing.T) {
	f := lay(t, `
-- home/.gemini/settings.json --
{"mcpServers": {"s": `+wrappedEntry("--name s -- x", `, "includeTools": ["a"], "excludeTools": ["b"]`)+`}}
-- home/.claude.json --
{"mcpServers": {"denied": `+wrappedEntry("--name denied -- y", "")+`}}
-- home/.claude/settings.json --
{"deniedMcpServers": [{"serverCommand": ["y"]}]}
`)
	served := f.served("--name s -- x")
	f.want(append(verdicts(served.Rules, "a", "b"), fmt.Sprint(served.Include, served.Exclude), f.served("--name denied -- y").Unavailable), `
		tool switch includeTools: a
		[a] [b]
		denied by deniedMcpServers in settings.json`)
}

func largeClaudeState(size int, servers string) string {
	history := strings.Repeat(`{"display": "a \"quoted\" prompt, {with} [brackets] and a path C:\\"},`, size/70)
	return `{"projects": {"/other": {"history": [` + history + `{}]}}, "mcpServers": {` + servers + `}}`
}

func TestALargeClaudeStateIsReadWhenItMatters(t *testing.T) {
	f := lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+wrappedEntry("--name s -- other", "")+`}}
-- home/.cursor/mcp.json --
{"mcpServers": {"t": `+wrappedEntry("--name t -- y", "")+`}}
-- home/.claude/settings.json --
{"permissions": {"deny": ["mcp__t__a"]}}
`, "K=k")
	f.write("home/.claude.json", largeClaudeState(2*skipAbove, `"t": {"command": "y"}, "s": `+wrappedEntry("--name s -- x", `, "env": {"K": "k"}`)))
	f.want(append(verdicts(f.served("--name t -- y").Rules, "a"), fmt.Sprint(f.served("--name s -- x").Launch.Vars)), `
		deny rule mcp__t__a: a
		map[K:k]`)
}

const lazyServers = `{"mcpbudget": {"version": 1, "isolated": ["db"]}, "mcpServers": {"forge": {"command": "${A}"}, "db": {"command": "d"}}}`

func TestLazyFiles(t *testing.T) {
	digest, err := LazyDigest("mcp.lazy.json", []byte(lazyServers), []string{"mcpServers"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	hub := "--config .mcp.lazy.json --client claude-code --digest " + digest
	f := lay(t, `
-- project/.mcp.json --
{"mcpServers": {"mcpbudget": `+wrappedEntry(hub, "")+`}}
-- project/sub/.mcp.lazy.json --
{"mcpServers": {"nested": {"command": "x"}}}
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__forge__a", "mcp__mcpbudget__b"]}}
`, "A=a")
	f.write("project/.mcp.lazy.json", "// reformatted\r\n"+strings.ReplaceAll(lazyServers, " ", "\r\n"))
	f.want([]string{f.served("--name db --config .mcp.lazy.json --client claude-code --server db").Launch.Project}, "@/project")

	f.Dir = f.path("project/sub")
	w := f.load(Options{})
	serving, err := f.serve(hub)
	if err != nil {
		t.Fatal(err)
	}
	f.want(slices.Concat(summary(w), verdicts(w.RulesFor(w.Servers[0]), "a", "b"),
		[]string{fmt.Sprint(len(serving.Servers), " served: ", serving.Servers[0].Launch.Command)},
		verdicts(serving.Servers[0].Rules, "a", "b"), verdicts(serving.HubRules, "a", "b")), `
		claude-code project forge: a via hub
		claude-code project db: d via isolated
		deny rule mcp__forge__a: a
		1 served: a
		deny rule mcp__forge__a: a
		deny rule mcp__mcpbudget__b: b`)

	for _, test := range []struct{ old, new, want string }{
		{"${A}", "other", "its servers have changed since this entry was written"},
		{`["db"]`, "[]", "its servers have changed since this entry was written"},
		{`"version": 1`, `"version": 2`, "a newer mcpbudget wrote this file"},
		{"}}}", "", "the file ends before its JSON does"},
	} {
		f.write("project/.mcp.lazy.json", strings.Replace(lazyServers, test.old, test.new, 1))
		if _, err := f.serve(hub); err == nil || !strings.Contains(err.Error(), test.want) || len(f.load(Options{}).Problems) != 1 {
			t.Errorf("with %s for %s: %v, %q", test.new, test.old, err, summary(f.load(Options{})))
		}
	}
}

func TestEachHubOfClaudesStateServesItsOwnMap(t *testing.T) {
	const config = " --config @/home/.claude.lazy.json --client claude-code"
	f := lay(t, `
-- home/.claude.json --
{"mcpServers": {"all": `+wrappedEntry(config, "")+`},
 "projects": {"@/project": {"mcpServers": {"here": `+wrappedEntry("--name here"+config, "")+`}}}}
-- home/.claude.lazy.json --
{"mcpServers": {"u": {"command": "x"}}, "projects": {"@/project": {"mcpServers": {"l": {"command": "y"}}}}}
`)
	f.want(append(summary(f.load(Options{})), f.served(config).Name, f.served("--name here"+config).Name), `
		claude-code local l: y via hub
		claude-code user u: x via hub
		u
		l`)
}

func TestAHubOfAnotherFormatObeysItsOwnClient(t *testing.T) {
	f := lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"hub": `+wrappedEntry("--config ${userHome}/all.json", "")+`}}
-- home/all.json --
{"mcpServers": {"s": {"command": "x"}}}
-- home/.cursor/cli-config.json --
{"permissions": {"deny": ["Mcp(s:a)"]}}
`)
	w := f.load(Options{})
	f.want(slices.Concat(summary(w), verdicts(w.RulesFor(w.Servers[0]), "a"), verdicts(f.served("--config @/home/all.json").Rules, "a")), `
		cursor user s: x via hub
		deny rule Mcp(s:a): a
		deny rule Mcp(s:a): a`)
}

func TestWithNoTargetTheProxyServesCursorsConfig(t *testing.T) {
	f := lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"self": {"command": "mcpbudget", "args": ["proxy"]}, "off": {"command": "x", "disabled": true},
 "wrapped": `+wrappedEntry("--name wrapped --exclude drop -- y", "")+`, "broken": {"command": "z", "envFile": "gone"}}}
`)
	serving, err := f.serve("")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, served := range serving.Servers {
		lines = append(lines, fmt.Sprintln(served.Name, served.Launch.Command, served.Exclude, served.Unavailable))
	}
	f.want(lines, `
		wrapped y [drop]
		broken z [] cannot read its envFile gone: there is no such file`)
}

func TestLazyPath(t *testing.T) {
	for origin, want := range map[string]string{".mcp.json": ".mcp.lazy.json", "config.toml": "config.lazy.toml", "servers": "servers.lazy"} {
		if got := LazyPath(origin); got != want || originOf(got) != origin {
			t.Errorf("LazyPath(%s) = %s, whose origin is %s", origin, got, originOf(got))
		}
	}
}

func BenchmarkForProxy(b *testing.B) {
	var servers []string
	for i := range 25 {
		servers = append(servers, fmt.Sprintf(`"server%02d": %s`, i, wrappedEntry(fmt.Sprintf("--name server%02d -- npx -y x", i), `, "env": {"K": "k"}`)))
	}
	for _, size := range []int{0, 100 << 10, 50 << 20} {
		b.Run(fmt.Sprint(size>>10, "KB"), func(b *testing.B) {
			f := lay(b, "-- home/.claude/settings.json --\n"+`{"permissions": {"allow": ["Bash(ls)", "mcp__server07__a"]}}`, "K=k")
			f.write("home/.claude.json", largeClaudeState(size, strings.Join(servers, ",\n")))
			b.ReportAllocs()
			for b.Loop() {
				serving, _ := ForProxy(f.Machine, launch.Proxy{Name: "server07", Command: []string{"npx", "-y", "x"}}, nil)
				b.ReportMetric(float64(len(serving.Watched)), "watched")
			}
		})
	}
}
