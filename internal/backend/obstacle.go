package backend

import (
	"fmt"
	"slices"
	"time"
)

// backOffTimeout is the longest back-off that a call waits for. With more to go, it fails at once.
const backOffTimeout = time.Second

// An Obstacle is what keeps a call from going on. The Check methods return one, or nil, and change nothing.
type Obstacle struct {
	// Failure, if not "", is why the call fails. Otherwise the call waits; see Pool.Await.
	Failure string
	// Server is the one whose failure to start fails the call, or nil.
	Server *Server

	// remedy, if set, begins the work that removes the obstacle.
	remedy func()
	// The obstacle stands while the condition holds, and at the longest until the deadline if there is one.
	condition func() bool
	deadline  time.Time
}

// Await begins the work that removes an obstacle. The observer's StateChanged is called when it may be gone.
func (p *Pool) Await(o *Obstacle) {
	if o.remedy != nil {
		o.remedy()
	}
	if !o.deadline.IsZero() {
		p.wakeAt(o.deadline)
	}
}

// Stands reports whether an awaited obstacle is still there. If not, the call is to be checked again from the start.
func (o *Obstacle) Stands() bool {
	retired := o.Server != nil && o.Server.retired
	overdue := !o.deadline.IsZero() && !time.Now().Before(o.deadline)
	return !retired && !overdue && o.condition()
}

// CheckCatalog returns nil if the server has a catalog.
func (s *Server) CheckCatalog() *Obstacle {
	if s.catalog != nil {
		return nil
	}
	return s.whileStarting(s.Learning(), s.learn, s.Learning)
}

// CheckGreeting returns nil if a handshake can be answered from the server's catalog.
func (s *Server) CheckGreeting() *Obstacle {
	if !s.mustGreet() {
		return nil
	}
	return s.whileStarting(s.run != nil, s.confirm, func() bool { return s.run != nil && s.mustGreet() })
}

// CheckReady returns nil if Send may be called. verbose is true for a call that wants the server's log messages.
func (s *Server) CheckReady(verbose bool) *Obstacle {
	if s.ready() && s.run.missingLogLevel(verbose) == "" {
		return nil
	}
	preparing := func() bool { return s.run != nil && !s.ready() }
	if s.ready() {
		return &Obstacle{Server: s, remedy: func() { s.run.applyLogLevel(verbose) }, condition: preparing}
	}
	return s.whileStarting(s.run != nil, func() { s.start(s.config.Launch) }, preparing)
}

// whileStarting returns the obstacle of a call that needs the server to run. Unless begun, start has yet to be called.
func (s *Server) whileStarting(begun bool, start func(), condition func() bool) *Obstacle {
	switch wait := time.Until(s.retryAt); {
	case begun:
		return &Obstacle{Server: s, condition: condition}
	case s.config.Unavailable != "":
		return &Obstacle{Failure: fmt.Sprintf("%s cannot be started: %s", s.Name, s.config.Unavailable)}
	case wait > backOffTimeout:
		return &Obstacle{Failure: fmt.Sprintf("%s. It has failed %d times in a row, and is not tried again for %s.",
			s.problem, s.failures, wait.Round(time.Second))}
	case wait > 0:
		return &Obstacle{Server: s, condition: func() bool { return s.run == nil }, deadline: s.retryAt}
	}
	return &Obstacle{Server: s, remedy: start, condition: condition}
}

// CheckTool returns nil unless a server that is ready has yet to register a tool of its catalog.
func (s *Server) CheckTool(name string) *Obstacle {
	r := s.run
	if !r.missing[name] {
		return nil
	}
	return &Obstacle{Server: s, condition: func() bool { return !r.over() && r.missing[name] }}
}

// CheckLearned returns nil if a hub knows as many of its servers as it will wait for.
// It waits for those that failed before only if thorough is true, which suits a call that would otherwise fail.
func (p *Pool) CheckLearned(thorough bool) *Obstacle {
	if !p.awaitsLearning(thorough) {
		return nil
	}
	// With no server known there is nothing to serve, and so no deadline. The first catalog brings one.
	known := p.knowsAny()
	o := &Obstacle{condition: func() bool { return p.awaitsLearning(thorough) && p.knowsAny() == known }}
	if known {
		o.deadline = p.learnUntil
	}
	return o
}

func (p *Pool) awaitsLearning(thorough bool) bool {
	if !p.knowsAny() {
		return slices.ContainsFunc(p.servers, (*Server).Learning)
	}
	expected := func(s *Server) bool { return s.Learning() && (thorough || !s.failedBefore) }
	return slices.ContainsFunc(p.servers, expected) && time.Now().Before(p.learnUntil)
}

func (p *Pool) knowsAny() bool {
	return slices.ContainsFunc(p.servers, func(s *Server) bool { return s.catalog != nil })
}

// CheckListed returns nil if every listing that is worth waiting for is in the catalogs, or is overdue.
// With a server, it looks at that one alone, and also waits for its start.
func (p *Pool) CheckListed(only *Server) *Obstacle {
	for _, s := range p.servers {
		switch r := s.run; {
		case r == nil || (only != nil && s != only):
		case r.behind():
			return &Obstacle{Server: only, condition: func() bool { return !r.over() && r.behind() }, deadline: r.due}
		case s == only && !r.warm:
			return &Obstacle{Server: only, condition: func() bool { return !r.over() && !r.warm }}
		}
	}
	return nil
}
