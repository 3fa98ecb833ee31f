// Package api defines the data that package analyze takes and returns. Each type here has an alias of the same name
// in analyze, so a program need not import this package. It is apart so that the code below analyze can fill in the
// very types that callers get, and each JSON format is defined once.
package api

import "time"

// Options say what to audit. The zero value audits every client's servers, from the working folder.
type Options struct {
	// Dir is the folder that the clients are launched in.
	Dir string
	// Home is the user's home, and Environ the clients' environment as NAME=VALUE. The personal configs, the cache,
	// the backups and the sign-ins are those in Home. When they are "" and nil, those of this process are used.
	Home    string
	Environ []string
	// Clients and Servers limit the audit to these client ids and server names.
	Clients, Servers []string
	// Scope is AllScopes (the default), ProjectScope or UserScope. Every personal file counts as the user's.
	Scope Scope
	// Configs are read in place of the clients' own files.
	Configs []string
	// Command is one stdio server to audit in place of any config.
	Command []string
	// SharedOnly reads only what the project commits, as lock and check do.
	SharedOnly bool
	// ServersOnly leaves out the rest of the prompt: guides, rules, memory, skills, commands and agents.
	ServersOnly bool
	// Package takes Dir for one package of a monorepo. Lock and check then take it for the project's top folder,
	// and ProjectScope leaves out the files of the folders above it.
	Package bool

	// Cached takes a catalog from the cache where there is one. NoStart also leaves the other servers unmeasured.
	Cached, NoStart bool
	// Timeout limits each server's start.
	Timeout time.Duration

	// Encoding and Window override the settings.
	Encoding string
	Window   int

	// Usage counts the calls in Claude Code's transcripts of the last 30 days. Since sets another start, and implies it.
	Usage bool
	Since time.Time

	// Approve is asked once, before any of a project's commands is run for the first time. Nil approves.
	Approve func(commands []ProjectCommand) bool
	// Progress is called at the start and as each launch ends, one call at a time.
	Progress func(done, total int, waiting []string)
}

// A ProjectCommand is a command that comes from a project's files, with its secrets masked.
type ProjectCommand struct {
	Server, File, Command string
}
