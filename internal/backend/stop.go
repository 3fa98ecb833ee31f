package backend

import (
	"os"

	"mcpbudget/internal/proctree"
	"mcpbudget/internal/upstream"
)

// A server is stopped as its client would have stopped it, by the same signals and no sooner.
// A client that will not wait that long kills the proxy, which hurries the stop.

// Stop begins to stop every server, and passes the signal on to each unless it is nil.
// It is called without the lock, and again for each further signal.
func (p *Pool) Stop(signal os.Signal) {
	p.Do(func() {
		if signal != nil {
			p.signal = signal
			for session := range p.graces {
				p.beginStop(session)
			}
		}
		// Since this happens under the lock, no task begins once Wait may have been called.
		p.endLife()
	})
}

// Stopping is closed when the pool has begun to stop. It needs no lock.
func (p *Pool) Stopping() <-chan struct{} { return p.life.Done() }

// Wait follows Stop, without the lock, and returns when every server's processes have ended and the logs are written.
func (p *Pool) Wait() {
	p.tasks.Wait()
	p.logs.Flush()
}

func (p *Pool) beginStop(session *upstream.Session) {
	switch grace := p.graces[session]; p.signal {
	case nil:
		session.BeginStop(proctree.Patient(grace))
	case os.Interrupt:
		session.BeginStop(proctree.Interrupted(grace))
	default:
		session.BeginStop(proctree.Terminated(grace))
	}
}

// trackSession makes a new session hear of signals, and of one that has already come.
func (s *Server) trackSession(session *upstream.Session) {
	s.pool.graces[session] = max(proctree.UsualGrace, s.config.Launch.StopGrace)
	if s.pool.signal != nil {
		s.pool.beginStop(session)
	}
}

// stopSession ends a tracked session and its processes, and remembers how they took it. It runs without the lock.
func (s *Server) stopSession(session *upstream.Session) {
	p := s.pool
	var crashed bool
	p.Do(func() {
		// After a signal the stop is under way already.
		if p.signal == nil {
			crashed = session.Err() != nil
			p.beginStop(session)
		}
	})
	session.Wait()
	if !crashed {
		s.noteStop(session)
	}
	p.Do(func() {
		delete(p.graces, session)
		s.forced = session.Forced() || (crashed && s.forced)
	})
}
