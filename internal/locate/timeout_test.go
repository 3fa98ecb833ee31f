package locate_test

import (
	"testing"
	"time"

	"mcpbudget/internal/machinetest"
)

func TestAProxyWaitsForAStartAsLongAsItsClient(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/settings.json --
{"mcpServers": {
  "default": {"command": "mcpbudget", "args": ["proxy", "--name", "default", "--", "run"]},
  "stated": {"command": "mcpbudget", "args": ["proxy", "--name", "stated", "--url", "https://example.invalid"], "timeout": 90000},
  "flag": {"command": "mcpbudget", "args": ["proxy", "--name", "flag", "--startup-timeout", "5s", "--", "run"]}
}}
`)
	for line, want := range map[string]time.Duration{
		"--name default -- run":                       10 * time.Minute,
		"--name stated --url https://example.invalid": 90 * time.Second,
		"--name flag --startup-timeout 5s -- run":     10 * time.Minute,
	} {
		if got := f.Served(line).Launch.StartupTimeout(5 * time.Second); got != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}
