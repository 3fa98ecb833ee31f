package proxy

import (
	"sync"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/running"
	"mcpbudget/internal/running/slot"
	"mcpbudget/internal/wire"
)

// recordDelay is how long after a change the record is written, so that no call waits for that and a burst is one write.
const recordDelay = 20 * time.Millisecond

// A recorder keeps the record that `status` shows up to date.
type recorder struct {
	// scheduled is true while a write is to come, and reading during the Pool.Do that reads the state for it.
	scheduled, reading bool

	// writing is held, outside the pool's lock, from that reading to the end of the write. It guards last.
	writing sync.Mutex
	last    slot.Record
}

// scheduleRecord follows every change of state.
func (p *proxy) scheduleRecord() {
	switch r := &p.recorder; {
	case r.reading:
		r.scheduled, r.reading = false, false
	case !r.scheduled && p.options.Publish != nil:
		r.scheduled = true
		time.AfterFunc(recordDelay, p.writeRecord)
	}
}

// writeRecord runs without the lock.
func (p *proxy) writeRecord() {
	p.recorder.writing.Lock()
	defer p.recorder.writing.Unlock()
	record := slot.Record{Server: launch.Program, Dir: p.options.Machine.Dir}
	var servers []running.Server
	p.pool.Do(func() {
		p.recorder.reading = true
		record.Client = wire.Unquote(wire.Get(p.pool.Client().Info, "name"))
		for _, s := range p.pool.Servers() {
			servers = append(servers, s.Status())
		}
	})
	if !p.hub && len(servers) == 1 {
		record.Server = servers[0].Name
	}
	record.Details = running.Details(servers, p.hub)
	if record != p.recorder.last {
		p.recorder.last = record
		p.options.Publish(record)
	}
}
