// Package machinetest lays out a machine in a scratch folder, for the tests of the packages that read the clients' files.
package machinetest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/workspace"
)

// A Fixture is a Linux machine in a scratch folder that holds home/, project/ and system/.
type Fixture struct {
	testing.TB
	Top string
	host.Machine
}

// Lay writes out a txtar archive. In it, and in what the methods return, @ stands for the scratch folder.
func Lay(t testing.TB, archive string, environ ...string) *Fixture {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &Fixture{TB: t, Top: top}
	f.Machine = host.Machine{OS: "linux", Home: f.Path("home"), Dir: f.Path("project"), SystemRoot: f.Path("system")}
	for _, pair := range environ {
		f.Environ = append(f.Environ, f.Full(pair))
	}
	f.Write("project/.git/HEAD", "")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		f.Write(file.Name, f.Full(string(file.Data)))
	}
	return f
}

// Path returns a path in the scratch folder.
func (f *Fixture) Path(name string) string { return filepath.Join(f.Top, filepath.FromSlash(name)) }

// Full fills in @.
func (f *Fixture) Full(text string) string { return Expand(text, f.Top, "@") }

// Short undoes Full.
func (f *Fixture) Short(text string) string { return Abbreviate(text, f.Top, "@") }

// FollowHostPaths makes the machine a Windows one where the tests run on Windows, with its application data still in
// home/.config. A test needs it when only Windows's rules can match a path in a file, such as a URI, with the project.
func (f *Fixture) FollowHostPaths() {
	if runtime.GOOS == "windows" {
		f.OS, f.Environ = "windows", append(f.Environ, "APPDATA="+f.Path("home/.config"))
	}
}

// Write writes a file in the scratch folder.
func (f *Fixture) Write(name, content string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.Path(name), []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
}

// Load loads the workspace of the machine.
func (f *Fixture) Load(options workspace.Options) *workspace.Workspace {
	f.Helper()
	options.Machine = f.Machine
	w, err := workspace.Load(options)
	if err != nil {
		f.Fatal(err)
	}
	return w
}

// Server returns the first server of this name.
func (f *Fixture) Server(w *workspace.Workspace, name string) *clients.Server {
	f.Helper()
	at := slices.IndexFunc(w.Servers, func(server *clients.Server) bool { return server.Name == name })
	if at < 0 {
		f.Fatalf("no server %q", name)
	}
	return w.Servers[at]
}

// Serve runs ForProxy on the words of a command line.
func (f *Fixture) Serve(line string, clientCommands ...[]string) (*locate.Serving, error) {
	f.Helper()
	proxy, err := launch.Parse(strings.Fields("proxy " + f.Full(line)))
	if err != nil {
		f.Fatal(err)
	}
	return locate.ForProxy(f.Machine, proxy, clientCommands)
}

// Served is Serve for one server, and must succeed.
func (f *Fixture) Served(line string, clientCommands ...[]string) locate.Served {
	f.Helper()
	serving, err := f.Serve(line, clientCommands...)
	if err != nil {
		f.Fatal(err)
	}
	return serving.Servers[0]
}

// Want compares lines with the expected text, whose indentation does not count.
func (f *Fixture) Want(got []string, expected string) {
	f.Helper()
	var lines, shortened []string
	for line := range strings.Lines(strings.TrimSpace(expected)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, line := range got {
		shortened = append(shortened, strings.TrimSpace(f.Short(line)))
	}
	if diff := cmp.Diff(lines, shortened); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

// Summary gives one line for each server, with what it runs or why it does not, and one for each problem.
func Summary(w *workspace.Workspace) []string {
	var lines []string
	for _, s := range w.Servers {
		detail := strings.Join(append([]string{s.Launch.URL + s.Launch.Command}, s.Launch.Args...), " ")
		if s.State != clients.Active {
			detail = []string{clients.Off: "off: ", clients.Shadowed: "shadowed: ", clients.Broken: "broken: "}[s.State] + s.Reason
		}
		if s.Via != nil {
			detail += " via " + string(s.Via.Mode)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", s.Client.ID, s.Scope, s.RuleName, detail))
	}
	for _, p := range w.Problems {
		fatal := map[bool]string{true: "fatal "}[p.Fatal]
		lines = append(lines, fmt.Sprintf("%s%s %s:%d: %s", fatal, p.Rule, p.File, p.Line, p.Message))
	}
	return lines
}

// Verdicts gives one line for each rule that names one of tools, or the whole server.
func Verdicts(rules []policy.Rule, tools ...string) []string {
	var lines []string
	for _, rule := range rules {
		named := strings.Join(slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !rule.Matches(tool) }), " ")
		if rule.Whole {
			named = "whole"
		}
		if named != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", rule.Effect, rule.Text, named))
		}
	}
	return lines
}

// Process describes the environment and the folder of a launch.
func Process(spec launch.Spec) []string {
	return append([]string{"in " + spec.Dir}, slices.Sorted(slices.Values(spec.Env))...)
}

// WrappedEntry returns an entry that runs the proxy with the words of line.
func WrappedEntry(line, more string) string {
	return `{"command": "mcpbudget", "args": ["proxy", "` + strings.Join(strings.Fields(line), `", "`) + `"]` + more + `}`
}

// LargeState returns a ~/.claude.json of at least this size, with these servers.
func LargeState(size int, servers string) string {
	history := strings.Repeat(`{"display": "a \"quoted\" prompt, {with} [brackets] and a path C:\\"},`, size/70)
	return `{"projects": {"/other": {"history": [` + history + `{}]}}, "mcpServers": {` + servers + `}}`
}
