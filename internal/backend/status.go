package backend

import (
	"time"

	"mcpbudget/internal/running"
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

// noteError keeps a masked error for `status`.
func (s *Server) noteError(problem string) { s.lastError, s.lastErrorAt = problem, time.Now() }
