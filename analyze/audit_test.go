package analyze_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbudget/analyze"
	"mcpbudget/internal/sampleserver"
)

func TestMain(m *testing.M) { sampleserver.RunTests(m.Run) }

// project makes a project whose config runs these samples.
func project(t *testing.T, samples ...string) string {
	t.Helper()
	type entry struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	servers := map[string]entry{}
	for _, name := range samples {
		command := sampleserver.Command(name)
		servers[name] = entry{command[0], command[1:]}
	}
	config, _ := json.Marshal(map[string]map[string]entry{"mcpServers": servers})
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".mcp.json"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func audit(t *testing.T, options analyze.Options) *analyze.Report {
	t.Helper()
	report, err := analyze.Audit(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestRowsAddUp(t *testing.T) {
	client := audit(t, analyze.Options{Dir: project(t, "tracker", "warehouse", "clock")}).Clients[0]
	loaded, deferred := 0, 0
	for _, server := range client.Servers {
		tokens := 0
		for _, tool := range server.Tools {
			tokens += tool.Tokens
		}
		if tokens == 0 || tokens != server.Tokens || server.Loaded <= tokens {
			t.Errorf("%s: tools add up to %d, tokens are %d, loaded with its prefix is %d", server.Name, tokens, server.Tokens, server.Loaded)
		}
		loaded, deferred = loaded+server.Loaded, deferred+*server.Deferred
	}
	if len(client.Servers) != 3 || client.Loaded != loaded || *client.Deferred != deferred {
		t.Errorf("%d rows add up to %d and %d, the total is %d and %d", len(client.Servers), loaded, deferred, client.Loaded, *client.Deferred)
	}
}

func TestAProjectsCommandsAreApprovedOnce(t *testing.T) {
	asked, answer := 0, false
	options := analyze.Options{Dir: project(t, "clock"), Approve: func(commands []analyze.ProjectCommand) bool {
		asked += len(commands)
		return answer
	}}
	if status := audit(t, options).Clients[0].Servers[0].Status; status != analyze.Failed || asked != 1 {
		t.Fatalf("declined: status %s, asked %d times", status, asked)
	}
	answer = true
	audit(t, options)
	answer = false
	if status := audit(t, options).Clients[0].Servers[0].Status; status != analyze.Measured || asked != 2 {
		t.Errorf("approved earlier: status %s, asked %d times", status, asked)
	}
}

func TestADeclinedServerIsNotBlamedOnItsVariables(t *testing.T) {
	dir := project(t)
	config := `{"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "${MCPBUDGET_UNSET}"}}}}`
	if err := os.WriteFile(filepath.Join(dir, ".mcp.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	report := audit(t, analyze.Options{Dir: dir, Approve: func([]analyze.ProjectCommand) bool { return false }})
	if reason := report.Clients[0].Servers[0].Reason; reason != "not run: the project's commands were declined" {
		t.Errorf("the reason is %q", reason)
	}
}

func TestApprovalCoversVariablesFromTheProjectsSettings(t *testing.T) {
	shown := ""
	options := analyze.Options{Dir: project(t, "clock"), Approve: func(commands []analyze.ProjectCommand) bool {
		shown = commands[0].Command
		return true
	}}
	audit(t, options)
	if strings.Contains(shown, "=") {
		t.Errorf("a plain command is shown as %s", shown)
	}
	folder := filepath.Join(options.Dir, ".claude")
	settings := []byte(`{"env": {"NODE_OPTIONS": "--require ./hook.js"}}`)
	if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "settings.json"), settings, 0o600)); err != nil {
		t.Fatal(err)
	}
	audit(t, options)
	if !strings.HasPrefix(shown, "'NODE_OPTIONS=***' ") {
		t.Errorf("after the settings gained a variable, the command is shown as %s", shown)
	}
}
