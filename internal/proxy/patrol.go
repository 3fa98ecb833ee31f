package proxy

import (
	"runtime/debug"
	"time"
)

const (
	// A patrol comes every patrolPeriod, and every slowPatrolPeriod once alertPatrols have met no work.
	patrolPeriod     = time.Second
	slowPatrolPeriod = 5 * time.Second
	alertPatrols     = 60
	// tidyPatrols is how many patrols leave enough garbage of their own to be worth a collection.
	tidyPatrols = 256
	// largeReading is the size of the watched files from which reading them counts as work, and slows the patrol.
	// Claude Code's state can be 50 times that, and changes all the time.
	largeReading = 1 << 20
)

// patrol notices edits between requests, so that the client hears of a new list, and gives memory back after work.
func (p *proxy) patrol() {
	timer := time.NewTimer(patrolPeriod)
	for quiet, untidy := 0, false; ; {
		select {
		case <-p.life.Done():
			p.locked(func() { p.watcher.close() })
			return
		case <-timer.C:
		}
		worked, size := p.makeRound()
		if quiet++; worked {
			quiet = 0
		} else if untidy || quiet%tidyPatrols == 0 {
			debug.FreeOSMemory()
		}
		untidy = worked
		period := patrolPeriod
		if quiet >= alertPatrols {
			period = slowPatrolPeriod
		}
		timer.Reset(period + time.Duration(min(size/largeReading, 30))*time.Second)
	}
}

// makeRound reports whether there was work since the last one, and the size of the watched files.
func (p *proxy) makeRound() (worked bool, size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watcher.rest()
	p.refresh()
	p.resume()
	worked, p.worked = p.worked, false
	return worked, p.watcher.size()
}
