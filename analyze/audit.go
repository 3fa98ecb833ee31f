package analyze

import (
	"context"
	"time"
)

// Options say what to audit. The zero value audits every client's servers, from the working folder.
type Options struct {
	// Dir is the folder that the clients are launched in.
	Dir string
	// Clients and Servers limit the audit to these client ids and server names.
	Clients, Servers []string
	// Scope is "all", "project" or "user".
	Scope string
	// Configs are read in place of the clients' own files.
	Configs []string
	// Command is one stdio server to audit in place of any config.
	Command []string
	// SharedOnly reads only what the project commits, as lock and check do.
	SharedOnly bool

	// Cached takes a catalog from the cache where there is one. NoStart also leaves the other servers unmeasured.
	Cached, NoStart bool
	// Timeout limits each server's start.
	Timeout time.Duration

	// Encoding and Window override the settings.
	Encoding string
	Window   int

	// Approve is asked once, before any of a project's commands is run for the first time. Nil approves.
	Approve func(commands []ProjectCommand) bool
	// Progress is called at the start and as each launch ends, one call at a time.
	Progress func(done, total int, waiting []string)
}

// A ProjectCommand is a command that comes from a project's files, with its secrets masked.
type ProjectCommand struct {
	Server, File, Command string
}

// Audit connects once to each server that the clients would start, and reports what they cost.
// A bad server or file is part of the report; the error is for bad options or settings, or the end of ctx.
func Audit(ctx context.Context, options Options) (*Report, error) { panic("unimplemented") }

// With returns the report that an audit would give if these files had this content, starting nothing.
// Paths have their links resolved, and nil content means that the file is gone.
func (r *Report) With(files map[string][]byte) (*Report, error) { panic("unimplemented") }

// A Choice is what migrate is asked to do. The zero value is a default migration.
type Choice struct {
	// Threshold overrides the settings when it is not nil.
	Threshold *int
	// All also wraps light servers. Remote also wraps url entries that have no credentials of their own.
	All, Remote bool
	// Mode is "tool-search" or "passthrough"; "" leaves it to the settings.
	Mode string
}

// A Verdict says what migrate does with one server.
type Verdict struct {
	// Mode is "tool-search" or "passthrough", or "" to leave the entry as it is.
	Mode   string
	Reason string
	// Pin holds the globs to write as --pin.
	Pin []string
	// Figures are the server's afterwards.
	Figures
}

// Decide says whether and how server, which is in r, should be wrapped in place.
func (r *Report) Decide(server *Server, choice Choice) Verdict { panic("unimplemented") }
