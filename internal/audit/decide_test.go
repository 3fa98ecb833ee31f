package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"mcpbudget/internal/decide"
	"mcpbudget/internal/price"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/internal/selection"
)

func TestDecide(t *testing.T) {
	servers := map[string]any{}
	for _, name := range []string{"tracker", "clock"} {
		command := sampleserver.Command(name)
		servers[name] = map[string]any{"command": command[0], "args": command[1:]}
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": servers})
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".mcp.json"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := Audit(t.Context(), selection.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	heavy, light := report.Rows()[0], report.Rows()[1]
	for _, tt := range []struct {
		server       *price.Server
		choice       decide.Choice
		mode, reason string
	}{
		{heavy, decide.Choice{}, "outline", "over the threshold of 1,000"},
		{heavy, decide.Choice{Mode: "passthrough"}, "passthrough", "over the threshold of 1,000"},
		{heavy, decide.Choice{Threshold: new(5000)}, "", "within the threshold of 5,000"},
		{light, decide.Choice{All: true}, "passthrough", "light, but --all was given"},
		{light, decide.Choice{Threshold: new(0)}, "passthrough", "over the threshold of 0, but an outline would not be lighter"},
	} {
		verdict := report.Decide(tt.server, tt.choice)
		if string(verdict.Mode) != tt.mode || verdict.Reason != tt.reason || (verdict.Loaded < tt.server.Loaded) != (tt.mode == "outline") {
			t.Errorf("%s under %+v: %+v", tt.server.Name, tt.choice, verdict)
		}
	}
}
