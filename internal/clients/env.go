package clients

import (
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/project"
)

// An Env is all that a client's code may use to read its files. It is not safe for concurrent use.
type Env struct {
	*project.Project
	Request
	// Log takes note of the problems and the paths that reading meets. It may be nil.
	Log *Log

	remembered map[string]memory
}

// A Request says who is reading, and what for. It never changes.
type Request struct {
	// Clients holds the ids of the clients that the user asked about. With none, that is all of them.
	Clients []string
	// GivenConfigs is true when the user named files to read in place of the clients' own.
	GivenConfigs bool
	// Proxy is nil unless a running proxy reads.
	Proxy *RunningProxy
}

// A RunningProxy holds what a proxy knows of its own launch.
type RunningProxy struct {
	// Name is its --name, or "" if it needs the entries of every name.
	Name string
	// Ancestors holds the command lines of its ancestors, nearest first.
	Ancestors [][]string
	// SkipsLargeFiles lets a client take a large file for empty; see Log.SkippedFile.
	SkipsLargeFiles bool
}

// Wants reports whether the user asked about the client with this id.
func (r Request) Wants(id string) bool { return len(r.Clients) == 0 || slices.Contains(r.Clients, id) }

// ancestors returns the command lines of the processes that led to a running proxy.
func (r Request) ancestors() [][]string {
	if r.Proxy == nil {
		return nil
	}
	return r.Proxy.Ancestors
}

// NewEnv returns an Env that keeps no log.
func NewEnv(p *project.Project, request Request) *Env {
	return &Env{Project: p, Request: request, remembered: map[string]memory{}}
}

// Logging returns an Env that shares what this one has read, and writes to another log.
func (e *Env) Logging(log *Log) *Env {
	other := *e
	other.Log = log
	return &other
}

// A memory is the result of one reading, with what that reading logged.
type memory struct {
	value any
	log   *Log
}

// remember calls read once for each key. Every caller's log gets what read logged, so it does not matter who asks first.
func remember[T any](e *Env, key string, read func(*Env) T) T {
	known, done := e.remembered[key]
	if !done {
		known.log = &Log{}
		known.value = read(e.Logging(known.log))
		e.remembered[key] = known
	}
	e.Log.Include(known.log)
	value, _ := known.value.(T) // A key is used with one type.
	return value
}

// ReadFile is that of the disk, and logs the path.
func (e *Env) ReadFile(path string) (*disk.File, error) {
	e.Log.Watch(path)
	return e.Disk.ReadFile(path)
}

// ReadDir is that of the disk, and logs the path.
func (e *Env) ReadDir(dir string) []disk.DirEntry {
	e.Log.Watch(dir)
	return e.Disk.ReadDir(dir)
}

// ParseFile reads a JSON or TOML file. It returns neither a File nor a Problem for one that is absent.
func (e *Env) ParseFile(path string) (*disk.File, *Problem) {
	file, err := e.ReadFile(path)
	if err != nil {
		return nil, &Problem{Rule: UnreadableConfig, File: path, Message: "cannot read the file: " + err.Error(),
			Fix: "make it a readable file, or remove it"}
	}
	if file == nil {
		return nil, nil
	}
	if fault := file.Parse(disk.IsTOML(path)); fault != nil {
		fix := "correct that line, or restore the file from a backup"
		if strings.Contains(fault.Problem, "UTF-8") {
			fix = "save it as UTF-8"
		}
		return nil, &Problem{Rule: UnreadableConfig, File: path, Line: fault.Line, Message: fault.Problem, Fix: fix}
	}
	return file, nil
}

// Config reads a file that may define servers. It is nil if absent or unreadable.
func (e *Env) Config(client *Client, path string) *disk.File {
	file, problem := e.ParseFile(path)
	if problem != nil {
		problem.Client, problem.Fatal = client.ID, true
		e.Log.Report(*problem)
	}
	return file
}

// settings reads a file of rules or switches. An unreadable one may hold any rule: unknown then stands for them.
func (e *Env) settings(clientID, path string) (file *disk.File, unknown []policy.Finder) {
	file, problem := e.ParseFile(path)
	if problem == nil {
		return file, nil
	}
	rule := policy.Unreadable(problem.Message).At(path, problem.Line)
	problem.Client = clientID
	problem.Message += ", so its rules are unknown and no tool can be hidden"
	e.Log.Report(*problem)
	return nil, []policy.Finder{rule}
}

// switchFile reads a file of off switches for a client whose rules we do not read. It is nil if absent or unreadable.
func (e *Env) switchFile(client *Client, path string) *disk.File {
	file, problem := e.ParseFile(path)
	if problem != nil {
		problem.Client = client.ID
		problem.Message += ", so servers that are off may be started"
		e.Log.Report(*problem)
	}
	return file
}

// pathIn returns the personal path that a variable holds, or "".
func (e *Env) pathIn(variable string) string {
	if path := e.Personal(e.Machine.Getenv(variable)); path != "" {
		return paths.Absolute(e.Machine.Dir, path)
	}
	return ""
}
