package measure

import (
	"testing"
	"time"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/settings"
)

func TestTheAuditWaitsAsTheEntrySaysUpToAPoint(t *testing.T) {
	s := &Session{Settings: settings.Settings{StartupTimeout: 30 * time.Second}}
	for _, c := range []struct{ entry, flag, want time.Duration }{
		{0, 0, 30 * time.Second},
		{90 * time.Second, 0, 90 * time.Second},
		{time.Hour, time.Hour, 2 * time.Minute},
		{0, time.Hour, time.Hour},
	} {
		if got := s.startupTimeout(&clients.Server{StartupTimeout: c.entry, Proxy: &launch.Proxy{StartupTimeout: c.flag}}); got != c.want {
			t.Errorf("entry %s, flag %s: got %s", c.entry, c.flag, got)
		}
	}
}
