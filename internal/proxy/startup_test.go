package proxy

import (
	"testing"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

func TestAStartGetsTheTimeThatGeminiAllows(t *testing.T) {
	t.Parallel()
	m, server := newMachine(t), testserver.New(t, "slow")
	args := wrapping(server, "--mode", "passthrough", "--startup-timeout", "10ms")
	quoted := []string{`"proxy"`}
	for _, arg := range args {
		quoted = append(quoted, wire.Quote(arg))
	}
	m.write("home/.gemini/settings.json", `{"mcpServers": {"raw": {"command": "mcpbudget", "args": `+wire.Array(quoted)+`}}}`)
	contains(t, m.dial(args...).legacy("{}").tools(), "echo")
}
