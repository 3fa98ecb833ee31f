package locate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

func TestTheProxyAndTheAuditAgree(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry("--name s -- x ${A}", `, "env": {"K": "${A}"}`)+`,
 "renamed": `+machinetest.WrappedEntry("--name old -- y", "")+`}}
-- home/.cursor/mcp.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry("--name s -- x a", `, "envFile": "${userHome}/vars"`)+`,
 "own": `+machinetest.WrappedEntry("--name own -- z", "")+`, "bare": `+machinetest.WrappedEntry("-- w", "")+`,
 "url": `+machinetest.WrappedEntry("--name url --url https://example.test --header-env X=H", `, "env": {"H": "${env:A}"}`)+`}}
-- home/vars --
F=f
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__own__a", "mcp__renamed__a", "mcp__old__b"]}}
-- project/.cursor/cli.json --
{"permissions": {"deny": ["Mcp(s:b)", "Mcp(own:b)", "Mcp(bare:b)"]}}
`, "A=a")
	var all []string
	for _, client := range []string{"claude-code", "cursor"} {
		w := f.Load(workspace.Options{Clients: []string{client}})
		for _, server := range w.Servers {
			// The client starts the proxy where, and with what, it would have started the server.
			launched := *f
			launched.Dir, launched.Environ = server.Launch.Dir, server.Launch.Env
			served := launched.Served(strings.ReplaceAll(strings.Join(server.Entry.Args[1:], " "), "${A}", "a"))
			if got, want := fmt.Sprintf("%+v", served.Launch), fmt.Sprintf("%+v", server.Launch); got != want || !served.Located {
				t.Errorf("%s %s:\nproxy: %s\naudit: %s", client, server.Name, got, want)
			}
			rules := machinetest.Verdicts(served.Rules, "a", "b")
			f.Want(machinetest.Verdicts(w.RulesFor(server), "a", "b"), strings.Join(rules, "\n"))
			all = append(all, server.Name+": "+strings.Join(rules, "; "))
		}
	}
	f.Want(all, `
		s: deny rule mcp__s__a: a; deny rule Mcp(s:b): b
		renamed: deny rule mcp__renamed__a: a; deny rule mcp__old__b: b
		s: deny rule mcp__s__a: a; deny rule Mcp(s:b): b
		own: deny rule Mcp(own:b): b
		bare: deny rule Mcp(bare:b): b
		url:`)
}

func TestAProxyWithNoEntryObeysEveryClient(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__s__a", "mcp__t__b", "mcp__t"]}, "hooks": {"PreToolUse": [{"matcher": "mcp__(u|v)__d"}]}}
-- project/.cursor/cli.json --
{"permissions": {"deny": ["Mcp(s:c)"]}}
`)
	f.Want(machinetest.Verdicts(f.Served("--name s -- x").Rules, "a", "b", "c", "d"), `
		deny rule mcp__s__a: a
		deny rule Mcp(s:c): c`)
	f.Want(machinetest.Verdicts(f.Served("-- x").Rules, "a", "b", "c", "d"), `
		deny rule mcp__s__a: a
		deny rule mcp__t__b: b
		hook mcp__(u|v)__d: d
		deny rule Mcp(s:c): c`)
}

func TestRuleFilesAreWatchedBeforeTheyExist(t *testing.T) {
	f := machinetest.Lay(t, "-- home/.claude.json --\n"+`{"mcpServers": {"s": `+machinetest.WrappedEntry("--name s -- x", "")+`}}`)
	serving, _ := f.Serve("--name s -- x")
	for name, want := range map[string]bool{
		"project/.claude/settings.local.json": true, "home/.claude/settings.json": true, "project/.claude/agents": true, "home/.claude.json": false,
		"home/.codex/config.toml": false,
	} {
		if slices.Contains(serving.Watched, f.Path(name)) != want {
			t.Errorf("%s is watched: %t", name, !want)
		}
	}
}

func TestAWrappedServerStaysUnderItsEntrysLimits(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/settings.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry("--name s -- x", `, "includeTools": ["a"], "excludeTools": ["b"]`)+`}}
-- home/.claude.json --
{"mcpServers": {"denied": `+machinetest.WrappedEntry("--name denied -- y", "")+`}}
-- home/.claude/settings.json --
{"deniedMcpServers": [{"serverCommand": ["y"]}]}
`)
	served := f.Served("--name s -- x")
	f.Want(append(machinetest.Verdicts(served.Rules, "a", "b"), fmt.Sprint(served.Include, served.Exclude), f.Served("--name denied -- y").Unavailable), `
		tool switch includeTools: a
		[a] [b]
		denied by deniedMcpServers in settings.json`)
}

func TestALargeClaudeStateIsReadWhenItMatters(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"s": `+machinetest.WrappedEntry("--name s -- other", "")+`}}
-- home/.cursor/mcp.json --
{"mcpServers": {"t": `+machinetest.WrappedEntry("--name t -- y", "")+`}}
-- home/.claude/settings.json --
{"permissions": {"deny": ["mcp__t__a"]}}
`, "K=k")
	f.Write("home/.claude.json", machinetest.LargeState(2*(1<<20), `"t": {"command": "y"}, "s": `+machinetest.WrappedEntry("--name s -- x", `, "env": {"K": "k"}`)))
	f.Want(append(machinetest.Verdicts(f.Served("--name t -- y").Rules, "a"), fmt.Sprint(f.Served("--name s -- x").Launch.Vars)), `
		deny rule mcp__t__a: a
		map[K:k]`)
}

const lazyServers = `{"mcpbudget": {"version": 1, "isolated": ["db"]}, "mcpServers": {"forge": {"command": "${A}"}, "db": {"command": "d"}}}`

func TestLazyFiles(t *testing.T) {
	digest, err := lazyfile.Digest("mcp.lazy.json", []byte(lazyServers), []string{"mcpServers"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	hub := "--config .mcp.lazy.json --client claude-code --digest " + digest
	f := machinetest.Lay(t, `
