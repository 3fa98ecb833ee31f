package measure

import (
	"context"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

const (
	// idleCheckInterval is how often a full limiter checks for an idle core.
	idleCheckInterval = 25 * time.Millisecond
	// longestWait lets a launch through although the cores are busy, since that may be other programs' work.
	longestWait = 300 * time.Millisecond
)

// A launchLimiter admits launches as fast as the cores can take them. Servers that all start at once slow each other
// by a tenth, and enough of them starve each other past the timeout. Those that only wait, as for a network,
// must hold up no other, which is why a plain semaphore will not do.
type launchLimiter struct {
	// room is how many more launches may begin now.
	room int
	// ended gets a value for each launch that is over.
	ended chan struct{}
	// idle returns the total time that the cores have been idle.
	idle func() time.Duration
}

func newLaunchLimiter(launches int) *launchLimiter {
	return &launchLimiter{room: runtime.GOMAXPROCS(0) + 1, ended: make(chan struct{}, launches), idle: idleTime}
}

// enter returns when one more launch may begin, or ctx has ended. Only one goroutine may call it.
func (l *launchLimiter) enter(ctx context.Context) {
	for waited := time.Duration(0); l.room == 0 && ctx.Err() == nil; waited += idleCheckInterval {
		before := l.idle()
		select {
		case <-l.ended:
			l.room = 1
		case <-time.After(idleCheckInterval):
			if l.idle()-before > idleCheckInterval/2 {
				l.room = 2 * runtime.GOMAXPROCS(0)
			} else if waited >= longestWait {
				l.room = 1
			}
		}
	}
	l.room--
}

func (l *launchLimiter) leave() { l.ended <- struct{}{} }

// idleTime stays at zero on a system that does not tell.
func idleTime() time.Duration {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return 0
	}
	return time.Duration((times[0].Idle + times[0].Iowait) * float64(time.Second))
}
