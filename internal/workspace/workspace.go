// Package workspace reads the clients' files into servers, rules, agents and skills.
// It starts nothing and writes nothing.
package workspace

import (
	"mcpbudget/internal/jsondoc"
)

// A Machine is where the clients run. Tests describe any system with it.
type Machine struct {
	// OS is a GOOS value.
	OS   string
	Home string
	// Dir is the folder that the client is launched in.
	Dir string
	// Environ is the environment that the client is launched with, as NAME=VALUE.
	Environ []string
	// SystemRoot goes before system-wide paths such as /etc. It is empty outside tests.
	SystemRoot string
}

// ThisMachine describes the running process.
func ThisMachine() (Machine, error) { panic("unimplemented") }

// Options say what Load reads. With only Machine set, it reads everything.
type Options struct {
	Machine Machine
	// Clients limits the result to these client ids.
	Clients []string
	// Configs are read in place of the clients' own server files. The client is told from Clients, the path or the shape.
	Configs []string
	// SharedOnly reads only the files that a project commits, from its root, and nothing personal:
	// no home, no local settings, no approvals. Its result is the same on every machine.
	SharedOnly bool
	// Overlay stands in for the disk, by path with links resolved. Nil bytes mean that the file is gone.
	Overlay map[string][]byte
}

// A Workspace is everything that the clients would read.
type Workspace struct {
	Options Options
	// Root is the project's top folder.
	Root string
	// Servers are in a fixed order: by client, then by precedence, then as written.
	// An entry in a file that two clients read appears once for each, with the same File.
	Servers []*Server
	// Agents holds agents, skills and commands; Guides holds CLAUDE.md, AGENTS.md and Cursor's rules.
	Agents, Guides []*Document
	Problems       []Problem
	// Searched lists every path that was tried for servers, found or not.
	Searched []string
}

// Load reads the workspace. A bad file is a Problem; the error is for bad Options.
func Load(options Options) (*Workspace, error) { panic("unimplemented") }

// A File is a config as it was read. There is one for each real file, however many paths and clients reach it.
type File struct {
	// Path is the path by which a client finds the file, and RealPath is that with links resolved.
	Path, RealPath string
	Source         []byte
	// JSON is nil for a TOML file.
	JSON *jsondoc.Doc
	// Shared is true for a project's file that teammates get too.
	Shared bool
}

// A Problem is something wrong in a file.
type Problem struct {
	// Rule is the id of the finding: "unreadable-config", "invalid-entry", "ignored-key", "client-rejects", ...
	Rule string
	// Client is the id of the client that reads the file.
	Client string
	File   string
	Line   int
	// Message and Fix hold no secret.
	Message, Fix string
	// Fatal is true when servers may be missing because of it, so that no total is complete.
	Fatal bool
}