-- project/.mcp.json --
{"mcpServers": {"mcpbudget": `+machinetest.WrappedEntry(hub, "")+`}}
-- project/sub/.mcp.lazy.json --
{"mcpServers": {"nested": {"command": "x"}}}
-- project/.claude/settings.json --
{"permissions": {"deny": ["mcp__forge__a", "mcp__mcpbudget__b"]}}
`, "A=a")
	f.Write("project/.mcp.lazy.json", "// reformatted\r\n"+strings.ReplaceAll(lazyServers, " ", "\r\n"))
	f.Want([]string{f.Served("--name db --config .mcp.lazy.json --client claude-code --server db").Launch.Project}, "@/project")

	f.Dir = f.Path("project/sub")
	w := f.Load(workspace.Options{})
	serving, err := f.Serve(hub)
	if err != nil {
		t.Fatal(err)
	}
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Verdicts(w.RulesFor(w.Servers[0]), "a", "b"),
		[]string{fmt.Sprint(len(serving.Servers), " served: ", serving.Servers[0].Launch.Command)},
		machinetest.Verdicts(serving.Servers[0].Rules, "a", "b"), machinetest.Verdicts(serving.HubRules, "a", "b")), `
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
		f.Write("project/.mcp.lazy.json", strings.Replace(lazyServers, test.old, test.new, 1))
		if _, err := f.Serve(hub); err == nil || !strings.Contains(err.Error(), test.want) || len(f.Load(workspace.Options{}).Problems) != 1 {
			t.Errorf("with %s for %s: %v, %q", test.new, test.old, err, machinetest.Summary(f.Load(workspace.Options{})))
		}
	}
}

func TestEachHubOfClaudesStateServesItsOwnMap(t *testing.T) {
	const config = " --config @/home/.claude.lazy.json --client claude-code"
	f := machinetest.Lay(t, `
-- home/.claude.json --
{"mcpServers": {"all": `+machinetest.WrappedEntry(config, "")+`},
 "projects": {"@/project": {"mcpServers": {"here": `+machinetest.WrappedEntry("--name here"+config, "")+`}}}}
-- home/.claude.lazy.json --
{"mcpServers": {"u": {"command": "x"}}, "projects": {"@/project": {"mcpServers": {"l": {"command": "y"}}}}}
`)
	f.Want(append(machinetest.Summary(f.Load(workspace.Options{})), f.Served(config).Name, f.Served("--name here"+config).Name), `
		claude-code local l: y via hub
		claude-code user u: x via hub
		u
		l`)
}

func TestAHubOfAnotherFormatObeysItsOwnClient(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"hub": `+machinetest.WrappedEntry("--config ${userHome}/all.json", "")+`}}
-- home/all.json --
{"mcpServers": {"s": {"command": "x"}}}
-- home/.cursor/cli-config.json --
{"permissions": {"deny": ["Mcp(s:a)"]}}
`)
	w := f.Load(workspace.Options{})
	f.Want(slices.Concat(machinetest.Summary(w), machinetest.Verdicts(w.RulesFor(w.Servers[0]), "a"), machinetest.Verdicts(f.Served("--config @/home/all.json").Rules, "a")), `
		cursor user s: x via hub
		deny rule Mcp(s:a): a
		deny rule Mcp(s:a): a`)
}

func TestWithNoTargetTheProxyServesCursorsConfig(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.cursor/mcp.json --
{"mcpServers": {"self": {"command": "mcpbudget", "args": ["proxy"]}, "off": {"command": "x", "disabled": true},
 "wrapped": `+machinetest.WrappedEntry("--name wrapped --exclude drop -- y", "")+`, "broken": {"command": "z", "envFile": "gone"}}}
`)
	serving, err := f.Serve("")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, served := range serving.Servers {
		lines = append(lines, fmt.Sprintln(served.Name, served.Launch.Command, served.Exclude, served.Unavailable))
	}
	f.Want(lines, `
		wrapped y [drop]
		broken z [] cannot read its envFile gone: there is no such file`)
}

func TestLazyPath(t *testing.T) {
	for origin, want := range map[string]string{".mcp.json": ".mcp.lazy.json", "config.toml": "config.lazy.toml", "servers": "servers.lazy"} {
		if got := lazyfile.Path(origin); got != want || lazyfile.Origin(got) != origin {
			t.Errorf("LazyPath(%s) = %s, whose origin is %s", origin, got, lazyfile.Origin(got))
		}
	}
}

func BenchmarkForProxy(b *testing.B) {
	var servers []string
	for i := range 25 {
		servers = append(servers, fmt.Sprintf(`"server%02d": %s`, i, machinetest.WrappedEntry(fmt.Sprintf("--name server%02d -- npx -y x", i), `, "env": {"K": "k"}`)))
	}
	for _, size := range []int{0, 100 << 10, 50 << 20} {
		b.Run(fmt.Sprint(size>>10, "KB"), func(b *testing.B) {
			f := machinetest.Lay(b, "-- home/.claude/settings.json --\n"+`{"permissions": {"allow": ["Bash(ls)", "mcp__server07__a"]}}`, "K=k")
			f.Write("home/.claude.json", machinetest.LargeState(size, strings.Join(servers, ",\n")))
			b.ReportAllocs()
			for b.Loop() {
				serving, _ := locate.ForProxy(f.Machine, launch.Proxy{Name: "server07", Command: []string{"npx", "-y", "x"}}, nil)
				b.ReportMetric(float64(len(serving.Watched)), "watched")
			}
		})
	}
}
