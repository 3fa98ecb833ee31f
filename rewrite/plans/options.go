package plans

import (
	"errors"
	"fmt"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
)

// Options say what a migration does. The zero value wraps each heavy server in place, in the mildest mode that meets the budget.
type Options struct {
	// Threshold overrides the settings when it is not nil.
	Threshold *int
	// Budget and ServerBudget override the settings when they are Given.
	Budget, ServerBudget api.Budget
	// All also wraps light servers. Remote also wraps url entries that have no credentials of their own.
	All, Remote bool
	// Mode is outline, names, passthrough or tool-search. With "" the settings and the budget choose.
	Mode api.Mode
	// MaxResult, if not nil, becomes each entry's limit on results in tokens, and 0 removes it. A limit also wraps light servers.
	MaxResult *int
	// Usage also pins the most-called tools that fit the budget. It needs a report that counted usage.
	Usage bool
	// Local changes no file of the project. Its servers go lazy through personal entries, in a client that allows that.
	Local bool
	// Hub moves the servers of each file behind one entry.
	Hub bool
	// Isolate gives a declared server only to its agents. Skills writes mcp: into skills as well as agents,
	// and UsageTable keeps a table of the lazy servers in CLAUDE.md or AGENTS.md.
	Isolate, Skills, UsageTable bool
	// Command is the mcpbudget that entries run. When it is "", a project's files get the bare name if PATH
	// has one, and personal files get the path of Executable, or else of the one on PATH.
	Command string
	// Executable is the running program, if that is mcpbudget.
	Executable string
}

// Check reports options that make no sense.
func (o Options) Check() error {
	if o.Mode != "" && !launch.Mode(o.Mode).Wrapped() {
		return fmt.Errorf("unknown mode %q: use %s; --hub and --isolate are flags of their own", o.Mode, launch.ModeHelp)
	}
	if o.Local && (o.Hub || o.Isolate || o.Skills || o.UsageTable) {
		return errors.New("--local changes none of the project's files, so it does not go with --hub, --isolate, --skills or --usage-table")
	}
	if o.Threshold != nil && *o.Threshold < 0 {
		return errors.New("the threshold cannot be negative")
	}
	if o.MaxResult != nil {
		return launch.CheckMaxResult(*o.MaxResult)
	}
	return nil
}
