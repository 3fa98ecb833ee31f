package backend

import (
	"context"
	"fmt"
	"time"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/serverlog"
	"mcpbudget/internal/upstream"
)

const (
	// freeRestarts failures in a row cost no wait. After that the wait doubles from firstBackOff up to maxBackOff.
	freeRestarts = 2
	firstBackOff = 250 * time.Millisecond
	maxBackOff   = 30 * time.Second
)

// A Server is one server of a pool, running or not.
type Server struct {
	// Name and project never change, and may be read without the lock.
	Name, project string
	pool          *Pool
	config        Config
	entry         catalog.Entry
	// catalog is the one that is served. stored is the one in the store, until a run has confirmed or replaced it.
	catalog, stored *catalog.Catalog

	// run is nil while the server is stopped.
	run *run
	// stopLearning is set while the server runs to get its first catalog, and gives that up.
	stopLearning context.CancelFunc
	// gone is closed when the last process has ended, so that the next does not meet its ports and locks.
	gone chan struct{}
	// forced is true if it had to be killed at its last stop.
	forced bool
	// retired is true once it has been removed from the pool.
	retired  bool
	lastSent time.Time
	// subscribed holds the resources that every run is to report on.
	subscribed map[string]bool

	// failures counts failed starts and crashes since the last answered call, and problem describes the last.
	failures int
	problem  string
	retryAt  time.Time

	confirmation
	lostState
	history
}

// Catalog returns what the server offers, or nil while that is unknown.
func (s *Server) Catalog() *catalog.Catalog { return s.catalog }

// Learning reports whether the server is running to get its first catalog.
func (s *Server) Learning() bool { return s.stopLearning != nil }

// Running reports whether the server has a process or connection that has become ready for calls.
func (s *Server) Running() bool { return s.run != nil && s.run.warm }

// Modern reports whether the server is running in the modern era.
func (s *Server) Modern() bool { return s.connected() && s.run.session.Modern }

// LastSent returns when the server was last given a call.
func (s *Server) LastSent() time.Time { return s.lastSent }

func (s *Server) connected() bool { return s.run != nil && s.run.session != nil }

func (s *Server) setCatalog(c *catalog.Catalog) {
	s.catalog = c
	s.pool.options.Observer.CatalogChanged()
}

func (s *Server) logf(level proxylog.Level, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.pool.options.Log.Printf(level, "%s: %s", s.Name, text)
	s.keep(serverlog.Event, text)
}

// keep adds a masked line to the server's log. It needs no lock.
func (s *Server) keep(kind serverlog.Kind, text string) {
	s.pool.logs.Add(serverlog.Source{Server: s.Name, Project: s.project}, kind, text)
}

func (s *Server) connectOptions() upstream.Options {
	var prefix string
	if s.pool.options.Hub {
		prefix = s.Name + ": "
	}
	options := upstream.Options{
		Stderr: func(line string) {
			s.pool.options.Log.Line(prefix + line)
			s.keep(serverlog.Stderr, line)
		},
		Log: func(line string) { s.logf(proxylog.Info, "%s", line) },
	}
	if s.config.Located {
		options.Name = s.Name
	}
	return options
}

func (s *Server) startupTimeout() time.Duration {
	return s.config.Launch.StartupTimeout(s.config.StartupTimeout)
}

// nextProcess runs work, which owns a process of the server, once the previous process has ended.
func (s *Server) nextProcess(work func()) {
	previous, gone := s.gone, make(chan struct{})
	s.gone = gone
	s.pool.task(func() {
		defer close(gone)
		<-previous
		work()
	})
}

// fail counts a failure, backs off and tells the observer.
func (s *Server) fail(what string, err error, starting bool) {
	s.problem = fmt.Sprintf("%s %s: %v", s.Name, what, err)
	s.noteError(what, err.Error())
	s.failures++
	if s.failures > freeRestarts {
		s.retryAt = time.Now().Add(min(firstBackOff<<min(s.failures-freeRestarts-1, 10), maxBackOff))
	}
	if s.pool.life.Err() == nil {
		s.pool.options.Log.Printf(proxylog.Error, "%s", s.problem)
	}
	s.pool.options.Observer.Failed(s, s.problem, starting)
}

// saveFailure keeps a failure for status and for the next proxy, unless our own end caused it. It runs without the lock.
func (s *Server) saveFailure(err error) {
	if s.pool.life.Err() == nil {
		s.entry.SaveFailure(err)
	}
}

func (s *Server) noteUnsaved(err error) {
	if err != nil {
		s.logf(proxylog.Warn, "the catalog could not be kept: %v", err)
	}
}

// retire stops a server that has left the pool, once its calls have been answered.
func (s *Server) retire() {
	s.retired = true
	if s.Learning() {
		s.stopLearning()
	}
	if s.run != nil && s.run.open == 0 {
		s.run.end()
	}
}
