package measure

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLaunchLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		busy, free := func() time.Duration { return 0 }, func() time.Duration { return time.Since(began) }
		for _, tt := range []struct {
			name   string
			idle   func() time.Duration
			oneEnd bool
			want   time.Duration
		}{
			{"a launch has ended", busy, true, 0},
			{"a core is idle", free, false, idleCheckInterval},
			{"the cores stay busy", busy, false, longestWait + idleCheckInterval},
		} {
			full := newLaunchLimiter(1)
			full.room, full.idle = 0, tt.idle
			if tt.oneEnd {
				full.leave()
			}
			before := time.Now()
			full.enter(t.Context())
			if time.Since(before) != tt.want {
				t.Errorf("%s: waited %s, want %s", tt.name, time.Since(before), tt.want)
			}
		}
	})
}
