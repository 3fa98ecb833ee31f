package proxy

import (
	"os"
	"time"

	"mcpbudget/internal/proctree"
	"mcpbudget/internal/upstream"
)

// stopping lets a server be stopped as its client would have stopped it, by the same signals and no sooner.
// A client with less patience kills the proxy, which hurries the stop.
type stopping struct {
	// signal is the last that the client has sent, or nil.
	signal os.Signal
	// attended holds the sessions whose processes have yet to end, with the grace of each.
	attended map[*upstream.Session]time.Duration
}

func (p *proxy) pace(grace time.Duration) proctree.Pace {
	switch p.signal {
	case nil:
		return proctree.Patient(grace)
	case os.Interrupt:
		return proctree.Interrupted(grace)
	}
	return proctree.Terminated(grace)
}

// relaySignals passes the client's signals to the servers until done is closed. The first ends the proxy.
func (p *proxy) relaySignals(end func(), done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case signal := <-p.options.Signals:
			p.locked(func() {
				p.signal = signal
				for session, grace := range p.attended {
					session.BeginStop(p.pace(grace))
				}
				end()
			})
		}
	}
}

// enlist makes a new session hear of the client's signals, and of one that has already come.
func (p *proxy) enlist(s *server, session *upstream.Session) {
	if p.attended == nil {
		p.attended = map[*upstream.Session]time.Duration{}
	}
	p.attended[session] = max(proctree.UsualGrace, s.Launch.StopGrace)
	if p.signal != nil {
		session.BeginStop(p.pace(p.attended[session]))
	}
}

// dismiss ends an enlisted session and its processes, and remembers how they took it. It runs without the lock.
func (p *proxy) dismiss(s *server, session *upstream.Session) {
	var crashed bool
	p.locked(func() {
		// After a signal the stop is under way already.
		if p.signal == nil {
			crashed = session.Err() != nil
			session.BeginStop(p.pace(p.attended[session]))
		}
	})
	session.Wait()
	if !crashed {
		s.entry.NoteStop(session)
	}
	p.locked(func() {
		delete(p.attended, session)
		s.forced = session.Forced() || (crashed && s.forced)
	})
}
