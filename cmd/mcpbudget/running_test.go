package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/running"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/userdir"
)

// A scratchUser runs mcpbudget in a home of its own.
type scratchUser struct {
	*testing.T
	home string
}

func (u scratchUser) command(args ...string) *exec.Cmd {
	command := exec.Command("mcpbudget", args...)
	command.Dir = u.home
	command.Env = append(os.Environ(), "HOME="+u.home, "USERPROFILE="+u.home, "GORACE=atexit_sleep_ms=0")
	return command
}

func (u scratchUser) output(args ...string) string {
	u.Helper()
	out, err := u.command(args...).Output()
	if err != nil {
		u.Fatalf("mcpbudget %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (u scratchUser) connect(client string, args ...string) (*mcp.ClientSession, *os.Process) {
	u.Helper()
	command := u.command(append([]string{"proxy"}, args...)...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: client, Version: "1"}, nil).Connect(u.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() { session.Close() })
	return session, command.Process
}

// await returns once the running proxies are as wanted.
func (u scratchUser) await(what string, wanted func([]running.Proxy) bool) {
	u.Helper()
	testserver.Eventually(u, what, func() bool { return wanted(running.List(userdir.StateIn(u.home))) })
}

func TestStatusShowsRunningProxies(t *testing.T) {
	t.Parallel()
	u := scratchUser{t, t.TempDir()}
	session, process := u.connect("claude-code", "--name", "clock", "--", "sample", "clock")
	u.connect("odd\x1b[2J", "--name", "tracker", "--", "sample", "tracker")
	for range 3 {
		if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_time"}); err != nil {
			t.Fatal(err)
		}
	}
	u.await("three calls", func(all []running.Proxy) bool {
		return len(all) == 2 && all[0].Client == "claude-code" && all[0].Calls == 3 && all[1].State == running.Idle
	})

	var status struct{ Proxies []running.Proxy }
	if err := json.Unmarshal([]byte(u.output("status", "--client", "claude-code", "--format", "json")), &status); err != nil {
		t.Fatal(err)
	}
	want := running.Server{Name: "clock", State: running.Running, Calls: 3}
	if got := status.Proxies; len(got) != 1 || got[0].Server != want || got[0].PID != process.Pid || got[0].MemoryBytes == 0 {
		t.Errorf("proxies = %+v, want only %+v with pid %d and its memory", got, want, process.Pid)
	}
	table := regexp.MustCompile(`for claude-code in .*\nServer +PID State +Memory Calls Last error\nclock +\d+ running +\d+ MB +3 -\n\n` +
		`Proxies running for odd\x{FFFD}\[2J in .*\n.*\ntracker +\d+ idle +\d+ MB +0 -\n`)
	if out := u.output("status"); !table.MatchString(out) {
		t.Errorf("status printed:\n%s", out)
	}
}

func TestStatusShowsWhichServerOfAHubFailed(t *testing.T) {
	t.Parallel()
	u := scratchUser{t, t.TempDir()}
	config := `{"mcpServers": {"clock": {"command": "sample", "args": ["clock"]},
		"broken": {"command": "sample", "args": ["hunter2-9f3a1c"], "env": {"API_TOKEN": "hunter2-9f3a1c"}}}}`
	if err := os.WriteFile(filepath.Join(u.home, "servers.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	u.connect("test", "--config", "servers.json")
	u.await("the failure", func(all []running.Proxy) bool {
		return len(all) == 1 && all[0].State == running.Failed && len(all[0].Servers) == 1
	})
	table := regexp.MustCompile(`(?s)mcpbudget +\d+ failed .*\n  broken +failed +0 just now\n.*broken could not start: .*\*\*\*`)
	if out := u.output("status", "--server", "broken", "--config", "servers.json"); !table.MatchString(out) {
		t.Errorf("status printed:\n%s", out)
	}
}

func TestKilledProxiesAreNotShownAndDoNotPileUp(t *testing.T) {
	t.Parallel()
	u := scratchUser{t, t.TempDir()}
	// With a catalog, the proxies start no server that could outlive the test.
	u.output("audit", "--format", "json", "--", "sample", "clock")
	for range 3 {
		_, process := u.connect("test", "--name", "clock", "--", "sample", "clock")
		u.await("the proxy", func(all []running.Proxy) bool { return len(all) == 1 && all[0].PID == process.Pid })
		if err := process.Kill(); err != nil {
			t.Fatal(err)
		}
		u.await("no proxy", func(all []running.Proxy) bool { return len(all) == 0 })
	}
	if info, err := os.Stat(filepath.Join(userdir.StateIn(u.home), "running")); err != nil || info.Size() > 4<<10 {
		t.Errorf("the records take more than one slot: %v, %v", info, err)
	}
}
