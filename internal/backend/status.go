package backend

import (
	"time"

	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/running"
	"mcpbudget/internal/serverlog"
	"mcpbudget/internal/upstream"
)

// history is what `status` shows of a server's past.
type history struct {
	toolCalls   int
	lastError   string
	lastErrorAt time.Time
}

// Status says what the server is doing.
func (s *Server) Status() running.Server {
	status := running.Server{Name: s.Name, State: running.Idle, Calls: s.toolCalls, LastError: s.lastError, LastErrorAt: s.lastErrorAt}
	switch {
	case s.Running():
		status.State = running.Running
	case s.run != nil || s.Learning():
		status.State = running.Starting
	case s.failures > 0 || s.config.Unavailable != "":
		status.State = running.Failed
	}
	return status
}

// noteError keeps a masked error for `status` and `logs`, unless our own end caused it.
func (s *Server) noteError(what, cause string) {
	if s.pool.life.Err() == nil {
		s.lastError, s.lastErrorAt = s.Name+" "+what+": "+cause, time.Now()
		s.keep(serverlog.Event, what+": "+cause)
	}
}

// noteStart logs a start. purpose is "" for one that may take calls.
func (s *Server) noteStart(purpose string) {
	s.logf(proxylog.Debug, "starting in %s%s", s.config.Launch.Dir, purpose)
}

// noteStop logs how a session's processes ended, after a stop that we asked for. It needs no lock.
func (s *Server) noteStop(session *upstream.Session) {
	s.entry.NoteStop(session)
	if session.Forced() {
		s.keep(serverlog.Event, "stopped; it had to be killed")
	} else {
		s.keep(serverlog.Event, "stopped")
	}
}
