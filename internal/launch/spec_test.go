package launch

import (
	"math"
	"testing"
	"time"
)

func TestStartupTimeoutIsAtLeastTheClients(t *testing.T) {
	const ours = 30 * time.Second
	for value, want := range map[string]time.Duration{
		"120000": 2 * time.Minute, "60000ms": time.Minute, "1000": ours, "": ours, "soon": ours, "-90000": ours,
		"99999999999999999999": math.MaxInt32 * time.Millisecond,
	} {
		if got := (Spec{Env: []string{"MCP_TIMEOUT=" + value}}).StartupTimeout(ours); got != want {
			t.Errorf("MCP_TIMEOUT=%s gives %s, want %s", value, got, want)
		}
	}
}
