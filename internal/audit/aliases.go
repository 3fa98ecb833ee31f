package audit

import (
	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/gate"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// Temporary aliases.
type (
	Options  = selection.Options
	Server   = price.Server
	LockEdit = gate.LockEdit
	Figures  = api.Figures
	Finding  = api.Finding
	Tool     = api.Tool
)

// Temporary aliases.
const (
	Measured = api.Measured
	LockName = api.LockName
)

func Relock(dir string, files map[string][]byte) (*LockEdit, error) {
	machine, _ := host.This()
	machine.Dir = dir
	return gate.Relock(machine, files)
}

type Choice struct {
	Threshold   *int
	All, Remote bool
	Mode        string
	Usage       bool
}

type Verdict struct {
	Mode, Reason string
	Pin          []string
	api.Figures
	Adjustable bool
}

func (c Choice) typed() decide.Choice {
	return decide.Choice{Threshold: c.Threshold, All: c.All, Remote: c.Remote, Mode: launch.Mode(c.Mode), Usage: c.Usage}
}
func untyped(v decide.Verdict) Verdict {
	return Verdict{string(v.Mode), v.Reason, v.Pin, v.Figures, v.Adjustable}
}
func (r *Report) Decide(s *Server, c Choice) Verdict        { return untyped(r.Verdict(s, c.typed())) }
func (r *Report) DecideInPlace(s *Server, c Choice) Verdict { return r.Decide(s, c) }
func (r *Report) Heavy(s *Server, c Choice) bool            { return r.IsHeavy(s, c.typed()) }
func (r *Report) Uses(s *Server) []documents.Use            { return s.Uses }
func (r *Report) Tighten(c Choice, adjustable func(*Server) bool) map[*Server]Verdict {
	all := map[*Server]Verdict{}
	for s, v := range r.Tightened(c.typed(), adjustable) {
		all[s] = untyped(v)
	}
	return all
}

type LockOptions = gate.LockOptions

var Lock = gate.Lock
